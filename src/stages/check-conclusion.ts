/** Whatever the topology, the text that the user reads has passed the run's check, or the result says that it has not. */
import { readShortAnswer } from "../core/rules/short-answer.js";
import type { EventOfType } from "../core/schema/events.js";
import type { Conclusion } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import { verdictWithoutSynthesis } from "./synthesize.js";

type FinishedCheck = EventOfType<"check.finished">;

export async function checkConclusion(run: Run, conclusion: Conclusion): Promise<Conclusion> {
  const { answer, answer_source } = conclusion;
  if (typeof answer !== "string" || conclusion.tool_calls) return conclusion;
  // A report of a deadlock is our own text, and no candidate.
  const isReport = answer_source === "disagreement_report";
  const passed = isReport ? undefined : await passesCheck(run, answer, conclusion);
  if (passed) return { ...conclusion, checked: true };
  if (passed === undefined && run.signal.aborted) return conclusion;

  const best = findBestPassingAnswer(run);
  if (best && isReport) return conclusion;
  if (!best) {
    const text = `No answer passed the check, and this one did not either. \`llm-council show ${run.id} --details\` prints its output.`;
    await run.notice("final/check", isReport || !run.isSaved ? "No answer passed the check." : text, "check_failed");
    return { ...conclusion, checked: false, ...(conclusion.verdict === "approved" && { verdict: "unclear" }) };
  }
  const failed = answer_source === "synthesis" ? "The synthesis" : "The council's answer";
  const why = `${failed} failed the check. This is ${best.check.name}'s own answer, which passed.`;
  await run.notice("final/check", why, "synthesis_failed_check");
  if (best.truncated) await run.notice("final/cut", "That answer was cut off at its output cap.", "truncated");
  return {
    ...conclusion,
    ...verdictWithoutSynthesis(run),
    answer: best.text,
    answer_model: best.check.model,
    answer_source: "passing_member",
    short_answer: readShortAnswer(best.text),
    unsupported_claims: [],
    checked: true,
  };
}

/** A member's own answer has been checked already. Undefined when a cancel came before the verdict. */
async function passesCheck(
  run: Run,
  text: string,
  { answer_source, answer_model }: Conclusion,
): Promise<boolean | undefined> {
  const isSynthesis = answer_source === "synthesis";
  const earlier = run.finishedChecks().findLast((event) => event.text === text && event.check.model === answer_model);
  if (earlier && !isSynthesis) return earlier.check.passed;
  run.beginSynthesis();
  const candidate = isSynthesis ? "synthesis" : "final";
  const [check] = await run.check([{ key: "final", candidate, name: null, model: answer_model ?? null, text }]);
  return check?.passed;
}

/** The best ranked. Among equals it is a revision, and then the first in the calibration's order or the pool's. */
function findBestPassingAnswer(run: Run): FinishedCheck | undefined {
  const { members, calibration } = run.plan;
  const order = calibration?.order ?? members.map(({ name }) => name);
  const standings = run.lastStandings();
  const rankOf = ({ check }: FinishedCheck): number => {
    const label = members.find(({ name }) => name === check.name)?.label;
    return standings.find((standing) => standing.label === label)?.rank ?? members.length + 1;
  };
  const isRevision = ({ check }: FinishedCheck): number => Number(check.candidate === "revision");
  const placeOf = ({ check }: FinishedCheck): number => order.indexOf(check.name ?? "");
  return run
    .finishedChecks()
    .filter(({ check }) => check.passed && check.name !== null)
    .reverse()
    .sort((a, b) => rankOf(a) - rankOf(b) || isRevision(b) - isRevision(a) || placeOf(a) - placeOf(b))[0];
}
