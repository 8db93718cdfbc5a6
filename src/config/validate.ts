import { isRecord } from "../core/rules/json.js";
import { CouncilError } from "../core/schema/errors.js";
import type { UnmatchedSetting } from "./python-settings.js";
import { type SettingsData, settingsSchema } from "./schema.js";
import { normalizeSettingKey } from "./values.js";

export type SettingPath = readonly PropertyKey[];

export interface SettingsLayer {
  data: SettingsData;
  warnings: string[];
  /** The settings of llm-council-core that it holds and that we lack. */
  unmatched?: UnmatchedSetting[];
}

/** Says where a key is written, such as `file:line: key`. */
export type LocateSetting = (path: SettingPath) => string;

/** A copy without the keys that are not settings, and a warning for each. */
export function removeUnknownKeys(raw: unknown, locate: LocateSetting): { known: unknown; warnings: string[] } {
  const known = mapStrings(raw, (text) => text);
  const warnings = (settingsSchema.safeParse(known).error?.issues ?? []).flatMap((issue) => {
    if (issue.code !== "unrecognized_keys") return [];
    const suggestions = JSON.parse(issue.message) as string[];
    return issue.keys.map((key, index) => {
      deleteAtPath(known, [...issue.path, key]);
      // `{ api_key:sk-1 }` is one key to YAML, and what follows the colon may be a secret.
      const [name = "", value] = key.split(/[:=]/);
      const where = locate([...issue.path, key]);
      return value === undefined
        ? `${where} is not a setting, and is ignored.${suggestions[index]}`
        : `${where.slice(0, -key.length)}${name} is ignored. Write a colon and a space after it.`;
    });
  });
  return { known, warnings };
}

/** Checks one source of settings, whose keys are all known. An error also gives the warnings, which may explain it. */
export function validateSettings(known: unknown, locate: LocateSetting, warnings: string[] = []): SettingsLayer {
  const parsed = settingsSchema.safeParse(known);
  if (parsed.success) return { data: parsed.data, warnings };
  const errors = parsed.error.issues.map(
    ({ path, message }) => `${locate(path)}: ${message.replace(/^Invalid input: /, "").replace(/^Too/, "too")}.`,
  );
  throw new CouncilError("invalid_settings", [...errors, ...warnings].join("\n"));
}

/** A copy of plain data with each piece of text changed. */
export function mapStrings(
  value: unknown,
  change: (text: string, path: string[]) => string,
  path: string[] = [],
): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, change, [...path, String(index)]));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, mapStrings(item, change, [...path, key])]),
    );
  return typeof value === "string" ? change(value, path) : value;
}

function deleteAtPath(value: unknown, [step, ...rest]: SettingPath): void {
  if (Array.isArray(value)) deleteAtPath(value.filter((item) => item !== null)[step as number], rest);
  if (!isRecord(value)) return;
  for (const key of Object.keys(value).filter(
    (rawKey) => normalizeSettingKey(rawKey) === normalizeSettingKey(String(step)),
  )) {
    if (rest.length === 0) delete value[key];
    else deleteAtPath(value[key], rest);
  }
}

/** `overrides` wins key by key. A list or a seat counts as one value, and is replaced whole. */
export function mergeSettings<T>(base: T, overrides: T): T {
  if (!isRecord(base) || !isRecord(overrides) || "model" in overrides) return overrides ?? base;
  const keys = new Set([...Object.keys(base), ...Object.keys(overrides)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeSettings(base[key], overrides[key])])) as T;
}
