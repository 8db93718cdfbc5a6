import { statesApproval } from "../core/rules/approval.js";
import { hasCallerFormat, needsActingChairman, toResultToolCall } from "../core/rules/caller-format.js";
import { unsupportedClaims } from "../core/rules/claims.js";
import { findDissent } from "../core/rules/disputes.js";
import { RESPONSE_SCHEMAS, readVerdict } from "../core/rules/replies.js";
import { readShortAnswer } from "../core/rules/short-answer.js";
import type { Conclusion } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import { askActingChairman } from "./act.js";
import { shortAnswersByLabel, shouldStopForLostMember } from "./answer.js";
import { callChairmanWithFallback, type Synthesis } from "./chairman.js";
import { writeDeadlockReport } from "./deadlock-report.js";
import { concludeIfTooFewAnswers, concludeWithBestAnswer } from "./member-fallback.js";
import { userInputBlocks } from "./prompt.js";
import { requestInSchema } from "./schema-answer.js";
import type { ReplyReader } from "./structured-reply.js";
import { adviceBlocks, buildSynthesisPrompt, type ChairmanInput } from "./synthesis-prompt.js";

/** Stage 3: the chairman's synthesis; or a deadlock's report; or a member's own answer, named as such. */
export async function synthesize(run: Run, deliberation: ChairmanInput): Promise<Conclusion> {
  const { answers, standings = [], disputes = [] } = deliberation;
  // Only the chairman can call the caller's tools, so it is asked after one answer, and after a deadlock, too.
  const mustAct = run.brief.caller_tools && !run.plan.chairman_disabled && !shouldStopForLostMember(run);
  const early =
    mustAct && answers.length > 0 ? null : await concludeIfTooFewAnswers(run, answers, deliberation.leading);
  if (early) return { ...verdictWithoutSynthesis(run), ...early };

  const deadlocks = disputes.filter(({ route, resolution }) => route === "report" && !resolution);
  if (deadlocks.length > 0 && !mustAct) {
    const conclusion: Conclusion = hasCallerFormat(run.brief)
      ? await concludeWithBestAnswer(run, deliberation, "The council is deadlocked, and gives no joint answer")
      : { answer: writeDeadlockReport(deadlocks, answers, standings), answer_source: "disagreement_report" };
    return { ...verdictWithoutSynthesis(run), ...conclusion };
  }

  // A ruling may take any member's side, so after one a different answer is no sign of dissent.
  const positions = run.brief.ruling ? {} : shortAnswersByLabel(answers);
  const dissent = findDissent([...disputes, { topic: "the answer itself", positions, resolution: null }], standings);
  const synthesis = await askChairman(run, deliberation);
  if (synthesis) return { dissent, ...(await concludeWithSynthesis(run, synthesis, deliberation)) };
  if (run.brief.caller_tools && (needsActingChairman(run.brief.caller_tools) || run.brief.schema)) return {};
  return { dissent, ...verdictWithoutSynthesis(run, true), ...(await concludeWithBestAnswer(run, deliberation)) };
}

const VERDICT_FORMAT =
  'Reply with JSON only: {"rationale": your answer, in Markdown, "verdict": "approved" | "rejected"}';

const VERDICT_READER: ReplyReader<{ verdict: string }> = {
  read: readVerdict,
  keepsObjections: ({ verdict }, first) => verdict === "rejected" || statesApproval(first),
};

export function askChairman(run: Run, deliberation: ChairmanInput, task?: string): Promise<Synthesis | null> {
  const { caller_tools, schema } = run.brief;
  if (caller_tools) return askActingChairman(run, caller_tools, adviceBlocks(run, deliberation));
  const isBinary = run.plan.verdict === "binary";
  const instructions = { task, format: isBinary ? VERDICT_FORMAT : undefined };
  return callChairmanWithFallback(run, {
    messages: (quick) => buildSynthesisPrompt(run, deliberation, instructions, quick),
    request: (call) => requestInSchema(run, schema, call),
    ...(isBinary && { shape: RESPONSE_SCHEMAS.verdict, reader: VERDICT_READER }),
  });
}

/** With no synthesis there is no verdict to read, so a binary one is unclear. */
export function verdictWithoutSynthesis({ plan }: Run, reachedSynthesis = false): Conclusion {
  const verdict = plan.verdict === "binary" ? "unclear" : null;
  return {
    verdict,
    verdict_source: reachedSynthesis && plan.chairman_disabled ? "chairman_disabled" : verdict && "legacy",
  };
}

export async function concludeWithSynthesis(
  run: Run,
  { text, truncated, seat, tool_calls }: Synthesis,
  deliberation: ChairmanInput,
): Promise<Conclusion> {
  if (truncated)
    await run.notice(
      "synthesis/cut",
      "The synthesis was cut off at its output cap. Raise the chairman's max_tokens.",
      "truncated",
    );
  const authored = { answer_model: seat.model, answer_source: "synthesis" } as const;
  if (tool_calls) return { ...authored, answer: text.trim(), tool_calls: tool_calls.map(toResultToolCall) };
  const parsedVerdict = run.plan.verdict === "binary" ? readVerdict(text) : undefined;
  if (parsedVerdict === null)
    await run.notice("synthesis/verdict", "The chairman's reply holds no readable verdict, so the verdict is unclear.");
  const answer = parsedVerdict?.rationale ?? text;

  const unsupported_claims = unsupportedClaims(answer, listClaimSources(run, deliberation), run.plan.members.length);
  if (unsupported_claims.length > 0) {
    const listed = `${unsupported_claims.slice(0, 10).join(", ")}${unsupported_claims.length > 10 ? ", …" : ""}`;
    await run.notice(
      "synthesis/claims",
      `These are in the synthesis, but in no answer, question or evidence: ${listed}`,
      "unsupported_claims",
    );
  }
  return {
    answer,
    ...authored,
    short_answer: readShortAnswer(answer),
    unsupported_claims,
    ...(parsedVerdict !== undefined && { verdict: parsedVerdict?.verdict ?? "unclear", verdict_source: "legacy" }),
  };
}

/** Everything that the chairman was given. A figure or a link in any of it is not the chairman's invention. */
function listClaimSources(run: Run, deliberation: ChairmanInput): string[] {
  const { answers, standings = [], ballots = [], disputes = [], context, brief = run.brief } = deliberation;
  return listTexts([
    [...userInputBlocks(brief), ...answers].map(({ text }) => text),
    answers.map(({ checkFailure }) => checkFailure),
    brief.ruling,
    brief.caller_tools?.advice,
    run.plan.prompts.synthesis,
    run.plan.steps.map(({ instructions }) => instructions),
    standings.map(({ borda_score, calibrated_score = borda_score }) => calibrated_score.toFixed(2)),
    ballots.map(({ review }) => review.critiques),
    disputes.map(({ topic, positions, resolution }) => [topic, positions, resolution]),
    context,
  ]);
}

/** The strings and numbers in plain data, at any depth. */
function listTexts(data: unknown): string[] {
  if (typeof data === "string" || typeof data === "number") return [String(data)];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(listTexts) : [];
}
