/** Words for what a run read and cited, shared by the terminal, the exports and the servers. */
import { keepStart } from "../rules/cut-text.js";
import { describeToolCall } from "../rules/lookups.js";
import type { EventOfType } from "../schema/events.js";
import type { Notice } from "../schema/plan.js";
import type { Citation, Result } from "../schema/result.js";
import { formatDuration, pluralize } from "./text.js";

type Reading = Pick<Result, "sources" | "citations">;

export interface SourceListItem {
  /** Its id, its name and who read it. */
  heading: string;
  quotations: { text: string; verified: boolean; citation: Citation }[];
}

const MAX_SHOWN_QUOTE_LENGTH = 200;

/** Each source with the quotations that the answer takes from it, and any that failed in a member's answer. */
export function listSources({ sources = [], citations = [] }: Reading): SourceListItem[] {
  const shown = citations.filter(({ in_answer, verified }) => in_answer || !verified);
  const quotationsFrom = (source: string): SourceListItem["quotations"] =>
    shown.filter((citation) => citation.source === source).map(describeQuotation);
  const unread = new Set(shown.map(({ source }) => source).filter((name) => !sources.some(({ id }) => id === name)));
  return [
    ...sources.map(({ id, uri, title, read_by }) => ({
      heading: `${id} ${uri}${title === uri ? "" : ` (${title})`}, read by ${read_by.join(", ")}`,
      quotations: quotationsFrom(id),
    })),
    ...[...unread].map((name) => ({ heading: `${name}, which nobody read`, quotations: quotationsFrom(name) })),
  ];
}

function describeQuotation(citation: Citation): SourceListItem["quotations"][number] {
  const { quote, verified, in_answer, cited_by } = citation;
  const words = keepStart(quote, MAX_SHOWN_QUOTE_LENGTH).replace(/\s+/g, " ");
  const mark = verified ? "Checked" : `Not in the source${in_answer ? "" : ` (cited by ${cited_by.join(", ")})`}`;
  return { citation, verified, text: `${mark}: “${words}${quote.length > MAX_SHOWN_QUOTE_LENGTH ? "…" : ""}”` };
}

export function describeFailedCitations({ citations = [] }: Reading): Notice[] {
  const failed = citations.filter(({ verified }) => !verified);
  if (failed.length === 0) return [];
  const inAnswer = failed.filter(({ in_answer }) => in_answer).length;
  const text = `${pluralize(failed.length, "quotation")} could not be found in the source that was cited. The final answer holds ${inAnswer || "none"} of them.`;
  return [{ flag: "unverified_citations", text }];
}

/** A line of progress. */
export function describeToolEvent(event: EventOfType<"tool.started" | "tool.finished">): string {
  const call = `${event.purpose} ${event.seat}: ${describeToolCall(event.tool, event.input)}`;
  if (event.type === "tool.started") return call;
  return `${call}: ${event.result.ok ? "ok" : "failed"}, ${formatDuration(event.latency_ms)}`;
}
