import { isOnlyApproval } from "../core/rules/approval.js";
import { describeFailure } from "../core/rules/failure.js";
import { selfMasker } from "../core/rules/mask.js";
import { RESPONSE_SCHEMAS, readCritiqueIssues } from "../core/rules/replies.js";
import type { Member } from "../core/schema/plan.js";
import type { Run } from "../runtime/run.js";
import type { Answer } from "./answer.js";
import { createAbstention } from "./ballot.js";
import { withCitationChecks } from "./citation-checks.js";
import { buildJudgingPrompt } from "./prompt.js";
import { type ReplyReader, requestStructuredReply } from "./structured-reply.js";

const CRITIQUE_INSTRUCTIONS =
  "Critique an anonymous author's draft. List what is wrong or missing, most serious first. Do not praise it or rewrite it.";
const CRITIQUE_FORMAT = 'Reply with JSON only: {"issues": [text]}. If there is nothing to fix, the list is empty.';

const CRITIQUE_READER: ReplyReader<string[]> = {
  read: readCritiqueIssues,
  keepsObjections: (issues, first) => issues.length > 0 || isOnlyApproval(first),
};

export interface CritiqueOptions {
  scope: string;
  critics: readonly Member[];
  draft: Answer;
  instructions?: string;
}

/** Each critic's issues with the draft. A critic that fails is named, and left out. */
export async function collectCritiques(
  run: Run,
  { scope, critics, draft, instructions }: CritiqueOptions,
): Promise<string[][]> {
  const blocks = [...withCitationChecks(run, [{ title: "Draft", text: draft.blind }])];
  const messages = buildJudgingPrompt(
    run,
    { name: "critique", task: CRITIQUE_INSTRUCTIONS, format: CRITIQUE_FORMAT },
    blocks,
    instructions,
  );
  const calls = critics.map((seat) =>
    requestStructuredReply(
      run,
      { key: `${scope}critique/${seat.name}`, stage: "review", seat, messages, shape: RESPONSE_SCHEMAS.critique },
      CRITIQUE_READER,
    ),
  );

  const critiques: string[][] = [];
  for (const [index, { value, outcome }] of (await Promise.all(calls)).entries()) {
    const reviewer = critics[index] as Member;
    const key = `${scope}critique/${reviewer.name}/read`;
    const failure = outcome.ok ? null : outcome.failure;
    const { review } = createAbstention(
      { reviewer, shown: [draft] },
      failure?.status ?? "ok",
      failure && describeFailure(failure),
    );
    if (outcome.ok) {
      // A reply that stays unreadable counts as one issue. As none, it would pass a draft that the critic objected to.
      const issues = (value ?? [outcome.text]).map(selfMasker([reviewer.model]));
      if (issues.length > 0) review.critiques[draft.label] = issues.join("\n");
      critiques.push(issues);
    } else if (review.status !== "cancelled") {
      await run.notice(
        key,
        `${reviewer.name} gave no critique (${review.status}): ${review.error_detail}`,
        "ballot_lost",
      );
    }
    await run.record(key, { type: "review.finished", review, part: null });
  }
  return critiques;
}
