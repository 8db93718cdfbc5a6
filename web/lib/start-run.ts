import { hash32 } from "../../src/core/rules/random.js";
import { ApiError, requestJson } from "./api.js";
import { readStored, writeStored } from "./storage.js";

const newNonce = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");
let nonce = readStored("sessionStorage", "nonce") ?? newNonce();

/**
 * Starts a run, and gives its id. Until a reply arrives, the same request has the same idempotency key, even after a
 * reload. So asking again after a lost reply finds the run that was started, and does not pay for another.
 */
export async function startRun(path: string, body: object): Promise<string> {
  writeStored("sessionStorage", "nonce", nonce);
  const idempotencyKey = `${nonce}-${hash32(path + JSON.stringify(body))}`;
  const { run_id } = await requestJson<{ run_id: string }>(path, { body, idempotencyKey }).catch((error) => {
    if (!(error instanceof ApiError && error.code === "unreachable")) throw error;
    throw new Error(`${error.message} The run may have begun. Sending the same again finds it, and pays only once.`);
  });
  nonce = newNonce();
  writeStored("sessionStorage", "nonce", nonce);
  return run_id;
}
