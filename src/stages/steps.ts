/** What each role in a sequence does, and how a step's check sends the work back. */
import { getMemberSchema } from "../core/rules/caller-format.js";
import { fenced } from "../core/rules/fence.js";
import { readRevision } from "../core/rules/replies.js";
import type { Member, SequentialStep } from "../core/schema/plan.js";
import type { Round } from "../core/schema/result.js";
import type { Run } from "../runtime/run.js";
import { type Answer, collectAnswers, toAnswer } from "./answer.js";
import { describeSchema, describeStandingInstructions } from "./caller-prompt.js";
import type { Synthesis } from "./chairman.js";
import { checkFailureBlocks, checkRevisions } from "./check-answers.js";
import { collectCritiques } from "./critique.js";
import { buildStagePrompt, joinParagraphs } from "./prompt.js";
import { rewriteAnswer } from "./revise.js";
import { recordRound } from "./round.js";
import { requestInSchema } from "./schema-answer.js";
import { checkSequentialStep } from "./step-check.js";
import type { ChairmanInput } from "./synthesis-prompt.js";
import { askChairman } from "./synthesize.js";

/** What one step hands to the next. */
export interface SequentialStepOutput {
  draft: Answer;
  /** Each critic's issues with this draft. */
  critiques: string[][];
  final?: Synthesis;
}

/** `work` is null when the step produced nothing usable. `unchecked` is work whose check could not be run. */
export interface SequentialStepResult {
  work: SequentialStepOutput | null;
  unchecked?: SequentialStepOutput;
}

const FINAL_STEP_INSTRUCTIONS = `You write the final version of a piece of work, from a draft and its critics' issues. Fix each valid issue and ignore the rest. Add no fact, figure or link of your own. Reply with the finished work alone.`;
const REDRAFT_INSTRUCTIONS = "Rewrite the draft so that it meets these points, and keep what was right.";

export function toChairmanInput({ draft, critiques }: SequentialStepOutput): ChairmanInput {
  return { answers: [draft], context: critiques.length > 0 ? { issues: critiques.flat() } : undefined };
}

/** Runs a step. If its check rejects the work, the step is retried once. */
export async function runStep(
  run: Run,
  index: number,
  before: SequentialStepOutput | null,
): Promise<SequentialStepResult> {
  const step = run.plan.steps[index] as SequentialStep;
  const scope = `${step.role === "final" ? "synthesis/" : ""}step${index + 1}/`;
  let work = await produceStepOutput(run, scope, step, before);
  // A step's check is for text, and the chairman has written none yet.
  if (work?.final?.tool_calls) return { work };
  for (const pass of ["", "again/"]) {
    if (!work) break;
    const checked = await checkSequentialStep(run, `${scope}${pass}gate`, step, sequentialStepText(step, work));
    const outcome = getStepOutcome(step, checked.pass, pass === "");
    const written = step.role === "draft" || step.role === "revise" ? [work.draft] : [];
    await recordRound(
      run,
      written,
      { round: index + 1, role: step.role, outcome, reasons: checked.reasons },
      `${scope}${pass}round`,
    );
    if (outcome === "unchecked" && step.gate)
      await run.notice(
        `${scope}unchecked`,
        `Step ${index + 1} (${step.role}) could not be checked, and the work went on without that check: ${checked.reasons.join("; ")}`,
        "step_failed",
      );
    if (outcome === "passed" || outcome === "unchecked") return { work };
    const retried =
      outcome === "sent_back" ? await retryRejectedStep(run, `${scope}again/`, step, work, checked.reasons) : null;
    if (!retried) {
      const what = checked.pass === null ? "could not be checked" : "did not pass its check";
      await run.notice(
        `${scope}stopped`,
        `Step ${index + 1} (${step.role}) ${what}, so the work stopped there: ${checked.reasons.join("; ")}`,
        "step_failed",
      );
      return { work: null, unchecked: checked.pass === null ? work : undefined };
    }
    work = retried;
  }
  return { work: null };
}

/** A check that cannot be run stops the work only if the user set it. */
function getStepOutcome({ gate }: SequentialStep, pass: boolean | null, isFirstTry: boolean): Round["outcome"] {
  if (!gate || (pass === null && gate.automatic)) return "unchecked";
  if (pass) return "passed";
  return pass === false && isFirstTry ? "sent_back" : "stopped";
}

function sequentialStepText({ role }: SequentialStep, { draft, critiques, final }: SequentialStepOutput): string {
  return final?.text ?? (role === "critique" ? JSON.stringify({ issues: critiques.flat() }) : draft.blind);
}

/** A member that has failed in this run is not asked again. */
function withoutFailedMembers(run: Run, key: string, seats: readonly Member[]): Promise<Member[]> {
  const names = (): string[] => run.finishedCalls().flatMap(({ seat, outcome }) => (outcome.ok ? [] : seat));
  return run.decide(key, names).then((failedNames) => seats.filter(({ name }) => !failedNames.includes(name)));
}

async function produceStepOutput(
  run: Run,
  scope: string,
  step: SequentialStep,
  before: SequentialStepOutput | null,
): Promise<SequentialStepOutput | null> {
  const { instructions } = step;
  if (before && step.role === "final") {
    const final = await askChairman(
      run,
      toChairmanInput(before),
      joinParagraphs(FINAL_STEP_INSTRUCTIONS, instructions),
    );
    return final && { ...before, final };
  }
  const seats = await withoutFailedMembers(run, `${scope}seats`, step.seats);
  if (before && step.role === "critique") {
    const critics = seats.filter(({ label }) => label !== before.draft.label);
    return {
      ...before,
      critiques: [
        ...before.critiques,
        ...(await collectCritiques(run, { scope, critics, draft: before.draft, instructions })),
      ],
    };
  }
  for (const member of seats) {
    const draft = before
      ? await rewriteDraft(run, `${scope}revise/${member.name}`, member, before.draft, {
          points: before.critiques.flat(),
          instructions,
        })
      : await writeFirstDraft(run, `${scope}${member.name}/`, member, instructions);
    if (draft) return { draft, critiques: [] };
  }
  return null;
}

async function writeFirstDraft(run: Run, scope: string, member: Member, instructions?: string): Promise<Answer | null> {
  const [answer] = (
    await collectAnswers(run, { scope, members: [member], format: instructions, patient: true, isLastHope: true })
  ).answers;
  if (!answer || getMemberSchema(run.brief)) return answer ?? null;
  const { text, short_answer } = readRevision(answer.text);
  return {
    ...toAnswer(member, { text, truncated: answer.truncated }),
    short_answer,
    checkFailure: answer.checkFailure,
  };
}

async function rewriteDraft(
  run: Run,
  key: string,
  member: Member,
  draft: Answer,
  { points, instructions }: { points: string[]; instructions?: string },
): Promise<Answer | null> {
  const material = [
    { title: "Draft", text: draft.blind },
    ...checkFailureBlocks([draft], () => "the draft"),
    { title: "Points", text: JSON.stringify(points) },
  ];
  const task = joinParagraphs(REDRAFT_INSTRUCTIONS, instructions);
  const revision = await rewriteAnswer(run, { key, member, task, material });
  return revision && ((await checkRevisions(run, `${key}/`, [revision], () => draft))[0] ?? null);
}

async function retryRejectedStep(
  run: Run,
  scope: string,
  step: SequentialStep,
  work: SequentialStepOutput,
  reasons: string[],
): Promise<SequentialStepOutput | null> {
  if (work.final) {
    // This is not a second synthesis: the chairman sees only its own text and the check's reasons.
    const blocks = [
      { title: "Draft", text: work.final.text },
      { title: "Points", text: JSON.stringify(reasons) },
    ];
    const { schema } = run.brief;
    const format = joinParagraphs(
      "Reply with the finished work alone, in the same form.",
      !run.plan.blind_chairman && describeStandingInstructions(run.brief),
      schema && describeSchema(schema),
    );
    const instructions = { name: "revise", task: REDRAFT_INSTRUCTIONS, format } as const;
    const messages = buildStagePrompt(run, instructions, fenced(blocks), step.instructions);
    const call = { key: `${scope}revise`, stage: "revise", seat: work.final.seat, messages } as const;
    const outcome = await requestInSchema(run, schema, call);
    const critiques = [...work.critiques, reasons];
    return outcome.ok ? { ...work, critiques, final: { ...outcome, seat: work.final.seat } } : null;
  }
  if (step.role === "critique") {
    const instructions = joinParagraphs(
      step.instructions,
      "An earlier critique was rejected for these reasons:",
      fenced([{ title: "Reasons", text: reasons.join("\n") }]),
    );
    return produceStepOutput(run, scope, { ...step, instructions }, { ...work, critiques: [] });
  }
  const draft = await rewriteDraft(run, `${scope}revise`, work.draft.member, work.draft, {
    points: reasons,
    instructions: step.instructions,
  });
  return draft && { draft, critiques: [] };
}
