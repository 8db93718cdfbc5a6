import PQueue from "p-queue";
import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { planAnswerCalls, planCalls, planSynthesisCall } from "../topologies/outline-steps.js";
import { askChairmanToMerge } from "./chairman.js";
import { confirmFindings } from "./confirm.js";
import { ReviewedCode } from "./findings/surroundings.js";
import { reportAsMarkdown } from "./formats/markdown.js";
import { concludeWithMemberFindings } from "./member-findings.js";
import { briefForPart } from "./prompts/findings.js";
import { buildGateReport } from "./report.js";
import { listFileReviews } from "./reuse/file-review.js";
import type { GateInput } from "./review-input.js";
import { reviewPart } from "./review-part.js";
import { MIN_READABLE_REVIEWS } from "./verdict.js";

/** More would only meet the providers' rate limits. */
const MAX_CONCURRENT_PARTS = 4;

/** Members report findings on each part and check each other's; the chairman merges them; a rule gives the verdict. */
export async function gate(run: Run): Promise<Conclusion> {
  const input = run.brief.data as GateInput;
  const code = new ReviewedCode(input.parts.flat(), input.nearby);
  const partReviews = await new PQueue({ concurrency: MAX_CONCURRENT_PARTS }).addAll(
    input.parts.map((_, index) => async () => {
      const review = await reviewPart(run, input, code, index);
      return confirmFindings({ run, input, code, review });
    }),
  );
  const merge = await askChairmanToMerge(run, { input, code, partReviews });
  if (input.replaced_keys?.length && !run.signal.aborted)
    await run.tools
      .keepFileReviews?.(listFileReviews(input, code, partReviews, merge), input.replaced_keys)
      .catch((error: Error) =>
        run.notice("reuse/unsaved", `The reviews kept for --reuse could not be updated: ${error.message}`),
      );

  const report = buildGateReport(input, partReviews, merge, run.isSaved ? run.id : null);
  const answer: Conclusion =
    typeof merge.chairman === "string"
      ? await concludeWithMemberFindings(run, input, partReviews)
      : {
          answer: reportAsMarkdown(report),
          answer_model: merge.model,
          answer_source: merge.model ? "synthesis" : "reused_review",
        };
  const source = input.threshold === null ? "mechanical" : "legacy";
  const verdict_source = run.plan.chairman_disabled ? "chairman_disabled" : source;
  return { ...answer, verdict: report.verdict, verdict_source, data: report };
}

gate.outline = (outlineInput: CallPlanningInput): PlannedCalls[] => {
  const { plan, brief } = outlineInput;
  const input = brief.data as GateInput;
  const canDeliberate = plan.members.length >= MIN_READABLE_REVIEWS && input.parts.length > 0;
  const partSteps = input.parts.flatMap((_, index) => {
    const part = { ...outlineInput, brief: briefForPart(brief, input, index) };
    const findings = planAnswerCalls(part, { receives: "one part of the change", returns: '{"findings"}' });
    const checks = planCalls(part, {
      stage: "confirm",
      seats: plan.members,
      reads: [findings],
      only_if: "it did not raise a blocking finding that few others did",
      receives: "those findings, without names, and the function around each",
      returns: '{"checks": [{"id", "reason", "quote", "verdict"}]}',
    });
    return canDeliberate ? [findings, checks] : [findings];
  });
  if (!canDeliberate) return partSteps;
  // With several parts, the chairman is sent the evidence and only the functions that the findings point at.
  const chairmanBrief = input.parts.length === 1 ? briefForPart(brief, input, 0) : { ...brief, data: undefined };
  const merge = {
    reads: partSteps,
    receives: "the findings that were neither refuted nor accepted",
    returns: '{"findings", "dismissed", "rationale"}',
  };
  return [...partSteps, planSynthesisCall({ ...outlineInput, brief: chairmanBrief }, merge)];
};
