import type { Run } from "../runtime/run.js";
import type { Conclusion } from "../schema/result.js";
import { chair } from "./chair.js";
import { bestAnswer, tooFewToDeliberate } from "./last-rung.js";
import { CHAIRMAN_TASK, type Deliberation, synthesisPrompt } from "./synthesis-prompt.js";

/** Stage 3: the chairman's synthesis, or failing that a member's own answer, named as such. */
export async function synthesize(run: Run, deliberation: Deliberation): Promise<Conclusion> {
  const { answers, standings = [] } = deliberation;
  const early = await tooFewToDeliberate(run, answers);
  if (early) return early;

  const instructions = { name: "synthesis" as const, task: CHAIRMAN_TASK, format: "Write in Markdown." };
  const synthesis = await chair(run, { messages: (quick) => synthesisPrompt(run, deliberation, instructions, quick) });
  if (!synthesis) {
    const best = await bestAnswer(run, answers, standings);
    return { ...best, verdict_source: run.plan.chairman_disabled ? "chairman_disabled" : null };
  }
  if (synthesis.truncated)
    await run.notice(
      "synthesis/cut",
      "The synthesis was cut off at its output cap. Raise the chairman's max_tokens.",
      "truncated",
    );
  return { answer: synthesis.text, answer_model: synthesis.seat.model, answer_source: "synthesis" };
}
