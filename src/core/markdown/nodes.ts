/** A model's text as the page, the terminal and the exports all draw it. No node holds markup. */

export interface MathNode {
  type: "math";
  tex: string;
  isDisplay: boolean;
  /** With its delimiters. */
  raw: string;
}

export type InlineNode =
  | { type: "text" | "code" | "citation"; text: string }
  | { type: "strong" | "em" | "del"; children: InlineNode[] }
  /** It leads to the web or to mail. An image is a link too, so that it is never fetched. */
  | { type: "link"; href: string; children: InlineNode[]; isImage?: true }
  | { type: "footnote"; label: string }
  | { type: "break" }
  | MathNode;

interface ListItem {
  /** As it was written, such as `-` or `0.`, since a bullet may be a sign and a number may be a step's name. */
  marker: string;
  blocks: BlockNode[];
}

export type BlockNode =
  | { type: "paragraph"; children: InlineNode[] }
  | { type: "heading"; depth: number; children: InlineNode[] }
  | { type: "note"; label: string; children: InlineNode[] }
  /** `label` is the fence's own line, when that holds more than a language, such as a file's name. */
  | { type: "code"; text: string; language: string; label?: string }
  | { type: "quote"; blocks: BlockNode[] }
  | { type: "list"; isOrdered: boolean; isLoose: boolean; items: ListItem[] }
  /** The first row is the header. */
  | { type: "table"; align: ("left" | "center" | "right" | null)[]; rows: InlineNode[][][] }
  | { type: "rule" };

export function listInnerBlocks(block: BlockNode): BlockNode[] {
  return block.type === "list" ? block.items.flatMap(({ blocks }) => blocks) : "blocks" in block ? block.blocks : [];
}

/** Every inline node of a block, at any depth. */
export function listInlineNodes(block: BlockNode): InlineNode[] {
  const flatten = (node: InlineNode): InlineNode[] =>
    "children" in node ? [node, ...node.children.flatMap(flatten)] : [node];
  if ("children" in block) return block.children.flatMap(flatten);
  if (block.type === "table") return block.rows.flat(2).flatMap(flatten);
  return listInnerBlocks(block).flatMap(listInlineNodes);
}

/** A block's words, without its code and its mathematics. */
export function getProse(block: BlockNode): string {
  return listInlineNodes(block)
    .flatMap((node) => (node.type === "text" ? node.text : []))
    .join(" ");
}
