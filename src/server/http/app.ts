/** The order here is the policy: whatever is added above the token's guard is served without the token. */

import { OpenAPIHono } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import type { Logger } from "pino";
import { addPageRoutes } from "../page/routes.js";
import type { CouncilService } from "../service.js";
import type { StoreMonitor } from "../store-monitor.js";
import type { Metrics } from "../telemetry/metrics.js";
import { addChatRoutes } from "./chat.js";
import { addAttachmentRoute, addChoiceRoutes } from "./choices.js";
import type { HonoEnv, HttpApp } from "./contract.js";
import { addCouncilRoutes } from "./council.js";
import { errorResponse, HttpError, toHttpError, validationError } from "./errors.js";
import { limitBodySize, requireOwnHostAndOrigin, requireToken } from "./guards.js";
import { addHistoryRoutes } from "./history.js";
import { addMcpRoute } from "./mcp.js";
import { addMetricsRoute, addUnauthenticatedRoutes } from "./operations.js";
import { addRunRoutes } from "./runs.js";

/** Twice the limit on a run's input, for what JSON adds. */
const DEFAULT_MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Streams have a keep-alive, so one that moves no byte for this long has a stuck reader. Node may wait it out twice. */
const STALLED_STREAM_TIMEOUT_MS = 120_000;

export function createApp(
  service: CouncilService,
  { host, log, metrics, storeMonitor }: { host: string; log: Logger; metrics: Metrics; storeMonitor: StoreMonitor },
): HttpApp {
  const {
    api_token,
    allowed_hosts = [],
    max_body_bytes = DEFAULT_MAX_BODY_BYTES,
  } = service.council.internals.settings.data.server ?? {};
  const app = new OpenAPIHono<HonoEnv>({
    defaultHook(checked) {
      if (!checked.success) throw validationError(checked.error);
    },
  });

  app.use(responseHeadersAndLogging(log, metrics), requireOwnHostAndOrigin(host, allowed_hosts));
  addUnauthenticatedRoutes(app, service, storeMonitor);
  addPageRoutes(app);

  if (api_token) app.use(requireToken(api_token));
  addAttachmentRoute(app, service);
  app.use(limitBodySize(max_body_bytes));
  addCouncilRoutes(app, service);
  addChoiceRoutes(app, service, max_body_bytes);
  addRunRoutes(app, service);
  addHistoryRoutes(app, service);
  addChatRoutes(app, service);
  addMcpRoute(app, service, max_body_bytes);
  addMetricsRoute(app, metrics);

  app.notFound((c) => {
    const methods = ["GET", "POST", "DELETE"].filter((method) =>
      app.router.match(method, c.req.path)[0].some(([[, route]]) => route.method === method),
    );
    if (methods.length === 0) throw new HttpError("not_found", "There is no such route. /openapi.json lists them.");
    c.header("Allow", methods.join(", "));
    throw new HttpError("method_not_allowed", `This route takes ${methods.join(" or ")}.`);
  });
  app.onError((error, c) => {
    if (toHttpError(error).code === "internal") service.reportError("request failed", error);
    return errorResponse(c, service.council.internals.guard.withholdKeysFromError(error));
  });
  return app;
}

function responseHeadersAndLogging(log: Logger, metrics: Metrics): MiddlewareHandler<HonoEnv> {
  return async (c, next) => {
    const began = performance.now();
    const { outgoing } = c.env;
    outgoing.setHeader("Cache-Control", "no-store").setHeader("X-Content-Type-Options", "nosniff");
    await next();
    if (c.res.headers.get("content-type")?.startsWith("text/event-stream"))
      outgoing.setTimeout(STALLED_STREAM_TIMEOUT_MS, () => outgoing.destroy());
    // Only the route's pattern is logged, since a path or a query can contain a user's text.
    const route = matchedRoutes(c).find(({ method }) => method !== "ALL")?.path ?? "unknown";
    const line = {
      method: c.req.method,
      route,
      status: c.res.status,
      duration_ms: Math.round(performance.now() - began),
    };
    metrics.countRequest(route, c.res.status);
    log[route === "/health" || route === "/metrics" ? "debug" : "info"](line, "request");
  };
}
