import { labelToLetter, responseLabelAt } from "../core/rules/labels.js";
import { createResponseSchema } from "../core/rules/response-schema.js";
import type { ResponseSchema } from "../core/schema/call.js";
import type { Message } from "../core/schema/message.js";
import type { Brief } from "../core/schema/plan.js";
import type { Run } from "../runtime/run.js";
import type { Answer } from "./answer.js";
import { checkFailureBlocks } from "./check-answers.js";
import { withCitationChecks } from "./citation-checks.js";
import { buildJudgingPrompt, joinParagraphs } from "./prompt.js";
import { membersReadTwice } from "./shared-prefix.js";

const PEER_REVIEW_INSTRUCTIONS =
  "Several anonymous authors answered one question. Critique each answer, and then rank them by correctness and next by usefulness. Length, confidence and order count for nothing.";

// The example holds no real letter, so a model that copies it casts no vote.
const BALLOT_FORMAT = `Reply with JSON only:
{"critiques": {letter: its main strength and flaw}, "ranking": [every letter once, best first], "disputes": [{"topic": text, "type": "factual" | "interpretive" | "value", "central": whether the conclusion depends on it, "positions": {letter: what it holds, in the very same words for answers that agree}}]}
List a dispute only where answers contradict each other: on a checkable fact, on what the question means, or on what matters most. In prose, write each label in full.`;

const BALLOT_REPAIR_INSTRUCTIONS = "Your ballot could not be read.";

const responseLetters = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => labelToLetter(responseLabelAt(index)));

/** The answers are labelled by their place in `shown`, whatever the run calls them. */
export function buildReviewPrompt(run: Run, brief: Brief, shown: readonly Answer[]): Message[] {
  const answers = shown.map(({ blind }, index) => ({ title: responseLabelAt(index), text: blind }));
  return buildJudgingPrompt(
    run,
    {
      name: "review",
      task: PEER_REVIEW_INSTRUCTIONS,
      format: BALLOT_FORMAT,
      brief,
      isReadAgain: membersReadTwice(run.plan),
    },
    [
      ...withCitationChecks(run, answers),
      ...checkFailureBlocks(shown, (answer) => responseLabelAt(shown.indexOf(answer))),
    ],
    `Rank all ${shown.length} answers.`,
  );
}

export function buildBallotRepairInstructions(run: Run, count: number): string {
  const format = `Reply with only {"ranking": [...]}, holding each of the ${count} answers' letters exactly once, best first.`;
  return joinParagraphs(run.plan.prompts.repair ?? BALLOT_REPAIR_INSTRUCTIONS, format);
}

/** A JSON Schema can admit only orderings by listing them, which is practical for a few answers. */
const MAX_ANSWERS_FOR_RANKING_ENUM = 4;

const ballotSchemas = new Map<string, ResponseSchema>();

/** Every review of this many answers has the same schema, so it is built once. */
export function getBallotSchema(count: number, { isRepair = false } = {}): ResponseSchema {
  const key = `${count} ${isRepair}`;
  const schema = ballotSchemas.get(key) ?? buildBallotSchema(count, isRepair);
  ballotSchemas.set(key, schema);
  return schema;
}

/** The critiques come first, so that the ranking can follow from them. A repair asks for the ranking alone. */
function buildBallotSchema(count: number, isRepair: boolean): ResponseSchema {
  const letters = responseLetters(count);
  const letterList = { type: "array", items: { enum: letters }, minItems: count, maxItems: count };
  const ranking = count <= MAX_ANSWERS_FOR_RANKING_ENUM ? { enum: permutations(letters) } : letterList;
  const prose = { type: "string", maxLength: 300 };
  const byLetter = {
    type: "object",
    properties: Object.fromEntries(letters.map((letter) => [letter, prose])),
    additionalProperties: false,
  };
  const dispute = {
    type: "object",
    properties: {
      topic: prose,
      type: { enum: ["factual", "interpretive", "value"] },
      central: { type: "boolean" },
      positions: { ...byLetter, description: "The text is empty for an answer that takes no position." },
    },
    required: ["topic", "type", "central", "positions"],
    additionalProperties: false,
  };
  const disputes = { type: "array", items: dispute, maxItems: 2 };
  const properties = isRepair ? { ranking } : { critiques: byLetter, ranking, disputes };
  return {
    orderOf: letters,
    ...createResponseSchema(properties, { required: ["ranking"], strictProperties: { ranking: letterList } }),
  };
}

function permutations(items: readonly string[]): string[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((item) => permutations(items.filter((other) => other !== item)).map((rest) => [item, ...rest]));
}
