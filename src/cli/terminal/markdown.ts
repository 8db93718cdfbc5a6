import stringWidth from "string-width";
import { getDirectionMark } from "../../core/markdown/direction.js";
import { type BlockNode, getProse, type InlineNode } from "../../core/markdown/nodes.js";
import { parseMarkdown } from "../../core/markdown/parse.js";
import { stripControlCharacters } from "./printable.js";
import { type Colorize, formatColumns } from "./style.js";

const MAX_MEASURED_LENGTH = 1000;

/** Breaks a line at its spaces. It measures each word once, since wrap-ansi takes quadratic time on a runaway reply. */
function wrapLine(line: string, width: number): string[] {
  const rows: string[] = [];
  let used = Infinity;
  for (const [, gap = "", word = ""] of line.trim().matchAll(/( *)([^ ]+)/g)) {
    const size = word.length > MAX_MEASURED_LENGTH ? Infinity : stringWidth(word);
    const fits = used + gap.length + size <= width;
    rows.push(fits ? rows.pop() + gap + word : word);
    used = fits ? used + gap.length + size : size;
  }
  return rows.length > 0 ? rows : [""];
}

/** Markdown for a terminal. Code is neither wrapped nor indented, so that it can be copied. Mathematics stays as written. */
export function renderMarkdown(markdown: string, colorize: Colorize, width: number): string {
  const inline = (nodes: readonly InlineNode[]): string => nodes.map(span).join("");
  const span = (node: InlineNode): string => {
    switch (node.type) {
      case "strong":
      case "em":
        return colorize(node.type === "em" ? "italic" : "bold", inline(node.children));
      // Many terminals cannot strike text out, and it must not read as if it stood.
      case "del":
        return `~~${inline(node.children)}~~`;
      case "code":
        return colorize("cyan", node.text);
      case "math":
        return colorize("magenta", node.raw);
      case "link": {
        const [text, href] = [inline(node.children), colorize("underline", node.href)];
        return text === node.href ? href : `${text} (${href})`;
      }
      case "footnote":
        return `[^${node.label}]`;
      case "break":
        return "\n";
      default:
        return node.text;
    }
  };
  const hangingIndent = (text: string, first: string, rest: string): string =>
    first + text.replaceAll("\n", `\n${rest}`);
  const block = (node: BlockNode, availableWidth: number): string => {
    switch (node.type) {
      case "heading":
        return colorize("bold", inline(node.children));
      case "paragraph":
      case "note": {
        const text = (node.type === "note" ? `[^${node.label}]: ` : "") + inline(node.children);
        const prose = getProse(node);
        const lines = text.split("\n").flatMap((line) => wrapLine(line, Math.max(availableWidth, 20)));
        // A terminal takes each line's direction by itself. In text that is all ASCII there is nothing to say.
        return lines
          .map((line) => (/[\u0590-\u08ff]/.test(prose) ? getDirectionMark(prose, line) : "") + line)
          .join("\n");
      }
      case "code":
        return (node.label ? `${colorize("dim", node.label)}\n` : "") + colorize("cyan", node.text);
      case "quote":
        return hangingIndent(blocks(node.blocks, availableWidth - 2), "│ ", "│ ");
      case "list":
        return node.items
          .map(({ marker, blocks: inner }) => {
            const text = blocks(inner, availableWidth - marker.length - 1, "\n");
            return hangingIndent(text, `${marker === "*" ? "•" : marker} `, " ".repeat(marker.length + 1));
          })
          .join(node.isLoose ? "\n\n" : "\n");
      case "table": {
        const cell = (nodes: InlineNode[]): string => inline(nodes).replaceAll("\n", " ↵ ");
        return formatColumns(
          node.rows.map((row, at) => row.map((nodes) => (at === 0 ? colorize("bold", cell(nodes)) : cell(nodes)))),
        );
      }
      case "rule":
        return colorize("dim", "─".repeat(Math.max(availableWidth, 3)));
    }
  };
  const blocks = (nodes: readonly BlockNode[], availableWidth: number, gap = "\n\n"): string =>
    nodes
      .map((node) => block(node, availableWidth))
      .filter(Boolean)
      .join(gap);

  const text = stripControlCharacters(markdown);
  const parsed = parseMarkdown(text);
  return parsed ? blocks(parsed, width) : text;
}
