import { Marked, type Token } from "marked";

const reader = new Marked({
  tokenizer: {
    // By the standard, `2*3*4` is "234" with one digit in italics. From a model it is arithmetic.
    emStrong: (source, _masked, before = "") =>
      /[A-Za-z\d)]/.test(before) && /^\*+[A-Za-z\d(]/.test(source) ? undefined : false,
  },
});

/** A model's Markdown as tokens, for the terminal and the page alike. */
export function lex(markdown: string): Token[] {
  return reader.lexer(markdown);
}
