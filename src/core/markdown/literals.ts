/**
 * Sets aside the parts of a text that Markdown must not touch: mathematics, code and citations. Each leaves a
 * placeholder, so that its stars make no emphasis, its bars split no table and its lines open no list.
 */
import { isBalanced } from "./emphasis.js";
import type { InlineNode, MathNode } from "./nodes.js";

export interface TextRange {
  start: number;
  end: number;
}

export interface MaskedText {
  text: string;
  /** A piece of the masked text, as nodes. `toText` reads what lies between the placeholders. */
  expand(piece: string, toText: (text: string) => string): InlineNode[];
  /** A piece of the masked text, as it was written. */
  restore(piece: string): string;
}

/** One character that ends neither the paragraph nor the line before a code fence. */
const IN_PARAGRAPH = String.raw`(?:[^\n]|\n(?![ >]*(?:\n|\x60{3}|~{3})))`;
const ENVIRONMENTS = "equation|align|aligned|alignat|gather|multline|split|cases|array|[pbvBV]?matrix";

/** Each form stops at the next opening of its own kind, or has a limit, so that no text makes the search quadratic. */
const LITERAL_PATTERN = new RegExp(
  [
    // These three are only passed over: a fenced block, an escape, and an address.
    String.raw`^[ >]*(?:(?:[-*+]|\d{1,9}[.)]) +)?(?<fence>\x60{3,}(?!.*\x60)|~{3,})[^]*?(?:\n[ >]*\k<fence>[\x60~]* *$|(?![^]))`,
    String.raw`\\[\\$\x60]`,
    "https?://[!#-'*-;=?-Z^_a-z~]+",
    String.raw`(?<!\x60)(?<ticks>\x60{1,10})(?!\x60)(?<code>[^\n]{0,1000}?[^\x60\n])\k<ticks>(?!\x60)`,
    String.raw`\\\((?<parens>(?:\\\\|(?!\\[(\\])${IN_PARAGRAPH})+?)\\\)`,
    String.raw`\\\[(?<brackets>(?:\\\\|(?!\\[[\\])${IN_PARAGRAPH})+?)\\\]`,
    String.raw`(?<!\$)\$\$(?![$)\],.])(?<dollars>(?:(?!\$\$)${IN_PARAGRAPH})+?)\$\$`,
    String.raw`(?<environment>\\begin\{(?<name>(?:${ENVIRONMENTS})\*?)\}(?:(?!\\begin\{\k<name>)${IN_PARAGRAPH}){1,4000}?\\end\{\k<name>\})`,
    // The backslashes of a Windows path escape nothing. A runaway row of spaces would take the lexer quadratic time.
    String.raw`(?<verbatim>(?<=\S) {100,}|\b[A-Z]:\\[^\s*|<>"\x60\u2e00-\u2e2d]+)`,
    String.raw`(?<!\$)\$(?<dollar>(?:\\[^\n]|[^\\$\x60\n])+)\$`,
  ].join("|"),
  "gm",
);

/** They count as punctuation, like the delimiters that they stand for, so emphasis beside them is read alike. */
const MARKERS = Array.from({ length: 46 }, (_, index) => String.fromCharCode(0x2e00 + index));

export function maskLiterals(source: string, citations: readonly TextRange[] = []): MaskedText {
  const marker = MARKERS.find((each) => !source.includes(each));
  if (!marker) throw new RangeError("The text holds every marker.");
  const literals: { node: InlineNode; raw: string }[] = [];
  const hold = (node: InlineNode, raw: string): string => `${marker}${literals.push({ node, raw }) - 1}${marker}`;
  const placeholder = new RegExp(`${marker}(\\d+)${marker}`, "g");
  const restore = (piece: string): string => piece.replace(placeholder, (_, index) => literals[index]?.raw ?? "");

  let [cited, done] = ["", 0];
  for (const { start, end } of citations) {
    const text = source.slice(start, end);
    cited += source.slice(done, start) + hold({ type: "citation", text }, text);
    done = end;
  }
  cited += source.slice(done);

  const pattern = new RegExp(LITERAL_PATTERN);
  let text = "";
  done = 0;
  for (let found = pattern.exec(cited); found; found = pattern.exec(cited)) {
    const node = readLiteral(found, restore);
    // The dollar sign that seemed to close a price may open a formula.
    if (!node && found.groups?.dollar) pattern.lastIndex = found.index + 1;
    if (!node) continue;
    text += cited.slice(done, found.index) + hold(node, restore(found[0]));
    done = pattern.lastIndex;
  }
  return {
    text: text + cited.slice(done),
    restore,
    expand: (piece, toText) =>
      piece.split(placeholder).flatMap((part, at): InlineNode[] => {
        const literal = at % 2 === 1 && literals[Number(part)];
        return literal ? [literal.node] : part ? [{ type: "text", text: toText(part) }] : [];
      }),
  };
}

function readLiteral(found: RegExpExecArray, restore: (piece: string) => string): InlineNode | null {
  const { 0: written, index, input, groups = {} } = found;
  const { code, parens, brackets, dollars, environment, dollar } = groups;
  if (groups.verbatim) return { type: "text", text: written };
  if (code) return { type: "code", text: restore(code.replace(/^ (.*\S.*) $/, "$1")) };
  const tex = parens ?? brackets ?? dollars ?? environment ?? dollar;
  if (!tex?.trim()) return null;
  const [before, after] = [
    input.slice(Math.max(0, index - 200), index),
    input.slice(index + written.length, index + written.length + 4),
  ];
  const linePrefix = /(?:^|\n)([ >]*)$/.exec(before)?.[1];
  if (dollar && !isDollarMath(dollar, before.slice(-1), after)) return null;
  if (dollars && linePrefix === undefined && !isInlineDisplayMath(dollars)) return null;
  // In a sentence, `\[1\]` is a pair of escaped brackets.
  if (brackets && linePrefix === undefined && /^[\w ,-]*$/.test(brackets) && !/^ .* $/.test(brackets)) return null;
  const unquote = (text: string): string => (linePrefix?.includes(">") ? text.replace(/\n(?: *>)+/g, "\n") : text);
  const math: MathNode = {
    type: "math",
    tex: unquote(restore(tex)).trim(),
    isDisplay: !parens && !dollar,
    raw: unquote(restore(written)),
  };
  return math;
}

/** In the middle of a line, `$$` may be a restaurant's price in a table, or a shell's own process. */
function isInlineDisplayMath(tex: string): boolean {
  return !/^ +\|\s|\|\n\|/.test(tex) && (/[\\^_=]/.test(tex) || !/[a-z]{2} [a-z]{2}/i.test(tex));
}

/** Tells `$x$` from "$5 and $10", `$HOME/$USER` and "5$ or 6$". */
function isDollarMath(tex: string, before: string, after: string): boolean {
  if (/^[\dA-Za-z{(]/.test(after) && !/^(?:th|st|nd|rd|s)\b/.test(after)) return false;
  if (/[\dA-Za-z]/.test(before) && !/^[\\^_]/.test(tex)) return false;
  const hasCommand = /\\[A-Za-z]|[\^_=]/.test(tex);
  // As in "Monthly ($) | Yearly ($)" and "$5 (US$)".
  if (/^[)/,.]/.test(tex) || (!hasCommand && !isBalanced(tex))) return false;
  if (tex !== tex.trim()) return /^ .* $/.test(tex) && (hasCommand || /^ [A-Za-z] $/.test(tex));
  return hasCommand || !/^\d.*\p{L}{3}/u.test(tex.slice(0, 500));
}
