import type { Dispatcher } from "undici";
import { isLoopback } from "./endpoint.js";
import { type Fault, readFault, WRONG_ADDRESS } from "./fault.js";

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

export interface Transport {
  fetch: Fetch;
  close(): Promise<void>;
}

/** Streaming wraps each token in some hundred bytes of JSON, so this is far above the limit on a reply's text. */
const WIRE_LIMIT_BYTES = 512 * 1024 * 1024;

/**
 * HTTP with no timeouts of its own (Node's default fetch gives up after 300 s of silence, whatever
 * the run's deadline). Loopback is never sent through a proxy.
 */
export function createTransport(proxies: Proxies): Transport {
  const options = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: WIRE_LIMIT_BYTES };
  let direct: Dispatcher | undefined;
  let proxied: Dispatcher | undefined;
  return {
    async fetch(url, init) {
      const { Agent, EnvHttpProxyAgent, fetch } = await import("undici");
      const isDirect = isLoopback(String(url));
      if (isDirect) direct ??= new Agent(options);
      else proxied ??= new EnvHttpProxyAgent({ ...options, ...proxies });
      const dispatcher = isDirect ? direct : proxied;
      return fetch(String(url), { ...(init as object), dispatcher }) as unknown as Promise<Response>;
    },
    async close() {
      await Promise.all([direct?.destroy(), proxied?.destroy()]);
      direct = proxied = undefined;
    },
  };
}

/** Carries a provider's error out through code that knows only exceptions. */
export class Rejection extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** What answered is not the API: the gateway's address is wrong. */
export function misaddressed(status: number | undefined, message: string): Rejection {
  return new Rejection(readFault(status, { message, code: WRONG_ADDRESS }));
}

/** Throws a `Rejection` for any status but success. Redirects are not followed: the key would go with them. */
export async function fetchOk(fetch: Fetch, url: string | URL | Request, init: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual" });
  if (response.ok) return response;
  const body = await response.text();
  if (response.status < 400)
    throw misaddressed(response.status, "the server redirects, and redirects are not followed");
  throw new Rejection(readFault(response.status, body, response.headers));
}
