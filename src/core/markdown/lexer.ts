/** Markdown's standard rules, without those that would drop or change characters that a model meant as they stand. */
import { Marked, type Token, Tokenizer, type TokenizerExtension } from "marked";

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
      emStrong(source, paragraph, before = "") {
        // `2*3*4` is arithmetic, `src/*.ts` a glob and `__init__` a name.
        const isLiteral = source.startsWith("*")
          ? /[A-Za-z\d)\]}^/\\]/.test(before) || /^\*[./]/.test(source)
          : /^_+[^\s_]+(?:_[^\s_]+)*_/.test(source.slice(0, 200));
        return isLiteral || isOverMarked(paragraph) ? undefined : false;
      },
      // One tilde marks a range or a guess, as in "3~5秒".
      del: (source, paragraph, before = "") =>
        source.startsWith("~~") && !/\d/.test(before) && !isOverMarked(paragraph) ? false : undefined,
      // The cells of a row that is longer than the header would be dropped.
      table(source) {
        const table = Tokenizer.prototype.table.call(this, source);
        return table?.raw.split("\n").every((row) => countCells(row) <= table.header.length) ? table : undefined;
      },
    },
  });
  return reader.lexer(markdown);
}
