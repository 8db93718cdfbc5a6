/** Scores an answer: right or wrong against the gold answer, or as a judge or a command grades it. */

import { formatQuestion, OPTION_LETTERS, type RowWithGoldAnswer, throwInvalidRequest } from "../batch/input/row.js";
import { sameAnswer } from "../core/rules/answer-equivalence.js";
import { isSentence } from "../core/rules/bare-answer.js";
import { selfMasker } from "../core/rules/mask.js";
import { seededShuffle } from "../core/rules/random.js";
import type { CommandGrade, Grader } from "../council/checker.js";
import type { Grades } from "./grade.js";
import type { MethodOutput, RunEvalMethod } from "./method-output.js";
import type { EvalMethod, EvalSetup } from "./setup.js";

export interface AnswerScores {
  scoreOf(given: MethodOutput): number;
  /** The judge's reasons, or what the command printed. */
  reasonsOf?(given: MethodOutput): string[];
  grades: Grades;
}

/** An option may be named by its letter or by its text. */
export function scoreAgainstGold({ gold, options }: RowWithGoldAnswer): AnswerScores {
  const letters = OPTION_LETTERS.slice(0, options.length);
  const isRight = (answer: string): boolean => {
    const letter = letters.find((one) => sameAnswer(answer, one));
    return letter ? letter === gold : sameAnswer(answer, options[letters.indexOf(gold ?? "")] ?? gold ?? "");
  };
  return { scoreOf: ({ short_answer }) => Number(short_answer !== null && isRight(short_answer)), grades: [] };
}

const isProse = (text: string): boolean => /(?<!\p{L})(?:\p{L}+[,.]? ){3}/u.test(text) || isSentence(text);

/** Whether a reply could not be compared with the gold answer at all: it names no option, or is prose in place of a number. */
export function isUnreadable({ gold, options }: RowWithGoldAnswer, answer: string | null): boolean {
  if (answer === null) return true;
  const choices = options.length > 0 ? [...OPTION_LETTERS.slice(0, options.length), ...options] : [gold ?? ""];
  if (choices.some((choice) => sameAnswer(answer, choice))) return false;
  return options.length > 0 || (isProse(answer) && !isProse(gold ?? ""));
}

/** A synthesis cites the answers that it drew on, which would tell the judge what it is. */
const RESPONSE_CITATION_PATTERN = / ?\((?:Responses? [A-Z](?:,| and|;)? ?)+(?:(?:and )?[A-Z](?:,|;)? ?)*\)/g;

export async function scoreWithJudge(
  row: RowWithGoldAnswer,
  setup: EvalSetup,
  outputs: readonly MethodOutput[],
  runMethod: RunEvalMethod,
): Promise<AnswerScores | null> {
  const mask = selfMasker([...setup.members, ...[...setup.councils.values()].map(({ plan }) => plan.chairman.model)]);
  const anonymize = (text: string): string => mask(text).replace(RESPONSE_CITATION_PATTERN, "");
  const answers = seededShuffle(
    [...new Set(outputs.flatMap(({ text }) => (text === null ? [] : anonymize(text))))],
    formatQuestion(row),
  );
  if (answers.length === 0) return { scoreOf: () => 0, grades: [] };
  const result = await runMethod(setup.judge as EvalMethod, formatQuestion(row), {
    data: { answers, reference: row.gold },
  });
  if (!result) return null;
  const grades =
    (result.data as Grades | undefined) ?? throwInvalidRequest(result.notices.at(-1) ?? "The judge gave no grades.");
  const gradeOf = ({ text }: MethodOutput): Grades[number] =>
    (text === null ? undefined : grades[answers.indexOf(anonymize(text))]) ?? [0, 0];
  return {
    grades,
    scoreOf: (output) => (gradeOf(output)[0] + gradeOf(output)[1]) / 2,
    reasonsOf: (output) => gradeOf(output)[2] ?? [],
  };
}

/** Each text is graded once. `known` has the grades from an earlier pass over the row, and gains the new ones. */
export async function scoreWithCommand(
  row: RowWithGoldAnswer,
  grader: Grader,
  outputs: readonly MethodOutput[],
  { known, signal }: { known: Map<string | null, CommandGrade>; signal: AbortSignal },
): Promise<AnswerScores | null> {
  for (const { text } of outputs) {
    if (text === null || known.has(text)) continue;
    const input = { answer: text, question: formatQuestion(row), gold: row.gold, row_id: String(row.id) };
    const outcome = await grader(input, signal);
    if (!outcome) return null;
    known.set(text, outcome);
  }
  return {
    grades: [],
    scoreOf: ({ text }) => Number(known.get(text)?.passed === true),
    reasonsOf: ({ text }) => [known.get(text)?.output ?? ""].filter(Boolean),
  };
}
