/** Markdown's standard rules, without those that would drop or change characters that a model meant as they stand. */

import { Marked, type Token, Tokenizer, type TokenizerExtension } from "marked";
import { measureEmphasis } from "./emphasis.js";

/** Emphasis takes time that grows with the square of a paragraph's marks, and a model in a loop can write thousands. */
const MAX_EMPHASIS_MARKS = 600;

const NOTE_EXTENSION: TokenizerExtension = {
  name: "note",
  level: "block",
  // A note may follow a paragraph with no blank line between them.
  start: (source) => /^(?:.+\n){1,50}?(?=\[\^[\w-]{1,30}\]:)/.exec(source)?.[0].length,
  tokenizer(source) {
    const [raw, label, text = ""] = /^\[\^([\w-]{1,30})\]: *(.*(?:\n {2,}\S.*)*)\n?/.exec(source) ?? [];
    return raw ? { type: "note", raw, label, tokens: this.lexer.inline(text) } : undefined;
  },
};

const countCells = (row: string): number =>
  row
    .trim()
    .replace(/\\./g, "x")
    .replace(/^\||\|$/g, "")
    .split("|").length;

export function tokenize(markdown: string): Token[] {
  let counted = { paragraph: "", marks: 0 };
  const isOverMarked = (paragraph: string): boolean => {
    if (counted.paragraph !== paragraph) counted = { paragraph, marks: paragraph.match(/[*_~]/g)?.length ?? 0 };
    return counted.marks > MAX_EMPHASIS_MARKS;
  };
  // Returning undefined produces no token, and returning false uses the standard tokenizer.
  const off = (): undefined => undefined;
  const reader = new Marked({
    breaks: true,
    extensions: markdown.includes("[^") ? [NOTE_EXTENSION] : [],
    tokenizer: {
      // HTML is text, and so is `[1]: https://…`. A line of dashes under a sum makes no heading.
      html: off,
      tag: off,
      def: off,
      lheading: off,
      emStrong(source, paragraph) {
        const stars = /^\*+/.exec(source)?.[0];
        if (!stars && !source.startsWith("_")) return undefined;
        // In `paragraph`, links and escapes are blanked out.
        const [before, rest] = [paragraph.at(-source.length - 1) ?? "", paragraph.slice(-source.length)];
        // `__init__` is a name.
        const isName = /[^\s("“]/.test(before) || /^_+[^\s_]+(?:_[^\s_]+)*_/.test(source.slice(0, 200));
        if (!stars) return isName || isOverMarked(paragraph) ? undefined : false;
        const length = isOverMarked(paragraph) ? null : measureEmphasis(before, rest, stars.length);
        if (!length) return { type: "text", raw: stars, text: stars } as never;
        const width = Math.min(stars.length, 2);
        const [raw, text] = [source.slice(0, length), source.slice(width, length - width)];
        return { type: width === 2 ? "strong" : "em", raw, text, tokens: this.lexer.inlineTokens(text) };
      },
      // `>= 5` is a comparison.
      blockquote: (source) => (/^ *>[=\d]/.test(source) ? undefined : false),
      // Chinese and Japanese put no space after an address.
      url(source) {
        if (!/^(?:https?:|www\.)/i.test(source)) return false;
        const [address = ""] = /^[^\s\u3000-\u303f\uff00-\uffef]*/.exec(source) ?? [];
        return Tokenizer.prototype.url.call(this, address);
      },
      // One tilde marks a range or a guess, as in "3~5秒".
      del: (source, paragraph, before = "") =>
        source.startsWith("~~") && !/\d/.test(before) && !isOverMarked(paragraph) ? false : undefined,
      // The cells of a row that is longer than the header would be dropped, so such a table is shown as its lines.
      table(source) {
        const table = Tokenizer.prototype.table.call(this, source);
        if (!table || table.raw.split("\n").every((row) => countCells(row) <= table.header.length)) return table;
        const text = table.raw.trimEnd();
        return { type: "paragraph", raw: table.raw, text, tokens: this.lexer.inline(text) } as never;
      },
    },
  });
  return reader.lexer(markdown);
}
