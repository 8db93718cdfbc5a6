/** How the caller's instructions, schema and tools are put to the models. */
import { getMemberSchema } from "../core/rules/caller-format.js";
import { toolStepBlocks } from "../core/rules/documents.js";
import type { FencedBlock } from "../core/rules/fence.js";
import type { CallerTools, JsonSchema } from "../core/schema/caller.js";
import type { Brief } from "../core/schema/plan.js";

export function describeSchema(schema: JsonSchema): string {
  return `Reply with JSON alone, and with no code fence. It must fit this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** A format of ours, such as a closing "Answer:" line, which a member that writes to a schema cannot follow. */
export function unlessSchema(brief: Brief, format: string): string | undefined {
  return getMemberSchema(brief) ? undefined : format;
}

export function describeStandingInstructions({ system }: Brief): string | undefined {
  return (
    system &&
    `The user's standing instructions follow. Obey them. On format, language, length and citing, they override everything above.\n\n${system}`
  );
}

export function describeToolChoice({ choice, parallel }: CallerTools): string {
  if (choice === "none") return "No tool may be called now.";
  const demand = choice === "auto" ? "" : `${choice === "required" ? "A tool" : choice.name} must be called now.`;
  return [demand, parallel ? "" : "Only one tool may be called at a time."].join(" ").trim();
}

const listTools = ({ definitions }: CallerTools): string =>
  definitions.map(({ strict: _strict, ...tool }) => JSON.stringify(tool)).join("\n");

/** For a member, who may be all that the user reads if the chairman fails. */
export function describeAdvisersTask({ caller_tools: tools }: Brief): string | undefined {
  if (!tools?.definitions.length) return undefined;
  const task =
    "Another assistant will read your reply and then act, with the tools below. You cannot call those, and must not make up their results. If they are not needed, just answer the user. Otherwise say which to call, with what arguments, and how to use what they return.";
  return [task, describeToolChoice(tools), listTools(tools)].filter(Boolean).join("\n");
}

/** For a stage that judges answers: what their authors were told of the caller's schema and tools. */
export function callerFormatBlocks(brief: Brief): FencedBlock[] {
  const [schema, tools] = [getMemberSchema(brief), brief.caller_tools];
  return [
    ...(schema ? [{ title: "The JSON Schema that the answers follow", text: JSON.stringify(schema) }] : []),
    ...(tools ? [{ title: "The tools of the assistant that the authors advise", text: listTools(tools) }] : []),
    ...(tools?.steps.flatMap(toolStepBlocks) ?? []),
  ];
}
