import type { ReactNode } from "react";
import { eventsOfType } from "../../src/core/fold/result.js";
import { listSources } from "../../src/core/report/sources.js";
import { describeToolCall } from "../../src/core/rules/lookups.js";
import type { Result } from "../../src/core/schema/result.js";
import type { RunState } from "../lib/run-state.js";
import { Section, StatusBadge } from "../ui/parts.js";
import { QuotationLink } from "./quotations.js";

const READERS_PATTERN = /, (?:read by (?!.*, read by ).*|which nobody read)$/;

export function SourcesSection({ result }: { result: Result }): ReactNode {
  const sources = listSources(result);
  if (sources.length === 0) return null;
  return (
    <Section part="sources" title="Sources" hint="Each quotation was checked against its source, as it was read.">
      <ul className="sources">
        {sources.map(({ heading, quotations }) => (
          <li key={heading}>
            <p className="plain">
              <strong>{heading.replace(READERS_PATTERN, "")}</strong>
              <span className="hint">{READERS_PATTERN.exec(heading)}</span>
            </p>
            {quotations.map(({ text, citation }) => (
              <p key={citation.quote}>
                <QuotationLink citation={citation}>
                  <b>{citation.verified ? "✓" : "✗"}</b> {text}
                </QuotationLink>
              </p>
            ))}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** Each lookup appears when it starts. */
export function MemberLookups({ runState: { events, isLive }, seat }: { runState: RunState; seat: string }): ReactNode {
  const own = [...eventsOfType(events, "tool.started"), ...eventsOfType(events, "tool.finished")].filter(
    (event) => event.seat === seat && event.purpose === "answer",
  );
  const lookups = [...new Map(own.map((event) => [event.key, event])).values()].sort((a, b) => a.index - b.index);
  if (lookups.length === 0) return null;
  return (
    <ol className="lookups" aria-label="Lookups">
      {lookups.map((event) => (
        <li key={event.key}>
          <code>{describeToolCall(event.tool, event.input)}</code>
          <StatusBadge
            status={
              event.type === "tool.started" ? (isLive ? "running" : "stopped") : event.result.ok ? "done" : "failed"
            }
          />
        </li>
      ))}
    </ol>
  );
}
