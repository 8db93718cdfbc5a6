/** The one parser of what a model wrote, for the page, the terminal and the exports. */
import type { MarkedToken, Token, Tokens } from "marked";
import { tokenize } from "./lexer.js";
import { type MaskedText, maskLiterals, type TextRange } from "./literals.js";
import type { BlockNode, InlineNode } from "./nodes.js";

/** Past this a text is shown as it was written, since parsing hostile Markdown can take quadratic time. */
const MAX_PARSED_LENGTH = 100_000;
const SAFE_LINK_PATTERN = /^(https?:\/\/|mailto:)/i;
/** Before any other character a backslash is kept, since it is more often LaTeX, a path or a pattern than an escape. */
const ESCAPABLE_CHARACTERS = "*_`$#~<>";

const NAMED_ENTITIES = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: "\u00a0",
    ndash: "–",
    mdash: "—",
    times: "×",
    rarr: "→",
    copy: "©",
  }),
);

function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d{1,5}|x[\da-f]{1,5})|([a-z]{2,5}));/gi, (entity, code?: string, name = "") => {
    const decoded = code ? String.fromCodePoint(Number(`0${code}`)) : NAMED_ENTITIES.get(name);
    return decoded && !/\p{C}/u.test(decoded) ? decoded : entity;
  });
}

export type ParsedBlock = BlockNode & {
  /** As it was written. */
  raw: string;
};

interface ParseContext extends MaskedText {
  noteLabels: ReadonlySet<string>;
  isInTable?: boolean;
  isInLink?: boolean;
}

/** Null for a text that is too long, or nested past the stack, which is then shown as it is. */
export function parseMarkdown(source: string, findCitations?: (text: string) => TextRange[]): ParsedBlock[] | null {
  if (source.length > MAX_PARSED_LENGTH) return null;
  const text = source.replace(/\r\n?/g, "\n");
  try {
    const masked = maskLiterals(text, findCitations?.(text));
    const noteLabels = new Set(masked.text.match(/(?<=^\[\^)[\w-]{1,30}(?=\]:)/gm));
    return tokenize(masked.text).flatMap((token) =>
      toBlocks([token], { ...masked, noteLabels }).map((block) => ({ ...block, raw: masked.restore(token.raw) })),
    );
  } catch (error) {
    if (error instanceof RangeError || (error as Error).name === "InternalError") return null;
    throw error;
  }
}

function toBlocks(tokens: readonly Token[], context: ParseContext): BlockNode[] {
  return tokens.flatMap((token) => toBlock(token as MarkedToken, context) ?? []);
}

function toBlock(token: MarkedToken, context: ParseContext): BlockNode | null {
  switch (token.type) {
    case "space":
    case "checkbox":
      return null;
    case "hr":
      return { type: "rule" };
    case "heading":
      return { type: "heading", depth: token.depth, children: toInlines(token.tokens, context) };
    case "code": {
      const label = context.restore(token.lang ?? "");
      const [language = ""] = /^[\w+#.-]*/.exec(label) ?? [];
      return { type: "code", language, text: context.restore(token.text), ...(label !== language && { label }) };
    }
    case "blockquote":
      return { type: "quote", blocks: toBlocks(token.tokens, context) };
    case "list": {
      const items = token.items.map((item) => ({ marker: readMarker(item), blocks: toItemBlocks(item, context) }));
      return { type: "list", isOrdered: token.ordered, isLoose: token.loose, items };
    }
    case "table": {
      const toRow = (cells: Tokens.TableCell[]): InlineNode[][] =>
        cells.map(({ tokens }) => toInlines(tokens, { ...context, isInTable: true }));
      return { type: "table", align: token.align, rows: [token.header, ...token.rows].map(toRow) };
    }
    default: {
      const { label, tokens = [token] } = token as Tokens.Generic;
      const children = toInlines(tokens, context);
      return label ? { type: "note", label, children } : { type: "paragraph", children };
    }
  }
}

const readMarker = ({ raw }: Tokens.ListItem): string => /[-*+]|\d+[.)]/.exec(raw)?.[0] ?? "-";

function toItemBlocks({ tokens, task, checked }: Tokens.ListItem, context: ParseContext): BlockNode[] {
  const blocks = toBlocks(tokens, context);
  const [first] = blocks;
  if (!task) return blocks;
  const box = { type: "text", text: checked ? "☑ " : "☐ " } as const;
  if (first?.type !== "paragraph") return [{ type: "paragraph", children: [box] }, ...blocks];
  return blocks.with(0, { ...first, children: [box, ...first.children] });
}

function toInlines(tokens: readonly Token[], context: ParseContext): InlineNode[] {
  const nodes: InlineNode[] = [];
  for (const node of tokens.flatMap((token) => toInline(token as MarkedToken, context))) {
    const last = nodes.at(-1);
    if (node.type === "text" && last?.type === "text")
      nodes[nodes.length - 1] = { ...last, text: last.text + node.text };
    else nodes.push(node);
  }
  return nodes.flatMap((node) => (node.type === "text" ? splitText(node.text, context) : node));
}

/** A table's cell can have a line break only as `<br>`. Brackets are a footnote only if the note is there. */
function splitText(text: string, { noteLabels, isInTable, isInLink }: ParseContext): InlineNode[] {
  const pattern = isInTable ? /(\[\^[\w-]{1,30}\]|\n|<br ?\/?>)/i : /(\[\^[\w-]{1,30}\]|\n)/;
  return text.split(pattern).flatMap((part, index): InlineNode[] => {
    if (index % 2 === 1 && !part.startsWith("[")) return [{ type: "break" }];
    const label = part.slice(2, -1);
    if (index % 2 === 1 && noteLabels.has(label) && !isInLink) return [{ type: "footnote", label }];
    return part ? [{ type: "text", text: part }] : [];
  });
}

function toInline(token: MarkedToken, context: ParseContext): InlineNode[] {
  const asText = (text: string): InlineNode[] => [{ type: "text", text: context.restore(text) }];
  switch (token.type) {
    case "strong":
    case "em":
    case "del":
      return [{ type: token.type, children: toInlines(token.tokens, context) }];
    case "codespan":
      return [{ type: "code", text: context.restore(token.text) }];
    case "br":
      return asText(token.raw.startsWith("\\") ? "\\\n" : "\n");
    case "escape":
      return asText(ESCAPABLE_CHARACTERS.includes(token.text) ? token.text : token.raw);
    case "checkbox":
      return [];
    case "link":
    case "image":
      return SAFE_LINK_PATTERN.test(token.href) && !context.isInLink
        ? toLink(token, context)
        : context.expand(token.raw, String);
    default:
      return context
        .expand(token.raw, decodeEntities)
        .map((node) =>
          node.type === "code" && context.isInTable ? { ...node, text: node.text.replaceAll("\\|", "|") } : node,
        );
  }
}

function toLink(token: Tokens.Link | Tokens.Image, context: ParseContext): InlineNode[] {
  const href = decodeEntities(context.restore(token.href));
  const title = token.title ? context.expand(` (${token.title})`, decodeEntities) : [];
  if (token.type === "image")
    return [
      { type: "link", href, isImage: true, children: context.expand(`Image: ${token.text}`, decodeEntities) },
      ...title,
    ];
  const children = toInlines(token.tokens, { ...context, isInLink: true });
  return [{ type: "link", href, children: children.length > 0 ? children : [{ type: "text", text: href }] }, ...title];
}
