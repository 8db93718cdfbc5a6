import { fileTypeFromBuffer } from "file-type";
import mammoth from "mammoth";
import TurndownService from "turndown";
import { CouncilError } from "../../core/schema/errors.js";
import { type DocumentSource, type TextDocument, unsupportedKindError } from "./document.js";
import { checkWordExpansion } from "./unpacked-size.js";

export async function parseWord({ name, bytes }: DocumentSource): Promise<TextDocument> {
  checkWordExpansion(name, bytes);
  let pictures = 0;
  const convertImage = mammoth.images.imgElement(async () => {
    pictures++;
    return { src: "" };
  });
  const { value: html } = await mammoth
    .convertToHtml({ buffer: Buffer.from(bytes) }, { convertImage, styleMap: ["comment-reference => sup"] })
    .catch(async (error) => {
      const { ext = "docx" } = (await fileTypeFromBuffer(bytes).catch(() => undefined)) ?? {};
      const isWord = ext.startsWith("do") || Buffer.from(bytes).includes("word/");
      throw isWord ? error : unsupportedKindError(name, ext);
    });
  const text = createConverter().turndown(html);
  if (!text.replaceAll(PICTURE_PLACEHOLDER, "").trim())
    throw new CouncilError("invalid_request", `${name} is a Word file with no text. Attach its pictures as images.`);
  const notice =
    pictures > 0 ? `The pictures in ${name} were left out. Attach them as images if they matter.` : undefined;
  return { kind: "word", text, notice };
}

const PICTURE_PLACEHOLDER = "[Picture]";

function createConverter(): TurndownService {
  const converter = new TurndownService({ headingStyle: "atx", bulletListMarker: "-" });
  // Models read the text and quote it, and backslashes would spoil both.
  converter.escape = (text) => text;
  return converter
    .addRule("picture", { filter: "img", replacement: () => PICTURE_PLACEHOLDER })
    .addRule("struck", { filter: "s", replacement: (content) => `~~${content}~~` })
    .addRule("superscript", { filter: "sup", replacement: (content) => `^${content}` })
    .addRule("note", {
      filter: (node) => node.nodeName === "A" && Boolean(node.getAttribute("href")?.startsWith("#")),
      replacement: (content) => (content === "↑" ? "" : content),
    })
    .addRule("table", { filter: "table", replacement: (_, table) => writeTable(table as HTMLTableElement, converter) });
}

/** A merged cell's text is repeated in each place that it covers, so that every value stays in its column. */
function writeTable(table: HTMLTableElement, converter: TurndownService): string {
  const rows = Array.from(table.querySelectorAll("tr")).filter((row) => row.closest("table") === table);
  const grid: string[][] = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of Array.from(row.children)) {
      while (grid[top]?.[left] !== undefined) left++;
      const text = converter
        .turndown(cell.innerHTML)
        .replace(/(?<!\s)\s*\n\s*/g, " ")
        .replaceAll("|", "\\|");
      const countSpan = (name: string): number => Number(cell.getAttribute(name) ?? 1);
      for (const line of grid.slice(top, top + countSpan("rowspan")))
        for (let across = 0; across < countSpan("colspan"); across++) line[left + across] = text;
    }
  }
  const [header = [], ...body] = grid;
  return `\n\n${[header, header.map(() => "---"), ...body].map((line) => `| ${line.join(" | ")} |`).join("\n")}\n\n`;
}
