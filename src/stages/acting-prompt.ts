/** The prompt of a chairman that holds the caller's tools. It has the real conversation, and the council's advice. */
import { documentBlocks } from "../core/rules/documents.js";
import { type FencedBlock, fenced } from "../core/rules/fence.js";
import type { CallerTools, ToolStep } from "../core/schema/caller.js";
import type { MessageInput, MultipartMessage } from "../core/schema/message.js";
import type { Seat } from "../core/schema/plan.js";
import type { Run } from "../runtime/run.js";
import { describeSchema, describeStandingInstructions, describeToolChoice } from "./caller-prompt.js";
import { joinParagraphs, UNTRUSTED_TEXT_WARNING } from "./prompt.js";

const ACTING_INSTRUCTIONS = `You are the user's assistant. A council of other models has advised you on the user's last message, and their advice stands before it. Weigh their reasons: the standings are advice too, and a lone dissenter may be right. They could not call your tools, so trust a tool's result over them.
Then act: call the tools that the task needs, or give the answer. The user has not seen the advice, so do not mention it or its labels.`;

/** Each step adds only to the end of it, so that a provider can read the rest from its cache. */
export function buildActingPrompt(
  run: Run,
  tools: CallerTools,
  advice: readonly FencedBlock[],
  seat: Seat,
): MessageInput[] {
  const { brief, plan } = run;
  const system = joinParagraphs(
    plan.prompts.synthesis ?? ACTING_INSTRUCTIONS,
    UNTRUSTED_TEXT_WARNING,
    describeStandingInstructions(brief),
    brief.schema && `When you call no tool, this holds. ${describeSchema(brief.schema)}`,
    brief.ruling && `The user has ruled: ${brief.ruling}`,
    describeToolChoice(tools),
  );
  const question = joinParagraphs(fenced([...documentBlocks(brief), ...advice]), brief.question);
  const steps = tools.steps.flatMap((step) => {
    const kept = plan.step_provider_data?.[step.calls[0]?.id ?? ""];
    return toStepMessages(step, kept?.model === seat.model ? kept.data : undefined);
  });
  return [
    { role: "system", content: system },
    ...brief.history,
    { role: "user", content: question, images: brief.images, cache: true },
    ...steps,
  ];
}

function toStepMessages({ text, calls }: ToolStep, provider_data: unknown): MultipartMessage[] {
  const callParts = calls.map(({ id, name, input }) => ({ type: "tool_call" as const, id, name, input }));
  return [
    {
      role: "assistant",
      content: [...(text.trim() ? [{ type: "text" as const, text }] : []), ...callParts],
      provider_data,
    },
    {
      role: "tool",
      cache: true,
      content: calls.map(({ id, name, output }) => ({ type: "tool_result", call_id: id, name, output })),
    },
  ];
}
