import type { Brief } from "../schema/plan.js";
import type { Result } from "../schema/result.js";
import type { TurnVersion } from "../schema/thread.js";

export function toTurnVersion(result: Result, { ruling, attachments, images = [], evidence }: Brief): TurnVersion {
  const names = [...attachments, ...images].map(({ name }) => name);
  return { result, ruling: ruling ?? null, files: [...new Set([...names, ...evidence.map(({ source }) => source)])] };
}
