import type { Conclusion } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import { shouldStopForLostMember } from "../stages/answer.js";
import {
  concludeIfTooFewAnswers,
  concludeWithBestAnswer,
  concludeWithMemberAnswer,
} from "../stages/member-fallback.js";
import { presentFindings } from "./findings/present.js";
import { findingsAsMarkdown } from "./formats/markdown.js";
import { type GateInput, getGatePolicy } from "./review-input.js";
import type { PartReview } from "./review-part.js";
import { MIN_READABLE_REVIEWS } from "./verdict.js";

/** The last fallback: one member's findings, labelled as such. */
export async function concludeWithMemberFindings(
  run: Run,
  input: GateInput,
  partReviews: readonly PartReview[],
): Promise<Conclusion> {
  const allFindings = partReviews.flatMap(({ findings }) => findings);
  const answers = run.plan.members.flatMap(({ name }) => {
    const answer = partReviews.flatMap(({ readers }) => readers).find(({ member }) => member.name === name);
    const own = allFindings
      .map((finding) => ({ ...finding, checks: null, claims: finding.claims.filter(({ member }) => member === name) }))
      .filter(({ claims }) => claims.length > 0);
    const { findings } = presentFindings(own, { failOn: "critical", acceptances: [], threshold: null });
    return answer ? { ...answer, text: findingsAsMarkdown(findings) || "No findings." } : [];
  });
  // The shared notices count those who answered, which an unreadable answer would make untrue.
  if (
    answers.length < MIN_READABLE_REVIEWS &&
    partReviews.some((partReview) => partReview.answers.length > partReview.readers.length)
  ) {
    const [sole] = answers;
    return sole ? { answer: sole.text, answer_model: sole.model, answer_source: "sole_member" } : {};
  }
  // Members who found nothing do not outvote one who found something.
  const [gravest] = presentFindings(allFindings, getGatePolicy(input)).findings;
  const finder = answers.find(({ member }) => member.name === gravest?.raised_by[0]);
  const givesNoAnswer = shouldStopForLostMember(run) && run.plan.on_partial === "error";
  if (finder && answers.length > 1 && !givesNoAnswer) {
    const why = `There is no synthesis. These are the findings of ${finder.member.name}, who raised the most severe one that stands.`;
    return concludeWithMemberAnswer(run, finder, "unranked_member", why);
  }
  return (await concludeIfTooFewAnswers(run, answers)) ?? concludeWithBestAnswer(run, { answers });
}
