import { isRecord } from "../rules/json.js";
import { CouncilError } from "../schema/errors.js";
import { type SettingsData, settingsSchema } from "./schema.js";
import { normalKey } from "./values.js";

export type Path = readonly PropertyKey[];

export interface Layer {
  data: SettingsData;
  warnings: string[];
}

/** Checks one source of settings. `locate` says where a key is written, such as `file:line: key`. */
export function validate(raw: unknown, locate: (path: Path) => string): Layer {
  const parsed = settingsSchema.safeParse(raw);
  if (parsed.success) return { data: parsed.data, warnings: [] };

  const warnings: string[] = [];
  const errors: string[] = [];
  for (const issue of parsed.error.issues) {
    if (issue.code !== "unrecognized_keys") {
      const message = issue.message.replace(/^Invalid input: /, "").replace(/^Too/, "too");
      errors.push(`${locate(issue.path)}: ${message}.`);
      continue;
    }
    const suggestions = JSON.parse(issue.message) as string[];
    issue.keys.forEach((key, index) => {
      warnings.push(`${locate([...issue.path, key])} is not a setting, and is ignored.${suggestions[index]}`);
      remove(raw, [...issue.path, key]);
    });
  }
  if (errors.length > 0) throw new CouncilError("invalid_settings", [...errors, ...warnings].join("\n"));
  return { data: settingsSchema.parse(raw), warnings };
}

function remove(value: unknown, [step, ...rest]: Path): void {
  if (Array.isArray(value)) remove(value.filter((item) => item !== null)[step as number], rest);
  if (!isRecord(value)) return;
  for (const key of Object.keys(value).filter((written) => normalKey(written) === normalKey(String(step)))) {
    if (rest.length === 0) delete value[key];
    else remove(value[key], rest);
  }
}

/** `over` wins key by key. A list or a seat is one value, and is replaced whole. */
export function overlay<T>(under: T, over: T): T {
  if (!isRecord(under) || !isRecord(over) || "model" in over) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, overlay(under[key], over[key])])) as T;
}
