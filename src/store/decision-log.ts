import { createReadStream, existsSync } from "node:fs";
import { appendFile, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { ChairmanDecision } from "../schema/events.js";
import type { DecisionLog } from "./store.js";

export function fileDecisionLog(file: string): DecisionLog {
  return {
    async append(decision) {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      // One short write in append mode, so that lines from several processes never interleave.
      await appendFile(file, `${JSON.stringify(decision)}\n`, { mode: 0o600 });
    },
    async *read() {
      if (!existsSync(file)) return;
      for await (const line of createInterface({ input: createReadStream(file) })) {
        const decision = parse(line);
        if (decision) yield decision;
      }
    },
  };
}

/** A line that a full disk cut short is no attempt. */
function parse(line: string): ChairmanDecision | null {
  try {
    const decision = JSON.parse(line) as ChairmanDecision;
    return typeof decision.trigger === "string" ? decision : null;
  } catch {
    return null;
  }
}
