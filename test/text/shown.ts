/** What a reader is shown of a text, on each surface, and whether that has lost any of it. */
import { Marked } from "marked";
import { renderMarkdown } from "../../src/cli/terminal/markdown.js";
import { toPortableMarkdown } from "../../src/core/markdown/portable.js";

export const inTerminal = (text: string): string => renderMarkdown(text, (_, plain) => plain, 100);

/** The export, as a standard viewer with no mathematics shows it. */
export function inViewer(text: string): string {
  const entities = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" };
  const numberItems = (token) => {
    if (token.ordered)
      for (const [at, item] of token.items.entries())
        item.tokens.unshift({ type: "text", text: `${token.start + at}${/[.)]/.exec(item.raw)}` });
  };
  return new Marked({ walkTokens: numberItems })
    .parse(toPortableMarkdown(text), { async: false })
    .replace(/<a href="([^"]*)"[^>]*>(.*?)<\/a>/gs, "$2 ($1)")
    .replace(/<[^>]*>/g, "")
    .replaceAll("\\Vert ", "\\|")
    .replace(/&(amp|lt|gt|quot|#39);/g, (_, name) => entities[name]);
}

const squeeze = (text: string): string => text.replace(/[\s\u200e\u200f│]+/g, "");

/** The first of `pieces` that is not shown whole, in order. Spacing does not count. */
export function findLostPiece(pieces: readonly string[], shown: string): string | undefined {
  const text = squeeze(shown);
  let at = 0;
  return pieces.map(squeeze).find((piece) => {
    const found = text.indexOf(piece, at);
    at = found + piece.length;
    return found < 0;
  });
}

/** A reading of Markdown that shares nothing with the product's. It leaves out whatever may be markup. */
export function listCharacters(source: string): string[] {
  const literal =
    /^ *```.*\n([\s\S]*?)(?:^ *```|$(?![\s\S]))|`([^`\n]+)`|\\\(([\s\S]*?)\\\)|\\\[([\s\S]*?)\\\]|\$\$([\s\S]*?)\$\$|\$([^$\n]*[\\^_][^$\n]*)\$/gm;
  const inProse = (text: string) =>
    text
      .replace(/^ *(?:#{1,6} |[-*>] |[-*_=|: ]{3,}$)|^ *\|.*/gm, (line) =>
        /\w/.test(line) ? line.replaceAll("|", "") : "",
      )
      .replace(/\*\*|(?<![\w)] ?)\*(?=\S)|(?<=\S)\*(?![\w(])|\\(?=[$*_#])|\$(?!\d)|\$(?=[^$\n]*\$)/g, "");
  let [kept, done] = ["", 0];
  for (const found of source.matchAll(literal)) {
    kept += inProse(source.slice(done, found.index)) + found.slice(1).join("");
    done = found.index + found[0].length;
  }
  return [...squeeze(kept + inProse(source.slice(done)))];
}
