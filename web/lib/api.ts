/** Every request to the server goes through here. The token lasts as long as the tab, and travels only in a header. */

import { useSyncExternalStore } from "react";
import { readStored, writeStored } from "./storage.js";

export class ApiError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

let unlockedWith = readStored("sessionStorage", "token");
let isLocked = false;
const apiTokenState = new EventTarget();

function setLocked(locked: boolean): void {
  isLocked = locked;
  apiTokenState.dispatchEvent(new Event("change"));
}

function subscribeToLock(changed: () => void): () => void {
  apiTokenState.addEventListener("change", changed);
  return () => apiTokenState.removeEventListener("change", changed);
}

export function useIsLocked(): boolean {
  return useSyncExternalStore(subscribeToLock, () => isLocked);
}

export async function unlockWithToken(token: string): Promise<void> {
  const [foreign] = /[^ -~\xa1-\xff]/u.exec(token) ?? [];
  if (foreign)
    throw new Error(
      `A token cannot hold the character ${foreign}. Paste it again, without quotation marks or anything else around it.`,
    );
  await sendRequest("/v1/runs?limit=1", { token });
  writeStored("sessionStorage", "token", token);
  unlockedWith = token;
  setLocked(false);
}

interface RequestOptions {
  /** A body makes it a POST. A blob is sent as it is, and anything else as JSON. */
  body?: object;
  method?: "DELETE";
  signal?: AbortSignal;
  idempotencyKey?: string;
  token?: string;
}

export async function sendRequest(path: string, options: RequestOptions = {}): Promise<Response> {
  const { body, method = body ? "POST" : "GET", signal, idempotencyKey, token = unlockedWith } = options;
  const headers = new Headers({
    ...(body && { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" }),
    ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }),
    ...(token && { Authorization: `Bearer ${token}` }),
  });
  const response = await fetch(path, {
    method,
    headers,
    signal,
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError("unreachable", "The server cannot be reached. Check that `llm-council serve` is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) setLocked(true);
  // A proxy's error is not in this API's format.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error?.code ?? "unreachable", error?.message ?? `The server answered HTTP ${response.status}.`);
}

export async function requestJson<Reply>(path: string, options?: RequestOptions): Promise<Reply> {
  return (await sendRequest(path, options)).json();
}
