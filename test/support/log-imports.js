/** With `node --import`, appends the address of each module that the main thread loads to the file at $IMPORT_LOG. */
import { appendFileSync } from "node:fs";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export function load(url, context, next) {
  appendFileSync(process.env.IMPORT_LOG, `${url}\n`);
  return next(url, context);
}
