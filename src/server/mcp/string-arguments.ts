/** Some clients, and some models, write every argument as a string. */
import { z } from "zod";
import { isRecord } from "../../core/rules/json.js";

/** A string that its field would refuse is read as what it spells: a number, a boolean, a list or an object. */
export function parseStringArguments(input: unknown, shape: z.ZodRawShape): unknown {
  if (!isRecord(input)) return input;
  const entries = Object.entries(input).map(([name, value]) => {
    const field = Object.hasOwn(shape, name) ? shape[name] : undefined;
    return [name, field && typeof value === "string" ? parseArgument(name, value, field) : value];
  });
  return Object.fromEntries(entries);
}

function parseArgument(name: string, text: string, field: z.core.$ZodType): unknown {
  const fits = (value: unknown): boolean => z.safeParse(field, value).success;
  const spelt = parseJson(text.trim().replace(/^(true|false)$/i, (word) => word.toLowerCase()));
  const isEmpty = spelt === null || (Array.isArray(spelt) && spelt.length === 0);
  if (isEmpty && fits(undefined)) return fits(spelt) ? spelt : null;
  // `evidence` takes a text or a list, and `repo` a path or a boolean.
  const isOtherForm = typeof spelt === "boolean" || Array.isArray(spelt);
  if (fits(text)) return isOtherForm && fits(spelt) ? spelt : text;
  if (!text.trim()) return fits(undefined) ? null : text;
  // A path may hold a comma, as in `{a,b}.ts`, and a model's id may not.
  const list = text.split(name === "models" ? /[,\n]/ : "\n").flatMap((item) => item.trim() || []);
  return [spelt, list].find((value) => value !== undefined && fits(value)) ?? spelt ?? text;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
