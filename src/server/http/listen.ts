import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { CouncilError, getErrorMessage } from "../../core/schema/errors.js";
import { isLoopback } from "../../providers/gateway.js";
import { normalizeHostname } from "./guards.js";
import { RequestPacer } from "./pacing.js";

/** How long the last replies get to be sent, once every run has ended. */
const CLOSE_GRACE_MS = 500;
/** Node's default of 511 drops connections when a thousand callers arrive together. */
const CONNECTION_BACKLOG = 4096;
/** Longer than a load balancer's usual 60 s. At Node's 5 s, a busy server closes connections that a request is already on. */
const KEEP_ALIVE_MS = 65_000;

/** The routes whose caller waits for a run, and cancels it by hanging up. Any other request may be sent and left. */
const PACED_PATH_PATTERN = /^\/v1\/(council\/(run|verify)|chat\/completions)$/;

export interface ListeningServer {
  url: string;
  close(): Promise<void>;
}

/** `risk` says what other machines could do on that host without a token. */
export function requireTokenForPublicHost(host: string, token: string | undefined, risk: string): void {
  if (token || isLoopback(`http://${normalizeHostname(host)}`)) return;
  const message = `On ${host}, other machines could ${risk}. Set LLM_COUNCIL_API_TOKEN, or leave out --host.`;
  throw new CouncilError("invalid_settings", message);
}

export async function listen(
  app: { fetch: Parameters<typeof getRequestListener>[0] },
  host: string,
  port: number,
): Promise<ListeningServer> {
  // Left to itself, the listener replaces the global Request and Response, which the model calls use too.
  const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const pacer = new RequestPacer();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    if (!PACED_PATH_PATTERN.test(request.url ?? "")) return void handle(request, response);
    // A caller that has hung up meanwhile is not served, since nothing would tell its run to stop.
    pacer.add(() => void (request.socket.destroyed || handle(request, response)));
  }).on("connection", () => pacer.noteConnection());
  try {
    await once(server.listen({ host: host.replace(/^\[|\]$/g, ""), port, backlog: CONNECTION_BACKLOG }), "listening");
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${getErrorMessage(cause)}). Choose another --port or --host.`;
    throw new CouncilError("invalid_request", message, { cause });
  }
  return {
    url: `http://${normalizeHostname(host)}:${(server.address() as AddressInfo).port}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(timer);
    },
  };
}
