/** Finds the citations in an answer, and checks each against the source that it names. No model is asked. */
import type { Passage } from "../schema/tools.js";
import { createQuoteChecker } from "./quotes.js";

export interface CheckedCitation {
  /** The source's own name if it was read, and otherwise the name as it was written. */
  uri: string;
  quote: string;
  verified: boolean;
}

export const CITATION_FORM = '[its name: "a few words, copied exactly"]';

const MAX_QUOTE_LENGTH = 2000;
const MAX_CITATIONS = 200;
/** A name may hold brackets of its own, as `app/[id]/page.tsx` does. Only a double quote may follow it with no colon. */
const OPENING_PATTERN =
  /\[((?:[^[\]\n"“]|\[{1,2}[\w.-]{1,40}\]{1,2}){1,400}?)(?:([:,|]?)(?: {0,3}|(?<=:) ?\n {0,8})\\?["“]|(?<!Source|File|Evidence)(:) {1,3}(['‘`]))/g;
/** A line or a page may follow the quotation. */
const CLOSING = String.raw`(?:,? ?\(?(?:lines?|pages?|pp?\.|L) ?\d[-–\d, ]{0,20}\)?)?[.,]? ?\]`;
const CLOSING_PATTERNS = {
  double: new RegExp(`\\\\?["”]${CLOSING}`, "g"),
  single: new RegExp(`['’\`]${CLOSING}`, "g"),
};
const NEXT_CITATION_PATTERN = /\[[^\s[\]"“]{1,400}: ["“]/;
/** Between two quotations in one pair of brackets. The second may name a source of its own. */
const SEPARATOR_PATTERN = /["”][;,] (?:([^\s"“]{1,400}): )?["“]/;
const PLACE_PATTERN = /(?:[:#]L?\d+(?:[-–]L?\d+)?|,? \(?(?:lines?|pages?|pp?\.) ?\d(?:[-–\d, ]|and|to){0,40}\)?)$/i;

interface WrittenCitation {
  name: string;
  quote: string;
  /** It counts even if no source has this name. Code has brackets of the same form, such as a dictionary's. */
  isPlainlyCitation: boolean;
  /** Where it stands in the text. It has no end if it is too long or was never closed, and then it cannot hold. */
  start: number;
  end: number | null;
}

/** Each different citation in a text, in order. */
export function checkCitations(text: string, passages: readonly Passage[]): CheckedCitation[] {
  const checkers = new Map<string, (quote: string) => boolean>();
  const holds = (uri: string, quote: string): boolean => {
    const checker = checkers.get(uri) ?? createQuoteChecker(passages.filter((passage) => passage.uri === uri));
    checkers.set(uri, checker);
    return checker(quote);
  };
  const check = ({ name, quote, isPlainlyCitation, end }: WrittenCitation): CheckedCitation[] => {
    const named = findNamedSources(name, passages);
    if (end === null ? named.length === 0 || !isPlainlyCitation : named.length === 0 && !isPlainlyCitation) return [];
    const holder = end === null ? undefined : named.find((uri) => holds(uri, quote));
    return [{ uri: holder ?? named[0] ?? name, quote, verified: holder !== undefined }];
  };

  const citations = new Map<string, CheckedCitation>();
  for (const written of findCitations(text)) {
    const whole = check(written);
    for (const citation of whole[0]?.verified ? whole : splitQuotations(written).flatMap(check))
      citations.set(`${citation.uri}\n${citation.quote}`, citation);
    if (citations.size >= MAX_CITATIONS) break;
  }
  return [...citations.values()];
}

/** A text without the citations in its prose, so that one after a short answer is not taken for a part of it. */
export function removeCitations(text: string): string {
  let [kept, at] = ["", 0];
  for (const { isPlainlyCitation, start, end } of findCitations(text)) {
    if (!isPlainlyCitation || end === null || !text.slice(start, end).includes(":")) continue;
    kept += text.slice(at, text[start - 1] === " " ? start - 1 : start);
    at = end;
  }
  return kept + text.slice(at);
}

/** Where each of a text's citations stands, and what it quotes. */
export function locateCitations(text: string): { start: number; end: number; name: string; quote: string }[] {
  return [...findCitations(text)].flatMap(({ end, ...citation }) => (end === null ? [] : { ...citation, end }));
}

const countOf = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

function* findCitations(text: string): Generator<WrittenCitation> {
  const fences = [...text.matchAll(/^ {0,3}(?:```|~~~)/gm)].map(({ index }) => index);
  let [end, fencesBefore] = [0, 0];
  for (const { 0: opening, 1: written = "", 2: separator, 4: singleQuote, index } of text.matchAll(OPENING_PATTERN)) {
    if (index < end) continue;
    const start = index + opening.length;
    const rest = text.slice(start, start + MAX_QUOTE_LENGTH);
    const closed = readQuote(rest, singleQuote ? "single" : "double");
    const quote = closed?.quote ?? (rest.split("\n", 1)[0] as string);
    if (!quote.trim()) continue;
    end = start + (closed?.length ?? quote.length);
    while ((fences[fencesBefore] ?? Infinity) < index) fencesBefore++;
    const line = text
      .slice(Math.max(0, index - MAX_QUOTE_LENGTH), index)
      .split("\n")
      .at(-1) as string;
    const isInCode = fencesBefore % 2 === 1 || countOf(line, /`/g) % 2 === 1;
    const name = written
      .replace(/^(?:Source|File|Evidence): /i, "")
      .replace(/[`*]/g, "")
      .trim();
    const isName = /\w[./]\w/.test(name) || ((separator ?? ":") === ":" && /^[\w-]+$/.test(name));
    yield { name, quote: quote.trim(), isPlainlyCitation: isName && !isInCode, start: index, end: closed ? end : null };
  }
}

/**
 * Quoted code such as `["a", "b"]` holds what looks like the end, so the end is the first that leaves no bracket open.
 * Failing that it is the last before the next citation, so that none of the quotation goes unchecked.
 */
function readQuote(rest: string, marks: keyof typeof CLOSING_PATTERNS): { quote: string; length: number } | undefined {
  const all = [...rest.matchAll(CLOSING_PATTERNS[marks])].map(({ 0: closing, index }) => ({
    quote: rest.slice(0, index),
    length: index + closing.length,
  }));
  const next = NEXT_CITATION_PATTERN.exec(rest)?.index ?? Infinity;
  const quotes = all.filter(({ quote }, at) => at === 0 || quote.length < next);
  return quotes.find(({ quote }) => countOf(quote, /\[/g) <= countOf(quote, /\]/g)) ?? quotes.at(-1);
}

/** The quotations of `[a: "one", "two"]` or `[a: "one"; b: "two"]`. A list inside quoted code is not split. */
function splitQuotations(written: WrittenCitation): WrittenCitation[] {
  const parts = written.quote.split(SEPARATOR_PATTERN);
  const quotes = parts.filter((_, at) => at % 2 === 0);
  if (quotes.some((quote) => countOf(quote, /["“”]/g) % 2 === 1)) return [written];
  let { name } = written;
  return quotes.map((quote, at) => {
    name = parts[2 * at - 1] ?? name;
    return { ...written, name, quote };
  });
}

/** A source may be named in full, by the end of its path or address, or by its title, and with a line or a page. */
export function findNamedSources(name: string, passages: readonly Pick<Passage, "uri" | "title">[]): string[] {
  const toKey = (text: string): string => text.toLowerCase().replace(/^\.\/|\/$/g, "");
  const keys = [name, name.replace(PLACE_PATTERN, "")].map(toKey);
  const exact = passages.filter(({ uri }) => keys.includes(toKey(uri)));
  const loose = passages.filter(({ uri, title }) =>
    keys.some((key) => toKey(uri).endsWith(`/${key}`) || toKey(title) === key),
  );
  return [...new Set((exact.length > 0 ? exact : loose).map(({ uri }) => uri))];
}
