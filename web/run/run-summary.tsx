/** The run at a glance: the members, their ranks, the chairman, and the time and cost. */
import type { ReactNode } from "react";
import { formatDuration } from "../../src/core/report/text.js";
import { sortByLabel } from "../../src/core/rules/labels.js";
import type { Result } from "../../src/core/schema/result.js";
import { formatAmount, formatInteger } from "../lib/format.js";
import type { RunState } from "../lib/run-state.js";
import { Bar, KeyFigures, ModelName, StatusBadge, useTurnLabel } from "../ui/parts.js";
import { collectTallies } from "./ballots.js";
import { hueForLabel, MemberLink } from "./seats.js";

const [WIDTH, FLOOR, RADIUS] = [280, 128, 104];

/** The members around the chairman. A heavier line is a better score, and a broken one is no answer. */
function SeatDiagram({ result, scores }: { result: Result; scores: Map<string, number> }): ReactNode {
  const members = sortByLabel(result.members);
  const size = Math.min(17, 135 / members.length);
  return (
    <svg className="seat-diagram" viewBox={`0 0 ${WIDTH} 150`} aria-hidden="true">
      <path className="arc" d={`M${WIDTH / 2 - RADIUS} ${FLOOR}a${RADIUS} ${RADIUS} 0 0 1 ${2 * RADIUS} 0`} />
      {members.map(({ label, status }, index) => {
        const angle = (Math.PI * (index + 0.5)) / members.length;
        const [x, y] = [WIDTH / 2 - RADIUS * Math.cos(angle), FLOOR - RADIUS * Math.sin(angle)];
        return (
          <g key={label} style={hueForLabel(label)} data-absent={status !== "ok" || undefined}>
            <line x1={x} y1={y} x2={WIDTH / 2} y2={FLOOR} strokeWidth={1.25 + 6 * (scores.get(label) ?? 0)} />
            <circle cx={x} cy={y} r={size} />
            <text x={x} y={y} fontSize={size * 0.9}>
              {label.at(-1)}
            </text>
          </g>
        );
      })}
      <circle
        className="chair"
        cx={WIDTH / 2}
        cy={FLOOR}
        r="15"
        data-absent={!result.chairman_model_used || undefined}
      />
    </svg>
  );
}

export function RunSummary({ runState, length }: { runState: RunState; length: number }): ReactNode {
  const { result } = runState;
  // Standings compare members only within one tally, and a gate has one for each part.
  const standings = collectTallies(runState).length === 1 ? result.rankings : [];
  const scores = new Map(standings.map(({ label, borda_score }) => [label, borda_score]));
  const members = sortByLabel(result.members).sort((a, b) => (scores.get(b.label) ?? -1) - (scores.get(a.label) ?? -1));
  const { total } = result.usage;
  return (
    <section className="run-summary" aria-label={useTurnLabel("The council")}>
      <div>
        <SeatDiagram result={result} scores={scores} />
        {result.chairman_model_used && (
          <p className="chaired">
            {result.synthesis_source === "fallback" ? "Fallback chairman" : "Chairman"}
            <ModelName id={result.chairman_model_used} />
          </p>
        )}
      </div>
      <ul>
        {members.map(({ label, status, late }) => {
          const score = scores.get(label);
          return (
            <li key={label}>
              <MemberLink label={label} />
              {score === undefined ? (
                <StatusBadge status={late ? "late" : status} />
              ) : (
                <>
                  <span className="number" title="Its score in the review, from 0 to 1">
                    {score.toFixed(2)}
                  </span>
                  <Bar to={score} style={hueForLabel(label)} />
                </>
              )}
            </li>
          );
        })}
      </ul>
      <KeyFigures
        figures={{
          Time: formatDuration(length),
          Cost: formatAmount(total),
          Calls: total.calls,
          Tokens: formatInteger(total.prompt_tokens + total.completion_tokens),
        }}
      />
    </section>
  );
}
