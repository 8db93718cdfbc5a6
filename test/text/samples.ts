/** Texts that Markdown's standard rules damage, each with the pieces that must be shown whole and in order. */
import fc from "fast-check";

const r = String.raw;

export const FAULTS: [string, string[]][] = [
  [r`\(3\!\cdot\!500\), $x^*$ and $y^*$, $\|x\|_2$`, [r`3\!\cdot\!500`, "x^*", "y^*", r`\|x\|_2`]],
  ["$$\na\n=\nb\n- \\epsilon\n$$", [r`a = b - \epsilon`]],
  ["| Risk | Chance | Cost |\n|---|---|---|\n| High | $P(loss|crash)$ | last |", ["P(loss|crash)", "last"]],
  ["| Operator | Means |\n|---|---|\n| `a || b` | either |\n| a | b | extra |", ["a || b", "either", "extra"]],
  ["3~5秒、上限は30~60秒", ["3~5秒、上限は30~60秒"]],
  ["See [1].\n\n[1]: https://example.com/a", ["See [1].", "[1]:", "https://example.com/a"]],
  ["Rename __init__ and _private_, in src/*.ts and lib/*.js", ["__init__ and _private_, in src/*.ts and lib/*.js"]],
  ["2*3*4 and (a)*(b)*(c), x^* or y^*", ["2*3*4 and (a)*(b)*(c), x^* or y^*"]],
  [r`C:\.config, \{1\} and 5\,000`, [r`C:\.config, \{1\} and 5\,000`]],
  ["A List<String> or <br> or <!-- this -->", ["List<String> or <br> or <!-- this -->"]],
  ["3!*5!*7! is 6*120*5040, and 2**8 or 3**4", ["3!*5!*7! is 6*120*5040, and 2**8 or 3**4"]],
  ["2019. One\n2021. Two\n\nThen\n\n0) Zero", ["2019. One", "2021. Two", "0) Zero"]],
  ...[
    "x**2 + y**2 = z**2, H**2**O and f(**a,**b)",
    "COUNT(*) or COUNT(*) OVER (), and (*fp)(int*)",
    "单价*数量*折扣, цена*количество*скидка",
    "Ignore **/dist/**, *_test.go and test_*.py",
    r`C:\Users\$name\#1`,
    ">= 5 items",
    "Costs ($/month): compute ($/hr), or $5 (US$) and C$7",
    "Run echo $$ to get the PID, then kill -9 $$ to stop.",
  ].map((text): [string, string[]] => [text, [text]]),
  [
    "| Plan | Monthly ($) | Yearly ($) |\n|---|---|---|\n| A | $$ | 5 |\n| B | $$$ | $ |",
    ["Monthly ($) Yearly ($)", "A $$ 5 B $$$ $"],
  ],
  ["```python:main.py\nx = 1\n```", ["python:main.py", "x = 1"]],
  ["A claim.[^1]\n[^1]: Its note.", ["A claim.", "1", "1", "Its note."]],
];

const word = fc.constantFrom(
  "so",
  "3~5秒",
  "30~60秒",
  "2*3*4",
  "3!*5%*(x)",
  "__init__",
  "a_b",
  "$5",
  "$10,",
  "x^*",
  "<T>",
  "[1]",
  "50%",
  "مرحبا",
  "a<b",
  "R&D",
  r`\alpha`,
  r`5\,000`,
  "f(x)",
  "*.ts",
);
const tex = fc
  .array(
    fc.constantFrom(
      "x^*",
      "y_1",
      r`\|x\|`,
      "a|b",
      r`\!`,
      r`\{1\}`,
      "2*3",
      "<",
      "~",
      r`\frac{1}{2}`,
      "[0](1)",
      "- z",
      "=",
    ),
    { minLength: 1, maxLength: 4 },
  )
  .map((parts) => `f ${parts.join(" ")}`);
const piece = (text, shown = text) => ({ text, pieces: [shown] });
const join = (parts, glue, before = "", after = "") => ({
  text: before + parts.map(({ text }) => text).join(glue) + after,
  pieces: parts.flatMap(({ pieces }) => pieces),
});
const inline = fc.oneof(
  { arbitrary: word.map((text) => piece(text)), weight: 4 },
  tex.map((formula) => piece(`$${formula}$`, formula)),
  tex.map((formula) => piece(r`\(${formula}\)`, formula)),
  fc.constantFrom("a || b", "$x$", "**kw").map((code) => piece(`\`${code}\``, code)),
  fc.constantFrom("**bold**", "*soft*").map((text) => piece(text, text.replaceAll("*", ""))),
);
const line = fc.array(inline, { minLength: 1, maxLength: 6 }).map((parts) => join(parts, " ", "and "));
const lines = fc.array(line, { minLength: 1, maxLength: 3 });
const display = fc
  .tuple(
    fc.array(fc.oneof(tex, fc.constantFrom("=", r`- \epsilon`, "+ 1", "# 2")), { minLength: 1, maxLength: 4 }),
    fc.boolean(),
  )
  .map(([rows, hasDollars]) =>
    piece([hasDollars ? "$$" : r`\[`, ...rows, hasDollars ? "$$" : r`\]`].join("\n"), rows.join("")),
  );
const block = fc.oneof(
  lines.map((parts) => join(parts, "\n")),
  lines.map((parts) => join(parts, "\n* ", "* ")),
  lines.map((parts) => join(parts, "\n> ", "> ")),
  line.map((part) => join([part], "", "## ")),
  fc.tuple(line, line).map((cells) => join(cells, " | ", "| a | b |\n|---|---|\n| ", " |")),
  fc.tuple(line, display).map((parts) => join(parts, "\n")),
);

/** Answers built from parts, so that what must be shown is known without a parser. */
export const documents = fc.array(block, { minLength: 1, maxLength: 5 }).map((blocks) => join(blocks, "\n\n"));
