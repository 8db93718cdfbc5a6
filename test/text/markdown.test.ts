import fc from "fast-check";
import { Marked } from "marked";
import { describe, expect, test } from "vitest";
import { detectDirection } from "../../src/core/markdown/direction.js";
import { listInlineNodes } from "../../src/core/markdown/nodes.js";
import { parseMarkdown } from "../../src/core/markdown/parse.js";
import { toPortableMarkdown, toQuotedMarkdown, toSafeMarkdown } from "../../src/core/markdown/portable.js";
import { documents, FAULTS } from "./samples.js";
import { findLostPiece, inTerminal, inViewer } from "./shown.js";

const formulasIn = (text) =>
  parseMarkdown(text)
    .flatMap(listInlineNodes)
    .flatMap((node) => node.tex ?? []);

describe.each([inTerminal, inViewer])("%o", (show) => {
  test.each(FAULTS)("%j is shown whole", (text, pieces) => {
    expect(findLostPiece(pieces, show(text))).toBeUndefined();
  });

  test("no character of any document's text or mathematics is lost", () => {
    const property = fc.property(documents, ({ text, pieces }) => {
      expect(findLostPiece(pieces, show(text))).toBeUndefined();
    });
    fc.assert(property, { seed: 19, numRuns: 1500 });
  });
});

test.each([
  ["$5 and $10", []],
  ["from $5-$10, or US$7 (about 6$)", []],
  ["It costs $5, so $x = 5$.", ["x = 5"]],
  ["$HOME/$USER and ${A}${B}", []],
  ["Cheap ($$) or dear ($$$)", []],
  ["the $n$th, $ a^2 $ and $\\$3$", ["n", "a^2", "\\$3"]],
  ["`$a$` and\n\n```sh\necho $a$ \\(b\\)\n```", []],
  ["see \\[1\\] and \\[x^2\\]", ["x^2"]],
  ["> \\[\n> a\n> \\]", ["a"]],
  ["\\[a \\\\[2pt] b\\]", ["a \\\\[2pt] b"]],
  ["\\begin{align*}\na &= 1\n\\end{align*}", ["\\begin{align*}\na &= 1\n\\end{align*}"]],
])("the mathematics in %j", (text, formulas) => expect(formulasIn(text)).toEqual(formulas));

test("ordinary Markdown is still read, and is exported as it was written", () => {
  const text =
    "## Plan\n\n**Keep** *it*, as `a_b` says: $5 < $10.\n\n* one\n  1. [two](https://example.com)\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```js\nx<y>\n```";
  expect(toPortableMarkdown(text)).toBe(text);
  expect(inTerminal(text)).toBe(
    "Plan\n\nKeep it, as a_b says: $5 < $10.\n\n• one\n  1. two (https://example.com)\n\na  b\n1  2\n\nx<y>",
  );
});

test.each([
  ["**read**/**write**, ***both*** and **bold *soft***", "read/write, both and bold soft"],
  [
    "**kwargs is a dict. **Note**: use **src/**, **.env** and **/etc/hosts**",
    "**kwargs is a dict. Note: use src/, .env and /etc/hosts",
  ],
  ["***Dune* is best** at *$5 a month*, not a/**/b or c/**/d", "Dune is best at $5 a month, not a/**/b or c/**/d"],
  ["**结论：**可以。**「重要」**です", "结论：可以。「重要」です"],
  ["*Note:* it is *(mostly)* _very soft_, and **$x$** or *`y`*.", "Note: it is (mostly) very soft, and $x$ or y."],
  ["详见https://example.com/docs。然后**重要**", "详见https://example.com/docs。然后重要"],
])("the emphasis in %j is read", (text, shown) => expect(inTerminal(text)).toBe(shown));

test.each(["~~~\nx\n```", "````md\n```sh\nnpm i\n```"])("the fence that %j leaves open is closed", (text) => {
  for (const write of [toPortableMarkdown, toSafeMarkdown])
    expect(new Marked().lexer(`${write(text)}\n\n# Next`).at(-1).type).toBe("heading");
});

test.each([
  "Code:\n\n\t</blockquote><img src=0>",
  "1. > \t<img src=0>",
  "- a\n\n\t\t<img src=0>",
  `${"> ".repeat(20_000)}a\r<img src=0>`,
])("a quoted text stays inside its quotation (%#)", (text) => {
  const quoted = toQuotedMarkdown(text);
  expect(quoted).not.toMatch(/\r|^(?!> )/m);
  expect(quoted).toMatch(/^[>1. ]+```$/m);
  expect(new Marked().parse(quoted, { async: false })).not.toContain("<img");
});

test("single line breaks are kept, and one <br> changes only itself", () => {
  expect(inTerminal("one\ntwo")).toBe("one\ntwo");
  expect(toPortableMarkdown("one\ntwo")).toBe("one  \ntwo");
  expect(toPortableMarkdown("**A** b<br>c\n\n- d")).toBe("**A** b\\<br>c\n\n- d");
});

test("a block's direction is that of most of its words", () => {
  const arabic = "React هي مكتبة لبناء الواجهات";
  expect([arabic, "مرحبا means hello in Arabic", "12"].map(detectDirection)).toEqual(["rtl", "ltr", undefined]);
  for (const show of [inTerminal, toPortableMarkdown])
    expect(show(`Hello.\n\n${arabic}`)).toBe(`Hello.\n\n\u200f${arabic}`);
});

test("whatever the text, no letter is lost, and its export runs and fetches nothing", () => {
  const marks = [
    "$",
    "$$",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "\\",
    "`",
    "```",
    "*",
    "**",
    "_",
    "~~",
    "|",
    "\n",
    "\n\n",
    " ",
    "    ",
    "- ",
    "> ",
    "# ",
    "[",
    "]",
    "](",
    ")",
    "!",
    ":",
    "\n|-|-|\n",
    "<img src=0>",
    "javascript:",
    "https://a.example/",
  ];
  const soup = fc
    .array(fc.oneof(fc.constantFrom(...marks), fc.constant("Ж")), { maxLength: 30, size: "max" })
    .map((parts) => parts.join(""));
  const count = (text) => text.split(/Ж|%D0%96/).length;
  const property = fc.property(soup, (text) => {
    const html = new Marked().parse(toPortableMarkdown(text), { async: false });
    expect(html).not.toMatch(/<img|href="javascript/);
    expect(count(inTerminal(text))).toBeGreaterThanOrEqual(count(text));
    expect(count(html)).toBeGreaterThanOrEqual(count(text));
  });
  fc.assert(property, { seed: 19, numRuns: 5000 });
});
