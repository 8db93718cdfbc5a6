/** Reads an answer that was asked for as JSON. Nothing is mended, since a mended value is not what the model wrote. */
import { findLastCodeBlock } from "./code-block.js";
import { isRecord } from "./json.js";

export interface JsonAnswer {
  /** As the model wrote it, so that a number keeps all its digits. */
  json: string;
  value: unknown;
}

/** The whole reply, its only code block, or the JSON that follows a sentence. */
export function readJsonAnswer({ text, truncated }: { text: string; truncated: boolean }): JsonAnswer | null {
  const whole = parseJson(text.trim());
  // In a reply that was cut off, any smaller piece would be only a part of the answer.
  if (whole || truncated) return whole;
  const block = text.match(/^[^\S\r\n\u2028\u2029]*```/gm)?.length === 2 ? findLastCodeBlock(text) : null;
  if (block) return parseJson(block.code.trim());
  const end = Math.max(text.lastIndexOf("]"), text.lastIndexOf("}")) + 1;
  const [fromLine, fromBracket] = [/^[[{]/m, /[[{]/].map((start) => text.slice(text.search(start), end)) as [
    string,
    string,
  ];
  // Inside a sentence, `[1]` is a footnote and `{}` a mention.
  return (
    (fromBracket.includes('"') && parseJson(fromBracket)) ||
    (end === text.trimEnd().length ? parseJson(fromLine) : null)
  );
}

/** Parsers differ on a key that is given twice, so such JSON is written again with the value that was validated. */
export function parseJson(json: string): JsonAnswer | null {
  let keys = -1;
  function countKeys(this: unknown, key: string, value: unknown): unknown {
    if (!Array.isArray(this)) keys++;
    return refuseInfinity(key, value);
  }
  try {
    const value: unknown = JSON.parse(json, countKeys);
    const writtenKeys =
      json
        .replace(/\\./g, "")
        .replace(/"[^"]*"/g, "")
        .split(":").length - 1;
    return { json: writtenKeys === keys ? json : JSON.stringify(value), value };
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

const MAX_SHORT_ANSWER_LENGTH = 400;
const PROSE_PATTERN = /\p{L}+,? \p{L}+,? \p{L}+,? \p{L}/u;

const isShort = (text: string): boolean => text.length <= MAX_SHORT_ANSWER_LENGTH && !PROSE_PATTERN.test(text);

/**
 * A member's short answer: its JSON with the keys in order. Objects and lists are compared exactly, so anything else
 * is put in a list. Free text is never written twice alike, so a value that holds some is compared only in a vote.
 */
export function toComparableAnswer(value: unknown, { isVote }: { isVote: boolean }): string | null {
  const text = JSON.stringify(typeof value === "object" && value !== null ? value : [value], sortKeys);
  return isVote || isShort(text) ? text : null;
}

/** The run's short answer, for a reader: a lone field's value, or else the JSON if that is short. */
export function toShortAnswer(value: unknown): string | null {
  const [only, ...others] = isRecord(value) ? Object.values(value) : [value];
  const isLone = others.length === 0 && only !== undefined && typeof only !== "object";
  const text = isLone ? String(only) : JSON.stringify(value);
  return text && isShort(text) ? text : null;
}

function sortKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
