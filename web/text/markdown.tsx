/** A model's Markdown as elements, from the parser that the terminal and the exports use too. */
import { createElement, memo, type ReactNode, useId } from "react";
import { detectDirection } from "../../src/core/markdown/direction.js";
import { type BlockNode, getProse, type InlineNode } from "../../src/core/markdown/nodes.js";
import { parseMarkdown } from "../../src/core/markdown/parse.js";
import { locateCitations } from "../../src/core/rules/citations.js";
import { useQuotations } from "../run/quotations.js";
import { ScrollArea } from "../ui/parts.js";
import { CodeBlock } from "./code.js";
import { NotePrefixContext, renderInlines, toFragment } from "./inline.js";

function renderBlocks(blocks: readonly BlockNode[], notePrefix: string): ReactNode {
  return toFragment(blocks.map((block) => renderBlock(block, notePrefix)));
}

function renderBlock(block: BlockNode, notePrefix: string): ReactNode {
  const dir = detectDirection(getProse(block));
  switch (block.type) {
    case "paragraph":
      return <p dir={dir}>{renderInlines(block.children)}</p>;
    case "heading":
      // A model's outline stays below the page's own.
      return (
        <h3 dir={dir} data-depth={block.depth}>
          {renderInlines(block.children)}
        </h3>
      );
    case "note":
      return (
        <p dir={dir} id={notePrefix + block.label} className="footnote">
          <sup>{block.label}</sup> {renderInlines(block.children)}
        </p>
      );
    case "code":
      return (
        <>
          {block.label && <p className="hint">{block.label}</p>}
          <CodeBlock text={block.text} language={block.language} />
        </>
      );
    case "quote":
      return <blockquote dir={dir}>{renderBlocks(block.blocks, notePrefix)}</blockquote>;
    case "list": {
      // A number is shown as it was written, and so is a plus, which may be a sign.
      const items = block.items.map(({ marker, blocks }) =>
        createElement(
          "li",
          { value: /\d+/.exec(marker)?.[0], "data-marker": /[)+]/.test(marker) ? marker : undefined },
          renderBlocks(blocks, notePrefix),
        ),
      );
      return createElement(block.isOrdered ? "ol" : "ul", { dir }, ...items);
    }
    case "table": {
      const [header = [], ...rows] = block.rows;
      const renderRow = (cells: InlineNode[][], tag: "th" | "td"): ReactNode => {
        const renderCell = (children: InlineNode[], at: number): ReactNode => {
          const props = {
            "data-align": block.align[at],
            dir: detectDirection(getProse({ type: "paragraph", children })),
          };
          return createElement(children.length > 0 ? tag : "td", props, renderInlines(children));
        };
        return createElement("tr", null, ...cells.map(renderCell));
      };
      return (
        <ScrollArea>
          <table dir={dir}>
            <thead>{renderRow(header, "th")}</thead>
            <tbody>{toFragment(rows.map((cells) => renderRow(cells, "td")))}</tbody>
          </table>
        </ScrollArea>
      );
    }
    case "rule":
      return <hr />;
  }
}

/** Parsing can round a long number or drop a repeated key, and then the text is left as it was. */
function prettyPrintJson(json: string): string {
  try {
    const laidOut = JSON.stringify(JSON.parse(json), null, 2);
    return laidOut.replace(/\s/g, "") === json.replace(/\s/g, "") ? laidOut : json;
  } catch {
    return json;
  }
}

export const Markdown = memo(({ text, isStreaming = false }: { text: string; isStreaming?: boolean }): ReactNode => {
  const notePrefix = useId();
  const hasCitations = useQuotations().citations.length > 0;
  const isJson = /^\s*\{\s*"/.test(text) && (isStreaming || text.trimEnd().endsWith("}"));
  const blocks: BlockNode[] | null = isJson
    ? [{ type: "code", text: prettyPrintJson(text), language: "json" }]
    : parseMarkdown(text, hasCitations ? locateCitations : undefined);
  return (
    <div className="prose" data-streaming={isStreaming || undefined}>
      <NotePrefixContext value={notePrefix}>
        {blocks ? renderBlocks(blocks, notePrefix) : <p className="plain">{text}</p>}
      </NotePrefixContext>
    </div>
  );
});

/** A sentence or two inside one of the page's own paragraphs, such as a position or a critique. */
export const InlineMarkdown = memo(({ text }: { text: string }): ReactNode => {
  const [first, ...others] = parseMarkdown(text) ?? [];
  const isOneParagraph = first?.type === "paragraph" && others.length === 0;
  return (
    <span className="inline-prose" dir={detectDirection(isOneParagraph ? getProse(first) : text)}>
      {renderInlines(isOneParagraph ? first.children : [{ type: "text", text }])}
    </span>
  );
});
