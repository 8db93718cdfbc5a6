/** The words inside a block. No string is ever set as HTML, so markup stays text. */
import { createContext, createElement, Fragment, type ReactNode, useContext } from "react";
import type { InlineNode } from "../../src/core/markdown/nodes.js";
import { Quotation } from "../run/quotations.js";
import { AnnotatedText } from "./marked.js";
import { Formula } from "./math.js";

/** Begins the ids of one text's notes, since two answers on a page may use the same label. */
export const NotePrefixContext = createContext("");

/** A node's index is its identity, since streamed text only grows at the end. */
export const toFragment = (nodes: ReactNode[]): ReactNode => createElement(Fragment, null, ...nodes);

function FootnoteLink({ label }: { label: string }): ReactNode {
  const id = useContext(NotePrefixContext) + label;
  return (
    <sup>
      <a href={`#${id}`} aria-label={`Note ${label}`}>
        {label}
      </a>
    </sup>
  );
}

export function renderInlines(nodes: readonly InlineNode[], isInLink = false): ReactNode {
  const isDisplayed = (node?: InlineNode): boolean => node?.type === "math" && node.isDisplay;
  // A displayed formula has lines of its own already.
  const isNeedless = (node: InlineNode, at: number): boolean =>
    node.type === "break" && (isDisplayed(nodes[at - 1]) || isDisplayed(nodes[at + 1]));
  return toFragment(nodes.map((node, at) => !isNeedless(node, at) && renderInline(node, isInLink)));
}

function renderInline(node: InlineNode, isInLink: boolean): ReactNode {
  switch (node.type) {
    case "text":
      return <AnnotatedText text={node.text} cites={!isInLink} />;
    case "code":
      return (
        <code>
          <AnnotatedText text={node.text} cites={false} />
        </code>
      );
    case "citation":
      return isInLink ? node.text : <Quotation text={node.text} />;
    case "math":
      return <Formula {...node} />;
    case "footnote":
      return <FootnoteLink label={node.label} />;
    case "break":
      return <br />;
    case "link":
      return (
        <AnnotatedText link={node.href}>
          <a href={node.href} title={node.href} target="_blank" rel="noreferrer">
            {renderInlines(node.children, true)}
          </a>
        </AnnotatedText>
      );
    default:
      return createElement(node.type, null, renderInlines(node.children, isInLink));
  }
}
