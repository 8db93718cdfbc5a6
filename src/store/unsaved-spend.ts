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
    clear: async (runId) => void (await Promise.all((await listFiles(runId)).map(remove))),
  };
}

/** Returns a function that puts back what a run has unsaved now, in case the folder is removed while it is resumed. */
export async function rememberUnsavedSpend(
  spend: UnsavedSpend | undefined,
  runId: string,
): Promise<(() => Promise<void>) | undefined> {
  // The resume reads it too, and reports a failure.
  const usd = await spend?.sum(runId).catch(() => 0);
  if (!spend || !usd) return undefined;
  return async () => {
    const missingUsd = usd - (await spend.sum(runId));
    if (missingUsd > 0) await spend.add(runId, missingUsd);
  };
}
