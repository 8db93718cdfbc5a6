import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { DestinationStream } from "pino";
import type { Council } from "../council/council.js";
import { createLog, logRuns } from "../observe/log.js";
import { createMetrics } from "../observe/metrics.js";
import { traceRuns } from "../observe/spans.js";
import { isLoopback } from "../providers/endpoint.js";
import { CouncilError, messageOf } from "../schema/errors.js";
import { Service } from "../service/service.js";
import { createApp } from "./app.js";
import { hostnameOf } from "./guards.js";

/** Inside the 30 s that Kubernetes allows by default, with time left for the webhooks. */
const DEFAULT_DRAIN_MS = 25_000;
/** How long the last replies get to leave, once every run has ended. */
const FAREWELL_MS = 500;
/** Node's default of 511 drops connections when a thousand callers arrive together. */
const BACKLOG = 4096;

export interface ServerOptions {
  host: string;
  port: number;
  /** In place of standard error. */
  logTo?: DestinationStream;
}

export interface RunningServer {
  url: string;
  /** Refuses new runs, lets those under way finish, and stops listening. The council is its owner's to close. */
  drain(): Promise<void>;
}

export async function startServer(council: Council, { host, port, logTo }: ServerOptions): Promise<RunningServer> {
  const { context } = council;
  const settings = context.settings.data.server ?? {};
  if (!settings.api_token && !isLoopback(`http://${hostnameOf(host)}`)) {
    const message = `On ${host}, other machines could spend your money and read your runs. Set LLM_COUNCIL_API_TOKEN, or leave out --host.`;
    throw new CouncilError("invalid_settings", message);
  }
  // A store that cannot be used should stop the server now, and not fail each request later.
  await council.store.list({ limit: 1 });

  const log = createLog(settings.log_level ?? "info", (line) => context.gateways.scrub(line), logTo);
  const metrics = createMetrics(context.breakers, () => service.activeRuns);
  const webhooks = settings.webhooks?.length
    ? new (await import("../observe/webhooks.js")).Webhooks(context, log)
    : null;
  const service: Service = new Service(council, {
    observers: [logRuns(log), metrics.observer, traceRuns, ...(webhooks ? [webhooks.observer] : [])],
    report: (what, error, run_id) =>
      log.error({ run_id, error: error instanceof Error ? error.stack : String(error) }, what),
  });

  // Left to itself, the listener replaces the global Request and Response, which the model calls use too.
  const listener = getRequestListener(createApp(service, { host, log, metrics }).fetch, {
    overrideGlobalObjects: false,
  });
  const server = createServer(listener);
  const url = await listen(server, host, port);
  log.info({ url }, `Listening on ${url}`);
  for (const warning of council.warnings) log.warn(warning);
  const recovered = service.recover().catch((error) => service.report("recovery failed", error));

  return {
    url,
    async drain() {
      log.info({ runs: service.activeRuns }, "draining");
      await service.drain(settings.drain_timeout ?? DEFAULT_DRAIN_MS);
      await Promise.all([recovered, webhooks?.close(), close(server)]);
      log.info("stopped");
    },
  };
}

async function listen(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ""), port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another --port or --host.`;
    throw new CouncilError("invalid_request", message, { cause });
  }
  return `http://${hostnameOf(host)}:${(server.address() as AddressInfo).port}`;
}

async function close(server: Server): Promise<void> {
  const timer = setTimeout(() => server.closeAllConnections(), FAREWELL_MS);
  await new Promise((resolve) => server.close(resolve));
  clearTimeout(timer);
}
