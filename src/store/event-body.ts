/**
 * An event as its row holds it. Its long strings are kept apart, by digest, so that each is stored once.
 *
 * A body with such strings is `{"event", "references"}`. A reference is the place of a string among the event's
 * strings, and is kept outside the event, so no text in an event can pass for one. This form has no `type` of its own,
 * so an earlier version refuses it, and does not take the event to be whole.
 */
import { createHash } from "node:crypto";
import type { StoredEvent } from "../core/schema/events.js";
import { parseStoredJson } from "./parse-stored.js";

/** A shorter string is not worth a row of its own. */
export const MIN_CONTENT_LENGTH = 8192;

/** A condition on `events.body`. It names no other table, so it holds in a database of any format. */
export const HAS_REFERENCES_SQL = `substr(body, 1, 9) = '{"event":'`;

/** Each long string as JSON, which keeps NUL and lone surrogates, by the SHA-256 of that JSON. */
export type Contents = Map<string, string>;

export interface ParsedBody {
  /** Each of its long strings is empty. */
  event: StoredEvent;
  /** The digest of each long string, by its place. */
  references: Record<number, string>;
}

export const digestOf = (json: string): string => createHash("sha256").update(json).digest("hex");

export function writeEventBody(event: StoredEvent): { body: string; contents: Contents } {
  const contents: Contents = new Map();
  const whole = JSON.stringify(event);
  if (whole.length < MIN_CONTENT_LENGTH) return { body: whole, contents };
  const references: ParsedBody["references"] = {};
  const body = JSON.stringify(
    event,
    visitStrings((text, place) => {
      if (text.length < MIN_CONTENT_LENGTH) return text;
      const json = JSON.stringify(text);
      const digest = digestOf(json);
      references[place] = digest;
      contents.set(digest, json);
      return "";
    }),
  );
  return { body: contents.size > 0 ? `{"event":${body},"references":${JSON.stringify(references)}}` : body, contents };
}

/** Null when the body is damaged. */
export function parseEventBody(body: unknown): ParsedBody | null {
  const parsed = parseStoredJson<StoredEvent | ParsedBody>(body);
  if (!parsed) return null;
  if ("type" in parsed) return typeof parsed.type === "string" ? { event: parsed, references: {} } : null;
  return typeof parsed.event?.type === "string" && parsed.references ? parsed : null;
}

/** The event as it was given, or null when one of its strings is not among `texts`. */
export function restoreEvent(
  { event, references }: ParsedBody,
  texts: ReadonlyMap<string, string>,
): StoredEvent | null {
  const digests = Object.values(references);
  if (digests.length === 0) return event;
  if (!digests.every((digest) => texts.has(digest))) return null;
  return JSON.parse(
    JSON.stringify(event),
    visitStrings((text, place) => texts.get(references[place] ?? "") ?? text),
  );
}

/** A replacer or a reviver for JSON. Both meet a value's strings in the same order. */
function visitStrings(change: (text: string, place: number) => string): (key: string, value: unknown) => unknown {
  let place = 0;
  return (_key, value) => (typeof value === "string" || value instanceof String ? change(`${value}`, place++) : value);
}
