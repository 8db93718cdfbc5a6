import { type ReactNode, useContext } from "react";
import type { CallView } from "../../src/core/fold/calls.js";
import { answerAsMarkdown } from "../../src/core/report/answer.js";
import { describeAnswerSource } from "../../src/core/report/text.js";
import type { Result, RunStatus } from "../../src/core/schema/result.js";
import { InlineMarkdown, Markdown } from "../text/markdown.js";
import { UnsupportedClaimsContext } from "../text/marked.js";
import { NoticeList, RewordContext, StatusBadge, type Tone, useTurnLabel } from "../ui/parts.js";
import { getGateReport, VerdictBanner } from "./gate.js";
import { MemberLink } from "./seats.js";

const RESUME_HINT = "Every finished call is kept, and a resume makes only the rest.";
const WARNINGS: Partial<Record<RunStatus, { tone: Tone; title: string; more?: string }>> = {
  degraded: { tone: "warn", title: "This run is degraded" },
  failed: { tone: "bad", title: "This run failed" },
  interrupted: { tone: "warn", title: "This run was interrupted", more: RESUME_HINT },
};

/** Only the call that is under way: half a synthesis from a chairman who then failed never stays on screen. */
function StreamingSynthesis({ call: { model, text, outcome }, label }: { call: CallView; label: string }): ReactNode {
  return (
    <section className="answer" aria-label={label} aria-busy="true">
      <h2>{outcome?.ok === false ? `The chairman ${model} failed` : `${model} is writing the synthesis`}</h2>
      <Markdown text={text} isStreaming={!outcome} />
    </section>
  );
}

interface Props {
  result: Result;
  ruling: string | null;
  /** Another version of this turn has the user's ruling. */
  isRuledOn: boolean;
  /** The chairman's call, while the run is live. */
  synthesis?: CallView;
}

export function FinalAnswer({ result, ruling, isRuledOn, synthesis }: Props): ReactNode {
  const [label, reword] = [useTurnLabel("Answer"), useContext(RewordContext)];
  if (synthesis && result.answer === null) return <StreamingSynthesis call={synthesis} label={label} />;
  const { tone = "plain", title, more } = WARNINGS[result.status] ?? {};
  const { dissent, short_answer, verdict } = result;
  const notices = result.notices.filter((notice) => !(isRuledOn && notice.includes("yours to decide")));
  const report = getGateReport(result);
  return (
    <section className="answer" aria-label={label}>
      <NoticeList tone={tone} title={title} notes={[...notices, ...(more ? [more] : [])]} />
      {ruling && (
        <div className="notes" data-tone="good">
          <strong>The ruling</strong>
          <p>
            <InlineMarkdown text={ruling} />
          </p>
        </div>
      )}
      <h2>{describeAnswerSource(result)}</h2>
      {report ? (
        <VerdictBanner report={report} />
      ) : (
        <>
          {verdict && (
            <p className="headline">
              <StatusBadge status={verdict}>Verdict: {verdict}</StatusBadge>
            </p>
          )}
          {result.answer_source === "vote" && (
            <p className="headline">
              <InlineMarkdown text={short_answer ?? ""} />
            </p>
          )}
          <UnsupportedClaimsContext value={result.unsupported_claims}>
            {result.answer !== null && (
              <Markdown
                text={result.answer_source === "disagreement_report" ? reword(result.answer) : answerAsMarkdown(result)}
              />
            )}
          </UnsupportedClaimsContext>
        </>
      )}
      {dissent && (
        <div className="dissent">
          <h3>
            Dissent, on <InlineMarkdown text={dissent.topic} />
          </h3>
          <p>
            <InlineMarkdown text={dissent.position} />
          </p>
          <MemberLink label={dissent.label} />
        </div>
      )}
    </section>
  );
}
