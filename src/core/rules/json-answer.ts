/** Reads an answer that was asked for as JSON. Nothing is mended, since a mended value is not what the model wrote. */
import { findLastCodeBlock } from "./code-block.js";
import { isRecord } from "./json.js";

export interface JsonAnswer {
  /** As the model wrote it, so that a number keeps all its digits. */
  json: string;
  value: unknown;
}

/** The whole reply, its only code block, or all that lies between its first bracket and its last. */
export function readJsonAnswer({ text, truncated }: { text: string; truncated: boolean }): JsonAnswer | null {
  const whole = parseJson(text.trim());
  // In a reply that was cut off, any smaller piece would be only a part of the answer.
  if (whole || truncated) return whole;
  const block = text.match(/^\s*```/gm)?.length === 2 ? findLastCodeBlock(text) : null;
  if (block) return parseJson(block.code.trim());
  const bracketed = text.slice(text.search(/[[{]/), Math.max(text.lastIndexOf("]"), text.lastIndexOf("}")) + 1);
  // In prose, `[1]` is a footnote and `{}` a mention.
  return bracketed.includes('"') ? parseJson(bracketed) : null;
}

function parseJson(json: string): JsonAnswer | null {
  try {
    return { json, value: JSON.parse(json, refuseInfinity) };
  } catch {
    return null;
  }
}

/** `1e999` would be read as infinity, and saved as null. */
function refuseInfinity(_key: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError("The number is too large.");
  return value;
}

/** It stops at the limit, so it ends on a value that holds itself too. */
export function isNestedDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isNestedDeeperThan(inner, levels - 1));
}

/** Short answers are compared on no more than this. */
const MAX_SHORT_ANSWER_LENGTH = 400;
const PROSE_PATTERN = /\p{L}+,? \p{L}+,? \p{L}+,? \p{L}/u;

/**
 * What is compared with other answers: a lone field's value, or else the JSON with its keys in order. Free text is
 * never written twice alike, so a value that holds some has a short answer only in a vote, which needs one.
 */
export function toShortAnswer(value: unknown, { isVote }: { isVote: boolean }): string | null {
  const [only, ...others] = isRecord(value) ? Object.values(value) : [value];
  const isLone = others.length === 0 && only !== undefined && typeof only !== "object";
  const text = isLone ? String(only) : JSON.stringify(value, sortKeys);
  return text && text.length <= MAX_SHORT_ANSWER_LENGTH && (isVote || !PROSE_PATTERN.test(text)) ? text : null;
}

function sortKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
