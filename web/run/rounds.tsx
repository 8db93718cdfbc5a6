import type { ReactNode } from "react";
import { groupByAnswer } from "../../src/rules/equivalence.js";
import { inLabelOrder } from "../../src/rules/labels.js";
import type { Round } from "../../src/schema/result.js";
import { Markdown } from "../text/markdown.js";
import { Marked } from "../text/marked.js";
import { Scroller, Section, State } from "../ui/parts.js";
import { hueOf, Who } from "./seats.js";

interface Stance {
  label: string;
  column: number;
  summary: string;
}

function stancesIn({ sides, positions }: Round, column: number): Stance[] {
  return inLabelOrder(positions).flatMap(({ label, short_answer }) => {
    const summary = sides?.find(({ labels }) => labels.includes(label))?.summary ?? short_answer;
    return summary ? { label, column, summary } : [];
  });
}

const [COLUMN, ROW, GAP, SEAL, HEAD] = [280, 28, 14, 11, 34];

/** A column for each round, in which the members stand in camps. Each one's line shows where it went next. */
function Movement({ rounds }: { rounds: readonly Round[] }): ReactNode {
  const stances = rounds.flatMap(stancesIn);
  if (stances.length === 0) return null;
  // One order of camps for every round, so that a line crosses only when its member has moved.
  const conclusions = groupByAnswer(stances, ({ summary }) => summary);
  const camps = rounds.flatMap((_, column) => {
    let top = 0;
    return conclusions.flatMap((all) => {
      const held = all.filter((stance) => stance.column === column);
      if (held.length === 0) return [];
      const camp = { column, held, top, height: HEAD + held.length * ROW + 6 };
      top += camp.height + GAP;
      return camp;
    });
  });
  const points = camps.flatMap(({ held, top, column }) =>
    held.map(({ label }, place) => ({ label, column, x: column * COLUMN + 26, y: top + HEAD + (place + 0.5) * ROW })),
  );
  const [width, height] = [rounds.length * COLUMN - 80, Math.max(...camps.map(({ top, height }) => top + height))];
  return (
    <div className="movement" style={{ width, height }}>
      {camps.map(({ held, column, top, height }) => (
        <p
          key={`${column} ${top}`}
          title={held[0]?.summary}
          style={{ left: column * COLUMN, top, height, width: COLUMN - 80 }}
        >
          <span className="unseen">
            Round {rounds[column]?.round}, {held.map(({ label }) => label).join(", ")}:{" "}
          </span>
          {held[0]?.summary}
        </p>
      ))}
      <svg width={width} height={height} aria-hidden="true">
        {points.map(({ label, column, x, y }) => {
          const next = points.find((point) => point.label === label && point.column === column + 1);
          const turn = x + COLUMN - 110;
          return (
            <g key={`${column} ${label}`} style={hueOf(label)}>
              {next && (
                <path d={`M${x} ${y}H${turn}C${turn + 50} ${y} ${turn + 40} ${next.y} ${next.x - SEAL} ${next.y}`} />
              )}
              <circle cx={x} cy={y} r={SEAL} />
              <text x={x} y={y}>
                {label.at(-1)}
              </text>
            </g>
          );
        })}
      </svg>
    </div>
  );
}

const OUTCOMES: Partial<Record<Round["outcome"], string>> = { continue: "went on", cap: "the last allowed" };

function Step({
  round: { round, role, positions, consensus, outcome, reasons },
  noun,
}: {
  round: Round;
  noun: string;
}): ReactNode {
  return (
    <div className="margined">
      <header>
        <h3>
          {noun} {round}
          {noun === "Step" && `: ${role}`}
        </h3>
        <p className="facts">
          <State is={outcome}>{OUTCOMES[outcome]}</State>
          {consensus !== null && <span>{Math.round(consensus * 100)}% agree</span>}
        </p>
      </header>
      <div className="positions">
        {reasons.length > 0 && <p className="hint">{reasons.join("; ")}</p>}
        {inLabelOrder(positions).map(({ label, text, short_answer, changed_because }) => (
          <div key={label}>
            <Who label={label} />
            <details>
              <summary>{short_answer ?? `${text.slice(0, 140)}${text.length > 140 ? "…" : ""}`}</summary>
              <Markdown text={text} />
            </details>
            {changed_because && (
              <p className="hint">
                Changed because: <Marked text={changed_because} />
              </p>
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

export function Rounds({ rounds }: { rounds: readonly Round[] }): ReactNode {
  const role = rounds[0]?.role;
  if (!role) return null;
  const noun = role === "debate" || role === "vote" ? "Round" : "Step";
  const title = { debate: "The debate", vote: "The vote" }[role as string] ?? "The steps";
  return (
    <Section title={title} hint={role === "debate" && "Who held what, round by round."}>
      {role === "debate" && (
        <Scroller className="chart">
          <p className="columns-head" aria-hidden="true">
            {rounds.map(({ round }) => (
              <span key={round} style={{ width: round < rounds.length ? COLUMN : undefined }}>
                Round {round}
              </span>
            ))}
          </p>
          <Movement rounds={rounds} />
        </Scroller>
      )}
      {rounds.map((round) => (
        <Step key={`${round.round} ${round.outcome}`} round={round} noun={noun} />
      ))}
    </Section>
  );
}
