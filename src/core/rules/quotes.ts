/** Whether a quotation is in the text that was read. Members and the judge of a dispute are held to this one rule. */
import type { Passage } from "../schema/tools.js";
import { keepStart } from "./cut-text.js";

const ELLIPSIS_PATTERN = /\[?(?:…|\.{3})\]?/;

/** How many of a quotation's characters are compared with the source. */
export function countQuotedCharacters(quote: string): number {
  return Math.min(...listReadings(quote).map((pieces) => pieces.join("").length));
}

/** Returns a function that tells whether these passages, all of one source, hold a quotation. */
export function createQuoteChecker(passages: readonly Passage[]): (quote: string) => boolean {
  const texts = joinAdjacentPassages(passages).flatMap(listTexts).map(toComparable);
  return (quote) => listReadings(quote).some((pieces) => texts.some((text) => findInOrder(text, pieces)));
}

export interface QuotationInContext {
  before: string;
  quotation: string;
  after: string;
  /** The line on which the quotation begins, if the source's lines are numbered. */
  line?: number;
}

const CONTEXT_LENGTH = 600;

/** A quotation as its source has it, to the nearest word, with the lines around it. */
export function findQuotation(passages: readonly Passage[], quote: string): QuotationInContext | null {
  for (const passage of joinAdjacentPassages(passages))
    for (const text of listTexts(passage)) {
      const words = [...text.matchAll(/[^\s\p{sc=Han}]{1,40}|\S/gu)];
      const forms = words.map(([word]) => toComparable(word));
      const comparable = forms.join("");
      const [found] = listReadings(quote).flatMap((pieces) => findInOrder(comparable, pieces) ?? []);
      if (!found) continue;
      const wordAt = (offset: number): RegExpExecArray => {
        let index = 0;
        for (let length = 0; length <= offset; index++) length += forms[index]?.length ?? 1;
        return words[index - 1] as RegExpExecArray;
      };
      const last = wordAt(found.end - 1);
      const [start, end] = [wordAt(found.start).index, last.index + last[0].length];
      return {
        before: text
          .slice(Math.max(0, start - CONTEXT_LENGTH), start)
          .split("\n")
          .slice(-5)
          .join("\n"),
        quotation: text.slice(start, end),
        after: keepStart(text.slice(end), CONTEXT_LENGTH).split("\n", 5).join("\n"),
        line: passage.first_line && passage.first_line + text.slice(0, start).split("\n").length - 1,
      };
    }
  return null;
}

/** A quotation may run on from one range of a file's lines into the next. */
function joinAdjacentPassages(passages: readonly Passage[]): Passage[] {
  const joined: Passage[] = [];
  for (const passage of passages.toSorted((a, b) => (a.first_line ?? 0) - (b.first_line ?? 0))) {
    const last = joined.at(-1);
    const isNext =
      last?.first_line !== undefined && passage.first_line === last.first_line + last.text.split("\n").length;
    if (last && isNext) joined[joined.length - 1] = { ...last, text: `${last.text}\n${passage.text}` };
    else joined.push(passage);
  }
  return joined;
}

/** A page or a Word file is shown as Markdown, and a model may quote its words without the marks and the links. */
function listTexts({ uri, text }: Passage): string[] {
  if (!/^https?:|\.(?:html?|docx)$/i.test(uri)) return [text];
  const withoutLinks = text.replace(/\[([^[\]]{0,500})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)/g, "$1");
  return [text, withoutLinks.replace(/\\(\W|_)|[*`]/g, "$1")];
}

/** Spacing, ligatures and the style of quotation marks and dashes do not count. A superscript does. */
function toComparable(text: string): string {
  return text
    .normalize("NFC")
    .replace(/[ﬀ-ﬆ]/g, (ligature) => ligature.normalize("NFKC"))
    .replace(/[‘’“”"]/g, "'")
    .replace(/[‐-―−]/g, "-")
    .replace(/[\s\u00ad]+/g, "");
}

/** A model may escape a quotation, copy the line numbers that it was shown, or leave words out. */
function listReadings(quote: string): string[][] {
  const unescaped = quote.replace(/\\[nt]/g, "\n").replace(/\\(\W)/g, "$1");
  const forms = [quote, unescaped, unescaped.replace(/^ *\d+: /gm, "").replace(/^`|`$/g, "")];
  return forms.flatMap((form) => [[toComparable(form)], form.split(ELLIPSIS_PATTERN).map(toComparable)]);
}

/** So little could be found almost anywhere, so a quotation cannot be put together from such pieces. */
const MIN_PIECE_LENGTH = 4;

function findInOrder(text: string, written: readonly string[]): { start: number; end: number } | null {
  const pieces = written.filter(Boolean);
  if (!pieces[0] || (pieces.length > 1 && pieces.some(({ length }) => length < MIN_PIECE_LENGTH))) return null;
  let end = 0;
  for (const piece of pieces) {
    const found = text.indexOf(piece, end);
    if (found < 0) return null;
    end = found + piece.length;
  }
  return { start: text.indexOf(pieces[0]), end };
}
