import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "../../src/index.js";
import { checkInvariants } from "./invariants.js";
import { playScenario } from "./scenario.js";

/** Plays and checks a range of seeds, and counts what they covered. */
export async function simulate(from: number, count: number) {
  const folder = mkdtempSync(join(tmpdir(), "council-simulation-"));
  const store = sqliteStore(folder);
  const seen: Record<string, Record<string, number>> = {};
  const saw = (kind, value) => {
    seen[kind] ??= {};
    seen[kind][value] = (seen[kind][value] ?? 0) + 1;
  };
  const violations: string[] = [];
  try {
    for (let seed = from; seed < from + count; seed++) {
      const played = await playScenario(seed, store);
      try {
        checkInvariants(played);
      } catch (error) {
        violations.push(
          `seed ${seed}: ${error.stack
            .split("\n")
            .filter((line) => line.trim())
            .slice(0, 8)
            .join("\n")}`,
        );
      }
      for (const field of [
        "topology",
        "status",
        "answer_source",
        "chairman_fallback_outcome",
        "chairman_fallback_reason",
      ])
        saw(field, played.result[field]);
      saw("mode", played.settings.council.chairman_fallback_mode);
      for (const life of played.lives)
        if (life.dead || life.result.status === "cancelled") saw("interruption", life.fate);
      for (const { stage, fault } of played.calls) if (fault) saw("fault", `${stage} ${fault}`);
    }
  } finally {
    await store.close();
    rmSync(folder, { recursive: true });
  }
  return { seen, violations };
}
