import type { ReactNode } from "react";
import { countRunVotes } from "../../src/core/report/agreement.js";
import { pluralize } from "../../src/core/report/text.js";
import { keepStart } from "../../src/core/rules/cut-text.js";
import { sortByLabel } from "../../src/core/rules/labels.js";
import type { Result, Round } from "../../src/core/schema/result.js";
import { InlineMarkdown, Markdown } from "../text/markdown.js";
import { Section, SectionWithSideHeading, StatusBadge } from "../ui/parts.js";
import { PositionChart } from "./position-chart.js";
import { MemberLink } from "./seats.js";

const ROUND_OUTCOME_LABELS: Partial<Record<Round["outcome"], string>> = {
  continue: "continued",
  cap: "round limit reached",
  unchecked: "not checked",
};

/** The steps that write no draft of their own. */
const STEPS_WITHOUT_DRAFT: Partial<Record<Round["role"], string>> = {
  critique: "The critics read the draft.",
  final: "The chairman wrote the final version.",
};

function firstWords(text: string): string {
  const words = keepStart(text, 140).replace(/^#+ |^\*\*(.+?)\*\*/gm, "$1");
  return text.length > 140 ? `${words}…` : words;
}

function SequentialStepCard({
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
          <StatusBadge status={outcome}>{ROUND_OUTCOME_LABELS[outcome]}</StatusBadge>
          {consensus !== null && <span>{Math.round(consensus * 100)}% agree</span>}
        </p>
      </header>
      <div className="positions">
        {STEPS_WITHOUT_DRAFT[role] && <p>{STEPS_WITHOUT_DRAFT[role]}</p>}
        {reasons.length > 0 && <p className="hint">{reasons.join("; ")}</p>}
        {sortByLabel(positions).map(({ label, text, short_answer, changed_because }) => (
          <div key={label}>
            <MemberLink label={label} />
            <details>
              <summary>{short_answer ?? firstWords(text)}</summary>
              <Markdown text={text} />
            </details>
            {changed_because && (
              <p className="hint">
                Changed because: <InlineMarkdown text={changed_because} />
              </p>
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

function VoteCount({ result }: { result: Result }): ReactNode {
  const groups = countRunVotes(result);
  return (
    <SectionWithSideHeading
      title="The count"
      hint={result.calibration ? "Each vote has its member's weight." : "One vote for each member that was asked."}
    >
      <ul className="sides dispute">
        {groups.map(({ answer, voters, weight }) => (
          <li key={answer}>
            <p>
              <InlineMarkdown text={answer} />
            </p>
            <span className="hint">
              {pluralize(voters.length, "vote")}
              {result.calibration && `, of weight ${weight.toFixed(2)}`}
            </span>
            {voters.map((label) => (
              <MemberLink key={label} label={label} />
            ))}
          </li>
        ))}
      </ul>
    </SectionWithSideHeading>
  );
}

export function RoundsSection({ result }: { result: Result }): ReactNode {
  const { rounds } = result;
  const role = rounds[0]?.role;
  if (!role) return null;
  const noun = role === "debate" || role === "vote" ? "Round" : "Step";
  const title = { debate: "The debate", vote: "The vote" }[role as string] ?? "The steps";
  return (
    <Section part="rounds" title={title} hint={role === "debate" && "Each member's position, round by round."}>
      {role === "vote" && <VoteCount result={result} />}
      {role === "debate" && <PositionChart rounds={rounds} />}
      {rounds.map((round) => (
        <SequentialStepCard key={`${round.round} ${round.outcome}`} round={round} noun={noun} />
      ))}
    </Section>
  );
}
