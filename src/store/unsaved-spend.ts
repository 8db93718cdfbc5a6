/** Reservations that a locked or full database could not take. Each is an empty file, whose name holds its amount. */
import { randomUUID } from "node:crypto";
import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sumOf } from "../core/rules/logit.js";
import type { UnsavedSpend } from "./store.js";

export function createUnsavedSpendFiles(folder: string): UnsavedSpend {
  const prefixFor = (runId: string): string => `unsaved_${runId}_`;
  const listFiles = async (runId: string): Promise<string[]> =>
    (await readdir(folder)).filter((name) => name.startsWith(prefixFor(runId)));
  const remove = (name: string): Promise<void> => rm(join(folder, name), { force: true });
  return {
    async add(runId, usd) {
      const name = `${prefixFor(runId)}${randomUUID()}_${usd}`;
      await writeFile(join(folder, name), "", { flag: "wx" });
      return () => remove(name);
    },
    sum: async (runId) =>
      sumOf((await listFiles(runId)).map((name) => Math.max(0, Number(name.split("_").at(-1)) || 0))),
    async snapshot(runId) {
      const names = await listFiles(runId);
      return async () => void (await Promise.all(names.map((name) => writeFile(join(folder, name), ""))));
    },
    clear: async (runId) => void (await Promise.all((await listFiles(runId)).map(remove))),
  };
}
