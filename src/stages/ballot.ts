/** One reviewer's ballot: asked for, read, repaired once, and put into the run's own labels. */

import { type RaisedDispute, readBallot, readReviewProse } from "../core/rules/ballot.js";
import { describeFailure } from "../core/rules/failure.js";
import { findStandaloneCapitalLetters, labelToLetter, responseLabelAt, rewriteLabels } from "../core/rules/labels.js";
import { selfMasker } from "../core/rules/mask.js";
import type { Brief, Member } from "../core/schema/plan.js";
import type { PeerReview } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import type { Answer } from "./answer.js";
import { userInputBlocks } from "./prompt.js";
import { buildBallotRepairInstructions, buildReviewPrompt, getBallotSchema } from "./review-prompt.js";
import { requestStructuredReply } from "./structured-reply.js";

export interface BallotResult {
  review: PeerReview;
  disputes: RaisedDispute[];
}

export interface ReviewAssignment {
  reviewer: Member;
  shown: readonly Answer[];
  scope: string;
  brief: Brief;
}

export function createAbstention(
  { reviewer, shown }: Pick<ReviewAssignment, "reviewer" | "shown">,
  status: PeerReview["status"],
  error_detail: string | null,
): BallotResult {
  const identity = { reviewer: reviewer.model, label: reviewer.label, shown: shown.map(({ label }) => label) };
  return {
    review: { ...identity, status, repaired: false, ranking: [], ranking_labels: [], critiques: {}, error_detail },
    disputes: [],
  };
}

export async function requestBallot(
  run: Run,
  assignment: ReviewAssignment,
  release: AbortSignal,
): Promise<BallotResult> {
  const { reviewer: seat, shown, scope, brief } = assignment;
  const labels = shown.map((_, index) => responseLabelAt(index));
  const material = [...userInputBlocks(brief).map(({ text }) => text), ...shown.map(({ blind }) => blind)];
  const messages = buildReviewPrompt(run, brief, shown);
  const shape = getBallotSchema(shown.length);
  const {
    value: ballot,
    outcome,
    first,
    repair,
  } = await requestStructuredReply(
    run,
    { key: `${scope}review/${seat.name}`, stage: "review", seat, messages, shape, release },
    {
      read: (text) => readBallot(text, labels, material),
      repairShape: () => getBallotSchema(shown.length, { isRepair: true }),
    },
    {
      key: `${scope}repair/${seat.name}`,
      instructions: buildBallotRepairInstructions(run, shown.length),
      evenIfCutOff: true,
    },
  );
  if (!outcome.ok) return createAbstention(assignment, outcome.failure.status, describeFailure(outcome.failure));
  if (!ballot) {
    const why =
      repair?.ok === false
        ? `and the repair request failed: ${describeFailure(repair.failure)}`
        : "nor did its reply to a repair request.";
    return createAbstention(assignment, "invalid", `its ballot did not rank each answer exactly once, ${why}`);
  }

  const answerAt = (label: string): Answer => shown[labels.indexOf(label)] as Answer;
  const letters = new Map(labels.map((label) => [labelToLetter(label), labelToLetter(answerAt(label).label)]));
  const comment = readReviewProse(first.ok ? first.text : "");
  const hasProse = ballot.critiques !== undefined || ballot.disputes !== undefined || comment !== "";
  const inUse = findStandaloneCapitalLetters(hasProse ? material : []);
  const mask = selfMasker([seat.model]);
  const rewriteProse = (text: string): string => rewriteLabels(mask(text), letters, inUse);
  const byRunLabel = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(texts)
        .map(([label, text]) => [answerAt(label).label, rewriteProse(text)])
        .sort(),
    );

  const ranked = ballot.ranking.map(answerAt);
  return {
    review: {
      ...createAbstention(assignment, "ok", null).review,
      repaired: repair !== null,
      ranking: ranked.map(({ model }) => model),
      ranking_labels: ranked.map(({ label }) => label),
      critiques: byRunLabel(ballot.critiques),
      ...(comment && { comment: rewriteProse(comment) }),
    },
    disputes: (ballot.disputes ?? []).map((raised) => ({
      ...raised,
      topic: rewriteProse(raised.topic),
      positions: byRunLabel(raised.positions),
    })),
  };
}
