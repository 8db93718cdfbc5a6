/**
 * A model's text as Markdown that any viewer shows as we do, and in which nothing is run or fetched. A block that
 * needs no change stays as it was written.
 */
import { Marked, type Token } from "marked";
import { markdownCodeBlock, markdownCodeSpan } from "./code-block.js";
import { getDirectionMark } from "./direction.js";
import { type BlockNode, getProse, type InlineNode, listInlineNodes, listInnerBlocks } from "./nodes.js";
import { type ParsedBlock, parseMarkdown } from "./parse.js";

export function toPortableMarkdown(source: string): string {
  const blocks = parseMarkdown(source);
  const written = blocks?.map((block) => (isPortable(block) ? block.raw.trimEnd() : writeBlock(block))).join("\n\n");
  // A viewer's parser is not ours, so the standard one has the last word.
  return written === undefined || isUnsafeMarkdown(written) ? markdownCodeBlock(source) : written;
}

const quoteLines = (markdown: string): string => `> ${markdown.replace(/\r\n?|\n/g, "\n> ")}`;

/** The same, as a quotation that nothing in the text can end. */
export function toQuotedMarkdown(source: string): string {
  const quoted = quoteLines(toPortableMarkdown(source));
  return isUnsafeMarkdown(quoted) ? quoteLines(markdownCodeBlock(source)) : quoted;
}

/** For a reader that takes the source, such as an agent. It is changed only if a viewer would act on it. */
export function toSafeMarkdown(source: string): string {
  return isUnsafeMarkdown(source) ? toPortableMarkdown(source) : source;
}

function isUnsafeMarkdown(markdown: string): boolean {
  const isUnsafe = (token: Token): boolean =>
    token.type === "html" ||
    token.type === "image" ||
    ((token.type === "link" || token.type === "def") && !/^(https?:|mailto:|#)/i.test(token.href));
  // Emphasis hides nothing, and is what takes the time.
  const reader = new Marked({ tokenizer: { emStrong: () => undefined, del: () => undefined } });
  let isFound = false;
  try {
    // A fence that is left open would take in whatever follows the text, and could end inside another model's.
    const tokens = reader.lexer(`${markdown}\n\n---`);
    isFound = tokens.at(-1)?.type !== "hr";
    reader.walkTokens(tokens, (token) => {
      isFound ||= isUnsafe(token);
    });
  } catch {
    return true;
  }
  return isFound;
}

/** A viewer counts on from a list's first number, whatever the others are. */
function isRenumbered(block: BlockNode): boolean {
  const numbers =
    block.type === "list" && block.isOrdered ? block.items.map(({ marker }) => Number(marker.slice(0, -1))) : [];
  return numbers.some((number, index) => number !== (numbers[0] ?? 0) + index);
}

function holdsRenumberedList(block: BlockNode): boolean {
  return isRenumbered(block) || listInnerBlocks(block).some(holdsRenumberedList);
}

const DOUBTFUL_PATTERN = /\t|```|~~~|<[^\s\d=]|!\[|>[=\d]|https?:\/\/\S{0,2000}[\u3000-\u303f\uff00-\uffef]/;

function isPortable(block: ParsedBlock): boolean {
  // Viewers differ on tabs, on where an address ends, and on what is code. Our own way of writing leaves no doubt.
  if (block.type === "code" || DOUBTFUL_PATTERN.test(block.raw)) return false;
  if (block.type === "paragraph" && block.raw.includes("\n")) return false;
  const isKept = (node: InlineNode): boolean => {
    if (node.type === "text") return escapeText(node.text) === node.text;
    if (node.type === "code") return !node.text.includes("|");
    return "children" in node && !("isImage" in node);
  };
  const hasLoneLine = /\n *(?:=+|-+) *$/m.test(block.raw);
  return (
    block.type !== "note" &&
    !hasLoneLine &&
    !holdsRenumberedList(block) &&
    listInlineNodes(block).every(isKept) &&
    !getDirectionMark(getProse(block), block.raw)
  );
}

/** Only what could be markup where it stands is escaped, so that the source stays easy to read. */
const ACTIVE_TEXT_PATTERN =
  /[`~]|\\(?![\p{L}\p{N} ])|(?<! )\*|\*(?! )|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?![\d =])|\](?=[(:])|\[(?=\^)|&(?=#?\w+;)/gu;
const BLOCK_OPENING_PATTERN = /^\s*(?:(\d+)(?=[.)](?: |$))|(?=[#>=+*|:-]))/;

const escapeText = (text: string): string => text.replace(ACTIVE_TEXT_PATTERN, "\\$&");

function writeInlines(nodes: readonly InlineNode[], lineBreak: string): string {
  const write = (node: InlineNode, index: number): string => {
    switch (node.type) {
      case "text":
      case "citation": {
        // Before a link, an exclamation mark would make it an image.
        const text = escapeText(node.text).replace(/!$/, nodes[index + 1]?.type === "link" ? "\\!" : "!");
        return index === 0 || nodes[index - 1]?.type === "break" ? text.replace(BLOCK_OPENING_PATTERN, "$1\\") : text;
      }
      case "code":
        return markdownCodeSpan(node.text);
      // GitHub and VS Code typeset this form, and any other viewer shows it as code.
      case "math":
        return `$${markdownCodeSpan(node.tex)}$`;
      case "link": {
        const text = writeInlines(node.children, " ").replace(/\\.|[[\]]/g, (found) =>
          found.length > 1 ? found : `\\${found}`,
        );
        return `[${text}](<${node.href.replace(/[<>\\\s]/g, encodeURIComponent)}>)`;
      }
      // Two answers in one document may use the same label, so it stays text.
      case "footnote":
        return `\\[^${node.label}\\]`;
      case "break":
        return lineBreak;
      default: {
        const mark = { strong: "**", em: "*", del: "~~" }[node.type];
        return mark + writeInlines(node.children, lineBreak) + mark;
      }
    }
  };
  return nodes.map(write).join("");
}

/** A displayed formula becomes a block of its own, between the parts of its paragraph. */
function writeParagraph(children: readonly InlineNode[]): string {
  const parts: string[] = [];
  let line: InlineNode[] = [];
  const endLine = (): void => {
    const text = writeInlines(line, "  \n").trim();
    if (text) parts.push(getDirectionMark(getProse({ type: "paragraph", children: line }), text) + text);
    line = [];
  };
  for (const node of children) {
    if (node.type !== "math" || !node.isDisplay) line.push(node);
    else {
      endLine();
      parts.push(markdownCodeBlock(node.tex, "math"));
    }
  }
  endLine();
  return parts.join("\n\n");
}

/** A cell escapes its bars, and viewers differ on whether `\\|` then ends it. `\Vert` is the same sign. */
function spellOutDoubleBars(node: InlineNode): InlineNode {
  if ("children" in node) return { ...node, children: node.children.map(spellOutDoubleBars) };
  return node.type === "math" ? { ...node, tex: node.tex.replaceAll("\\|", "\\Vert ") } : node;
}

function writeBlock(block: BlockNode): string {
  const writeAll = (blocks: readonly BlockNode[]): string => blocks.map(writeBlock).join("\n\n");
  switch (block.type) {
    case "paragraph":
      return writeParagraph(block.children);
    case "note":
      return writeParagraph([{ type: "text", text: `[^${block.label}]: ` }, ...block.children]);
    case "heading":
      return `${"#".repeat(block.depth)} ${writeInlines(block.children, " ")}`;
    case "code":
      return (
        (block.label ? `${markdownCodeSpan(block.label)}\n\n` : "") + markdownCodeBlock(block.text, block.language)
      );
    case "quote":
      return quoteLines(writeAll(block.blocks));
    case "list": {
      const items = block.items.map(({ marker, blocks }) => {
        const text = writeAll(blocks);
        const [bullet, number] = isRenumbered(block) ? ["-", marker.replace(/\D/, "\\$&")] : [marker, ""];
        const gap = !number ? "" : blocks[0]?.type === "paragraph" && !text.startsWith("```") ? " " : "\n\n";
        return `${bullet} ${(number + gap + text).replace(/\n(?=.)/g, `\n${" ".repeat(bullet.length + 1)}`)}`;
      });
      return items.join(block.isLoose ? "\n\n" : "\n");
    }
    case "table": {
      const rule = block.align.map(
        (side) => ({ left: ":--", center: ":-:", right: "--:", none: "---" })[side ?? "none"],
      );
      const [header = [], ...rows] = block.rows.map((row) =>
        row.map((cell) => writeInlines(cell.map(spellOutDoubleBars), " ↵ ").replaceAll("|", "\\|")),
      );
      return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
    }
    case "rule":
      return "---";
  }
}
