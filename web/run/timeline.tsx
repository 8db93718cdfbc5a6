import type { ReactNode } from "react";
import { formatCost, formatDuration } from "../../src/core/report/text.js";
import { formatAmount, formatInteger } from "../lib/format.js";
import type { RunState } from "../lib/run-state.js";
import type { TimelineSpan } from "../lib/spans.js";
import { Bar, ModelName, ScrollArea, Section, StatusBadge } from "../ui/parts.js";
import { hueForLabel } from "./seats.js";

export function Timeline({
  runState,
  spans,
  length,
}: {
  runState: RunState;
  spans: TimelineSpan[];
  length: number;
}): ReactNode {
  if (spans.length === 0) return null;
  const { result, start } = runState;
  const { total, by_stage } = result.usage;
  const highestCost = Math.max(...spans.map(({ usage }) => usage?.known_cost_usd ?? 0));
  const labelOf = ({ seat, stage }: TimelineSpan): string | undefined =>
    stage === "synthesis" ? undefined : start.plan.members.find(({ name }) => name === seat)?.label;
  const byStage = Object.entries(by_stage).map(([stage, line]) => `${stage} ${formatCost(line)}`);
  return (
    <Section
      part="timeline"
      title="Time and money"
      hint={total.known_cost_usd > 0 ? byStage.join(" · ") : "Every call, in order of starting."}
    >
      <ScrollArea>
        <table className="table timeline">
          <thead>
            <tr>
              <th scope="col">Stage</th>
              <th scope="col">Seat</th>
              <th scope="col" className="axis">
                <span>0 s</span> <span>{formatDuration(length)}</span>
              </th>
              {["Time", "Tokens", "Cost"].map((name) => (
                <th scope="col" key={name} className="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {spans.map((span, index) => {
              const { id, stage, seat, from, to, end, usage } = span;
              const hue = hueForLabel(labelOf(span));
              const isSettled = usage && end !== "running";
              return (
                <tr key={id} data-end={end} data-again={spans[index - 1]?.stage === stage || undefined}>
                  <td className="stage">{stage}</td>
                  <th scope="row">
                    <ModelName id={seat} /> {end !== "ok" && <StatusBadge status={end} />}
                  </th>
                  <td className="when">
                    {usage && <Bar from={from / (length || 1)} to={to / (length || 1)} style={hue} />}
                  </td>
                  <td className="number">{usage ? formatDuration(to - from) : "–"}</td>
                  <td className="number">
                    {isSettled ? formatInteger(usage.prompt_tokens + usage.completion_tokens) : "–"}
                  </td>
                  <td className="number cost">
                    {isSettled ? formatAmount(usage) : "–"}
                    {isSettled && highestCost > 0 && (
                      <Bar from={1 - usage.known_cost_usd / highestCost} to={1} style={hue} />
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row" colSpan={3}>
                The whole run
              </th>
              <td className="number">{formatDuration(length)}</td>
              <td className="number">{formatInteger(total.prompt_tokens + total.completion_tokens)}</td>
              <td className="number">{formatAmount(total)}</td>
            </tr>
          </tfoot>
        </table>
      </ScrollArea>
    </Section>
  );
}
