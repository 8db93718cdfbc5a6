/** The chairman acts with the caller's tools: it calls some, for the caller to run, or it answers. */
import { createToolCallId, findToolCallProblems, needsActingChairman } from "../core/rules/caller-format.js";
import type { FencedBlock } from "../core/rules/fence.js";
import type { Outcome, SuccessfulReply } from "../core/schema/call.js";
import type { CallerTools } from "../core/schema/caller.js";
import type { MessageInput } from "../core/schema/message.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallSpec } from "../runtime/call.js";
import type { Run } from "../runtime/run.js";
import { buildActingPrompt } from "./acting-prompt.js";
import { callChairmanWithFallback, type Synthesis } from "./chairman.js";
import { findAnswerProblems, findValueProblems } from "./schema-answer.js";
import { validateOrRepair } from "./validated-reply.js";

const REPAIR_INSTRUCTIONS = "Your reply was not used, and no tool was run. Give it again, corrected.";

export async function askActingChairman(
  run: Run,
  tools: CallerTools,
  advice: FencedBlock[],
): Promise<Synthesis | null> {
  const synthesis = await callChairmanWithFallback(run, {
    messages: (_quick, seat) => buildActingPrompt(run, tools, advice, seat),
    request: (call) => requestAction(run, tools, call),
    needsTools: needsActingChairman(tools),
  });
  if (!synthesis?.tool_calls) return synthesis;
  const calls = keepAllowedCalls(tools, synthesis);
  const tool_calls = calls.map((call, index) => ({ ...call, id: createToolCallId(run.id, index) }));
  const { provider_data: data, seat } = synthesis;
  const own = data !== undefined && { [createToolCallId(run.id, 0)]: { model: seat.model, data } };
  await run.record("synthesis/tools", {
    type: "tools.requested",
    advice,
    step_provider_data: { ...run.plan.step_provider_data, ...own },
  });
  return { ...synthesis, tool_calls, truncated: false };
}

/** Not every provider can be told to make one call at a time. The model can make the others in its next step. */
function keepAllowedCalls({ parallel }: CallerTools, { tool_calls = [] }: SuccessfulReply): typeof tool_calls {
  return parallel ? tool_calls : tool_calls.slice(0, 1);
}

async function requestAction(run: Run, tools: CallerTools, call: CallSpec<MessageInput>): Promise<Outcome> {
  let spec: typeof call = {
    ...call,
    tools: tools.definitions,
    toolChoice: tools.choice,
    parallelToolCalls: tools.parallel,
  };
  let first = await run.call(spec);
  // Chat front ends attach their tools to every question, and most questions need none.
  if (!first.ok && first.failure.cause === "no_tools" && !needsActingChairman(tools)) {
    const text = `The chairman ${call.seat.model} cannot call tools, so it was asked without them.`;
    await run.notice(`${call.key}/tools`, text, "tools_unused");
    spec = { ...call, key: `${call.key}/without-tools` };
    first = await run.call(spec);
  }
  return validateOrRepair(run, spec, first, {
    subject: run.brief.schema ? "the request's tools and schema" : "the request's tools",
    findProblems: (reply) => findActionProblems(run, tools, reply),
    repairInstructions: REPAIR_INSTRUCTIONS,
  });
}

async function findActionProblems(run: Run, tools: CallerTools, reply: SuccessfulReply): Promise<string[]> {
  const calls = keepAllowedCalls(tools, reply);
  const problems = findToolCallProblems(tools, calls);
  if (problems.length > 0) return problems;
  if (calls.length === 0) return run.brief.schema ? findAnswerProblems(run, run.brief.schema, reply) : [];
  for (const { name, input } of calls) {
    const tool = tools.definitions.find((each) => each.name === name);
    const faults = tool?.strict ? await findValueProblems(tool.parameters, input) : [];
    problems.push(...faults.map((fault) => `In the arguments of ${name}: ${fault}`));
  }
  return problems;
}

/** Such a run has no answer unless a chairman wrote it, and is not begun if none could. */
export async function concludeOnlyWithChairman(run: Run, deliberate: () => Promise<Conclusion>): Promise<Conclusion> {
  const conclusion = run.plan.chairman_disabled ? null : await deliberate();
  if (conclusion?.answer_source === "synthesis") return conclusion;
  const task = run.brief.caller_tools?.steps.length ? "answer the tools' results" : "make the required tool call";
  const cause = conclusion
    ? "none did"
    : "this council has none. Use a topology other than vote, with its chairman enabled";
  if (!run.signal.aborted) await run.notice("final/tools", `Only a chairman can ${task}, and ${cause}.`);
  return {};
}
