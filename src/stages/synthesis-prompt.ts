import { hasCallerFormat } from "../core/rules/caller-format.js";
import { type FencedBlock, fenced } from "../core/rules/fence.js";
import { sortByLabel } from "../core/rules/labels.js";
import type { Message } from "../core/schema/message.js";
import type { Brief } from "../core/schema/plan.js";
import type { Dispute, RankedResponse } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import type { Answer } from "./answer.js";
import type { BallotResult } from "./ballot.js";
import { describeSchema, describeStandingInstructions, unlessSchema } from "./caller-prompt.js";
import { CHECKED_ANSWER_FORMAT, checkFailureBlocks } from "./check-answers.js";
import { withCitationChecks } from "./citation-checks.js";
import type { LeadingAnswers } from "./member-fallback.js";
import { buildJudgingPrompt, buildStagePrompt, joinParagraphs, type StageInstructions } from "./prompt.js";
import { membersReadTwice } from "./shared-prefix.js";

/** What the chairman is given. */
export interface ChairmanInput {
  answers: readonly Answer[];
  standings?: readonly RankedResponse[];
  ballots?: readonly BallotResult[];
  disputes?: readonly Dispute[];
  /** For when no synthesis is written. It is not sent to the chairman. By default the short answers are counted. */
  leading?: LeadingAnswers;
  /** Anything more that a topology has to tell the chairman, as plain data. */
  context?: Record<string, unknown>;
  /** What the answers are answers to, in place of the run's own brief. */
  brief?: Brief;
}

const CHAIRMAN_INSTRUCTIONS = `You chair a council whose members each answered the same question. Write the one answer that the user will read, in Markdown, beginning with the conclusion.
Use only what the members wrote, and add no fact, figure or link of your own. Weigh their reasons: the standings are advice, and a lone dissenter may be right. Cite the answers that you rely on by their full labels, in parentheses.`;

const CALLER_FORMAT_INSTRUCTIONS = `You chair a council whose members each answered the same question. Write the one answer that the user will read, in the form that the user asked for.
Use only what the members wrote, and add no fact, figure or link of your own. Weigh their reasons: the standings are advice, and a lone dissenter may be right. The user sees nothing else, so do not mention the council or its labels.`;

const KEEP_CITATIONS_INSTRUCTIONS =
  "Keep the citations of the claims that you use, brackets and quotation unchanged. Do not rely on one that was not found in its source.";

const RECORD_INSTRUCTIONS = "The standings also count how well each author has done on earlier questions.";
const PASSING_ANSWERS_INSTRUCTIONS = "These answers passed a check, so keep to their form.";
const FAILED_ANSWERS_INSTRUCTIONS =
  "These answers failed a check. Find the causes in its output, and write a corrected answer. For that you may go beyond what the members wrote.";

const DISPUTE_INSTRUCTIONS: Record<Dispute["route"], string> = {
  evidence:
    "A factual dispute is settled only by its resolution. Without one, say that it is open, whatever the majority holds.",
  framings: "For an interpretive dispute, show each framing and pick none.",
  human:
    "For a value dispute, follow the user's ruling. Without one, spell out the trade-off and leave the choice to the user.",
  report: "For a deadlock, follow the user's ruling.",
};

/** `task` replaces the usual instructions. The caller's own come after ours and outside the fences, so they win. */
export function buildSynthesisPrompt(
  run: Run,
  deliberation: ChairmanInput,
  { task, format }: Partial<Pick<StageInstructions, "task" | "format">>,
  quick: boolean,
): Message[] {
  const { answers, standings = [], disputes = [], brief = run.brief } = deliberation;
  const { blind_chairman, calibration, tools, check, members, chairman } = run.plan;
  const instructions: StageInstructions = {
    name: "synthesis",
    task: task ?? (hasCallerFormat(brief) ? CALLER_FORMAT_INSTRUCTIONS : CHAIRMAN_INSTRUCTIONS),
    format: joinParagraphs(
      !blind_chairman && describeStandingInstructions(brief),
      format,
      brief.schema && describeSchema(brief.schema),
    ),
  };
  const hasFailedCheck = answers.some(({ checkFailure }) => checkFailure !== undefined);
  const checkInstructions = hasFailedCheck ? FAILED_ANSWERS_INSTRUCTIONS : PASSING_ANSWERS_INSTRUCTIONS;
  const closing = [
    [...new Set(disputes.map(({ route }) => DISPUTE_INSTRUCTIONS[route]))].join(" "),
    calibration?.priors && standings.length > 0 && RECORD_INSTRUCTIONS,
    tools && !hasCallerFormat(brief) && KEEP_CITATIONS_INSTRUCTIONS,
    check && [checkInstructions, unlessSchema(brief, CHECKED_ANSWER_FORMAT)].join(" ").trim(),
    brief.ruling && `The user has ruled: ${brief.ruling}`,
    brief.system && !blind_chairman && "The user's standing instructions decide the form of your answer.",
    quick ? "Time is short, so be brief." : "Now write the final answer.",
  ];
  const advice = adviceBlocks(run, deliberation, quick);
  if (blind_chairman) return buildStagePrompt(run, instructions, fenced(advice), ...closing);
  const isReadAgain = membersReadTwice(run.plan) && members.some(({ model }) => model === chairman.model);
  // The caller's instructions and schema are among the chairman's own, and not material.
  const input = { ...brief, system: undefined, schema: undefined };
  return buildJudgingPrompt(run, { ...instructions, brief: input, isReadAgain }, advice, ...closing);
}

/** What the council found. Labels only: no model's name reaches the chairman. `quick` leaves the critiques out. */
export function adviceBlocks(run: Run, deliberation: ChairmanInput, quick = false): FencedBlock[] {
  const { answers, standings = [], ballots = [], disputes = [], context } = deliberation;
  const ordered = sortByLabel(answers);
  const critiques = ordered
    .map(({ label }) => [label, ballots.flatMap(({ review }) => review.critiques[label] ?? [])] as const)
    .filter(([, texts]) => texts.length > 0 && !quick);
  const record = {
    ...(standings.length > 0 && {
      standings: standings.map(({ label, rank, borda_score, calibrated_score = borda_score }) => ({
        label,
        rank,
        score: Number(calibrated_score.toFixed(2)),
      })),
    }),
    ...(critiques.length > 0 && { critiques: Object.fromEntries(critiques) }),
    ...(disputes.length > 0 && {
      disputes: disputes.map(({ topic, type, positions, resolution }) => ({ topic, type, positions, resolution })),
    }),
    ...context,
  };
  return [
    ...withCitationChecks(
      run,
      ordered.map((answer) => ({ title: answerBlockTitle(answer), text: answer.blind })),
    ),
    ...checkFailureBlocks(ordered, ({ label }) => label),
    ...(Object.keys(record).length > 0 ? [{ title: "The council's record", text: JSON.stringify(record) }] : []),
  ];
}

function answerBlockTitle({ label, late, truncated }: Answer): string {
  return `${label}${late ? " (late and unreviewed, which is not a flaw)" : ""}${truncated ? " (cut off)" : ""}`;
}
