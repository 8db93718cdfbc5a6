import type { ReactNode } from "react";
import type { CallView } from "../../src/core/fold/calls.js";
import { answerAsMarkdown } from "../../src/core/report/answer.js";
import { describeAnswerSource } from "../../src/core/report/text.js";
import type { RunStatus } from "../../src/core/schema/result.js";
import type { RunState } from "../lib/run-state.js";
import { Markdown } from "../text/markdown.js";
import { AnnotatedText, UnsupportedClaimsContext } from "../text/marked.js";
import { NoticeList, StatusBadge, type Tone } from "../ui/parts.js";
import { getGateReport, VerdictBanner } from "./gate.js";
import { MemberLink } from "./seats.js";

const RESUME_HINT = "Every finished call is kept, and a resume makes only the rest.";
const WARNINGS: Partial<Record<RunStatus, { tone: Tone; title: string; more?: string }>> = {
  degraded: { tone: "warn", title: "This run is degraded" },
  failed: { tone: "bad", title: "This run failed" },
  interrupted: { tone: "warn", title: "This run was interrupted", more: RESUME_HINT },
};

/** Only the call that is under way: half a synthesis from a chairman who then failed never stays on screen. */
function StreamingSynthesis({ call: { model, text, outcome } }: { call: CallView }): ReactNode {
  return (
    <section className="answer" aria-label="Answer" aria-busy="true">
      <h2>{outcome?.ok === false ? `The chairman ${model} failed` : `${model} is writing the synthesis`}</h2>
      <Markdown text={text} isStreaming={!outcome} />
    </section>
  );
}

export function FinalAnswer({ runState, synthesis }: { runState: RunState; synthesis?: CallView }): ReactNode {
  const { result, start } = runState;
  if (runState.isLive && result.answer === null) return synthesis && <StreamingSynthesis call={synthesis} />;
  const { tone = "plain", title, more } = WARNINGS[result.status] ?? {};
  const { dissent, short_answer, verdict } = result;
  const report = getGateReport(result);
  return (
    <section className="answer" aria-label="Answer">
      <NoticeList tone={tone} title={title} notes={[...result.notices, ...(more ? [more] : [])]} />
      {start.brief.ruling && <NoticeList tone="good" title="The ruling" notes={[start.brief.ruling]} />}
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
          {result.answer_source === "vote" && <p className="headline">{short_answer}</p>}
          <UnsupportedClaimsContext value={result.unsupported_claims}>
            {result.answer !== null && <Markdown text={answerAsMarkdown(result)} />}
          </UnsupportedClaimsContext>
        </>
      )}
      {dissent && (
        <div className="dissent">
          <h3>Dissent, on {dissent.topic}</h3>
          <p>
            <AnnotatedText text={dissent.position} />
          </p>
          <MemberLink label={dissent.label} />
        </div>
      )}
    </section>
  );
}
