/** A citation in a model's text, marked by whether it held, and the passage that it opens. */
import { createContext, type ReactNode, useContext, useMemo } from "react";
import { eventsOfType } from "../../src/core/fold/result.js";
import { listPassages } from "../../src/core/fold/sources.js";
import { findNamedSources, locateCitations } from "../../src/core/rules/citations.js";
import { findQuotation } from "../../src/core/rules/quotes.js";
import type { Citation, Source } from "../../src/core/schema/result.js";
import type { RunState } from "../lib/run-state.js";
import { Dialog } from "../ui/dialog.js";
import { ScrollArea, StatusBadge } from "../ui/parts.js";

interface Quotations {
  citations: readonly Citation[];
  sources: readonly Source[];
  open(citation: Citation): void;
}

export const QuotationsContext = createContext<Quotations>({ citations: [], sources: [], open() {} });
export const useQuotations = (): Quotations => useContext(QuotationsContext);

/** It is a link, and not a button, since a button cannot run on from one line to the next. */
export function QuotationLink({ citation, children }: { citation: Citation; children: ReactNode }): ReactNode {
  const { open } = useQuotations();
  return (
    // biome-ignore lint/a11y/useValidAnchor: see above
    <a
      href="#quotation"
      className="quotation"
      data-tone={citation.verified ? "good" : "bad"}
      aria-haspopup="dialog"
      onClick={(event) => {
        event.preventDefault();
        open(citation);
      }}
    >
      {children}
    </a>
  );
}

/** One pair of brackets may hold several quotations, and the same words may be cited from two sources. */
export function Quotation({ text }: { text: string }): ReactNode {
  const { citations, sources } = useQuotations();
  const { quote = "", name = "" } = locateCitations(text)[0] ?? {};
  const uris = findNamedSources(name, sources);
  const ids = sources.flatMap(({ id, uri }) => (uris.includes(uri) ? id : []));
  const isNamed = ({ source }: Citation): boolean => source === name || ids.includes(source);
  const matches = [quote, ...quote.split(/["“”]/)].flatMap((words) => {
    const same = citations.filter((each) => each.quote === words);
    return same.some(isNamed) ? same.filter(isNamed) : same;
  });
  const citation = matches.find(({ verified }) => !verified) ?? matches[0];
  if (!citation) return text;
  return (
    <QuotationLink citation={citation}>
      {text}
      <b>{citation.verified ? "✓" : "✗ not in the source"}</b>
    </QuotationLink>
  );
}

export function QuotationDialog({
  runState,
  citation,
  onClose,
}: {
  runState: RunState;
  citation: Citation;
  onClose(): void;
}): ReactNode {
  const { start, events, result } = runState;
  const { quote, verified, cited_by, in_answer } = citation;
  const source = result.sources?.find(({ id }) => id === citation.source);
  const found = useMemo(() => {
    const passages = listPassages({ ...start, lookups: eventsOfType(events, "tool.finished") });
    return verified
      ? findQuotation(
          passages.filter(({ uri }) => uri === source?.uri),
          quote,
        )
      : null;
  }, [start, events, source, quote, verified]);
  const verdict = verified
    ? "These words are in the source, as it was read."
    : source
      ? "These words are not in the source, as it was read."
      : "Nobody read a source of this name.";
  return (
    <Dialog
      kind="sheet"
      title={(source?.uri ?? citation.source) + (found?.line ? `, line ${found.line}` : "")}
      onClose={onClose}
    >
      <div className="stack">
        <StatusBadge status="quotation" tone={verified ? "good" : "bad"}>
          {verdict}
        </StatusBadge>
        <ScrollArea className="code passage">
          <pre dir="auto">
            {found?.before}
            <mark>{found?.quotation ?? quote}</mark>
            {found?.after}
          </pre>
        </ScrollArea>
        <p className="hint">
          Cited by {[...cited_by, ...(in_answer ? ["the final answer"] : [])].join(", ")}.
          {source && ` Read by ${source.read_by.join(", ")}.`}
        </p>
        {/^https?:\/\//i.test(source?.uri ?? "") && (
          <a href={source?.uri} target="_blank" rel="noreferrer">
            Open the page as it is now
          </a>
        )}
      </div>
    </Dialog>
  );
}
