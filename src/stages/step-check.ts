/** The check after a step of a sequence, which stops an early error from reaching later steps. */
import { z } from "zod";
import { statesApproval } from "../core/rules/approval.js";
import { RESPONSE_SCHEMAS, readCheckResult } from "../core/rules/replies.js";
import { getErrorMessage } from "../core/schema/errors.js";
import type { Seat, SequentialStep } from "../core/schema/plan.js";
import { withTimeout } from "../runtime/clock.js";
import type { Check, Run } from "../runtime/run.js";
import { buildJudgingPrompt } from "./prompt.js";
import { describeUnusableReply, requestStructuredReply } from "./structured-reply.js";

/** `pass` is null when the check itself failed, which says nothing about the work. */
export interface StepCheckResult {
  pass: boolean | null;
  reasons: string[];
}

const STEP_CHECK_INSTRUCTIONS =
  "Check one step of a piece of work before it is passed on. Fail it only for a definite error or for not doing what was asked, and say exactly what must change.";
const STEP_CHECK_FORMAT = 'Reply with JSON only: {"reasons": [text], "pass": true | false}';

/** The free checks come first, so that no call is spent on work that they reject. */
export async function checkSequentialStep(
  run: Run,
  key: string,
  step: SequentialStep,
  text: string,
): Promise<StepCheckResult> {
  const { schema, function: name, model } = step.gate ?? {};
  const check = name === undefined ? undefined : run.tools.checks[name];
  let checked: StepCheckResult = schema ? checkAgainstSchema(schema, text) : { pass: true, reasons: [] };
  if (checked.pass && check) checked = await run.decide(`${key}/function`, () => checkWithFunction(run, check, text));
  if (checked.pass && model) checked = await checkWithModel(run, key, { seat: model, step, text });
  return checked;
}

function checkAgainstSchema(schema: Record<string, unknown>, text: string): StepCheckResult {
  let value: unknown;
  try {
    value = JSON.parse(/^```\w*\n([\s\S]*)\n```$/.exec(text)?.[1] ?? text);
  } catch {
    return { pass: false, reasons: [`It must be only JSON, fitting this schema: ${JSON.stringify(schema)}`] };
  }
  const issues = z.fromJSONSchema(schema).safeParse(value).error?.issues ?? [];
  return {
    pass: issues.length === 0,
    reasons: issues.map(({ path, message }) => `${path.join(".") || "the JSON"}: ${message}`),
  };
}

async function checkWithFunction(run: Run, check: Check, text: string): Promise<StepCheckResult> {
  try {
    const limit = { clock: run.clock, ms: Math.min(run.plan.per_model_ms, run.timeLeft()), signal: run.signal };
    const { pass, reasons = [] } = await withTimeout(limit, () => check(text));
    return { pass: pass === true, reasons };
  } catch (error) {
    return { pass: null, reasons: [`the check's function failed (${getErrorMessage(error)})`] };
  }
}

async function checkWithModel(
  run: Run,
  key: string,
  { seat, step, text }: { seat: Seat; step: SequentialStep; text: string },
): Promise<StepCheckResult> {
  const blocks = [{ title: `The ${step.role} step's output`, text }];
  const messages = buildJudgingPrompt(
    run,
    { name: "check", task: STEP_CHECK_INSTRUCTIONS, format: STEP_CHECK_FORMAT },
    blocks,
    step.instructions && `The step was told: ${step.instructions}`,
  );
  const reply = await requestStructuredReply(
    run,
    { key: `${key}/check`, stage: "check", seat, messages, shape: RESPONSE_SCHEMAS.check },
    { read: readCheckResult, keepsObjections: ({ pass }, first) => !pass || statesApproval(first) },
  );
  return reply.value ?? { pass: null, reasons: [`${seat.model} could not check it: ${describeUnusableReply(reply)}`] };
}
