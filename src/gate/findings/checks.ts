/** Reads a member's checks of other members' findings, and decides which quotations are real code. */
import { findJsonObjectsWithField, isRecord } from "../../core/rules/json.js";
import { countQuotedCharacters, createQuoteChecker } from "../../core/rules/quotes.js";
import type { Passage } from "../../core/schema/tools.js";
import type { ReplyReader } from "../../stages/structured-reply.js";
import { readExtraField, scanJson } from "./extra-fields.js";
import { namesUnlistedHarm, statesRejection } from "./objections.js";

export interface WrittenCheck {
  /** Which of the request's findings it is about, from 0. */
  index: number;
  verdict: "confirmed" | "refuted" | "unsure";
  reason: string;
  quote: string;
}

const VERDICT_PATTERNS = {
  confirmed: /^(?:confirm(?:ed|s)?|valid|real)$/i,
  refuted: /^refute[ds]?$/i,
  unsure: /^un(?:sure|clear|certain)$/i,
};

/** A reason speaks of the harm that it refutes, so only what it goes on to hold against the change is searched. */
const RESERVATION_PATTERN = /\b(?:but|however|worse)\b(?![^.]*\b(?:no|not|never|cannot)\b)[^.]*/i;

/** `descriptions` are those of the findings that were asked about. */
export function createChecksReader(descriptions: readonly string[]): ReplyReader<WrittenCheck[]> {
  return {
    read: (text) => readChecks(text, descriptions),
    keepsObjections(repaired, first) {
      if (repaired.every(({ verdict }) => verdict === "confirmed")) return true;
      const count = (wanted: WrittenCheck["verdict"]): number =>
        repaired.filter(({ verdict }) => verdict === wanted).length;
      const objects = statesRejection(first) || namesUnlistedHarm(first.split("{", 1)[0] ?? "", descriptions.join());
      // A confirmation in words that could not be read must not turn into a shrug.
      const keepsDoubts = count("unsure") === 0 || /\bun(?:sure|clear|certain)\b/i.test(first);
      return keepsDoubts && count("confirmed") >= Math.max(countConfirmations(first), Number(objects));
    },
    needsWholeReply: true,
  };
}

/** In a reply that may be broken, or prose. */
export function countConfirmations(text: string): number {
  const inJson = text.match(/\bverdict\\?["'”]?\s{0,9}:\s{0,9}\\?["'“]?(?:conf|valid|real)/gi)?.length ?? 0;
  return inJson || Number(!text.includes("{") && /(?<!not |n['’]t )\b(?:confirm|is (?:a )?real)/i.test(text));
}

/** Null unless it answers for every finding and no other, and objects to nothing else unless it confirms one. */
function readChecks(text: string, descriptions: readonly string[]): WrittenCheck[] | null {
  const objects = findJsonObjectsWithField(text, "checks");
  const read = objects.flatMap(({ object: { checks } }) => (Array.isArray(checks) ? checks.map(readCheck) : null));
  const written = read.filter((check) => check !== null).filter(({ index }) => index in descriptions);
  const [start, end] = [objects[0]?.start ?? 0, objects.at(-1)?.end ?? 0];
  const { keys, comments } = scanJson(text.slice(start, end));
  const isWhole =
    written.length === read.length &&
    keys.filter((key) => key === "verdict").length <= written.length &&
    descriptions.every((_, at) => written.some(({ index }) => index === at));
  if (
    !isWhole ||
    (countConfirmations(text.slice(0, start) + text.slice(end)) > 0 &&
      written.every(({ verdict }) => verdict !== "confirmed"))
  )
    return null;
  if (written.some(({ verdict }) => verdict === "confirmed")) return written;

  const fields = objects.flatMap(({ object: { checks: _checks, ...rest } }) =>
    Object.entries(rest).map((entry) => readExtraField(...entry)),
  );
  const words = [
    text.slice(0, start),
    text.slice(end),
    ...comments,
    ...fields.map((field) => ("text" in field ? field.text : "")),
  ].join("\n");
  const mayObject =
    fields.some(({ kind }) => kind === "rejection" || kind === "unknown") ||
    [words, ...written.map(({ reason }) => reason)].some(statesRejection) ||
    namesUnlistedHarm(
      [words, ...written.map(({ reason }) => RESERVATION_PATTERN.exec(reason)?.[0])].join("\n"),
      descriptions.join(),
    );
  return mayObject ? null : written;
}

function readCheck(entry: unknown): WrittenCheck | null {
  if (!isRecord(entry)) return null;
  const toText = (value: unknown): string => (typeof value === "string" ? value.trim() : "");
  const verdict = Object.entries(VERDICT_PATTERNS).find(([, pattern]) => pattern.test(toText(entry.verdict)))?.[0];
  const index = Number(/^F?(\d+)$/i.exec(String(entry.id).trim())?.[1]) - 1;
  return verdict
    ? { index, verdict: verdict as WrittenCheck["verdict"], reason: toText(entry.reason), quote: toText(entry.quote) }
    : null;
}

/** Less than this, such as a bracket or a keyword, is in any code. */
const MIN_QUOTED_CHARACTERS = 8;
const COMMENT_PATTERN = /(?:^|[ \t])(?:\/\/|# |-- |<!--).*|\/\*.*?(?:\*\/|$)|^[ \t]*\* .*/gm;

/** Whether a quotation is a real piece of this code. A comment is the author's word, so it does not count. */
export function quotesCode(written: string, passages: readonly Passage[]): boolean {
  const removeComments = (text: string): string => text.replace(COMMENT_PATTERN, "");
  // Code is compared as it is written, whatever its file's name.
  const sources = [...new Set(passages.map(({ uri }) => uri))].map((source) =>
    passages
      .filter(({ uri }) => uri === source)
      .map((passage) => ({ ...passage, uri: "", text: removeComments(passage.text) })),
  );
  const isShortStatement = (quote: string): boolean =>
    sources.flat().some(({ text }) => text.split("\n").some((line) => line.trim() === quote)) &&
    /\w.*[;)]|=/.test(quote);
  const unnumbered = written.replace(/^```\w*\n|\n```$/g, "").replace(/^ *(?:\d+ {1,3}|(?=\+ ))(?:\+ )?/gm, "");
  return [written, unnumbered]
    .map((quote) => removeComments(quote).trim())
    .some(
      (quote) =>
        isShortStatement(quote) ||
        (countQuotedCharacters(quote) >= MIN_QUOTED_CHARACTERS &&
          sources.some((source) => createQuoteChecker(source)(quote))),
    );
}
