import type { CallerTools } from "../core/schema/caller.js";
import type { Conclusion } from "../core/schema/result.js";
import type { CallPlanningInput, PlannedCalls } from "../runtime/outline.js";
import type { Run } from "../runtime/run.js";
import { askActingChairman } from "../stages/act.js";
import { concludeWithSynthesis } from "../stages/synthesize.js";
import { planSynthesisCall } from "./outline-steps.js";

/** A turn that only brings the results of the caller's tools. The council has advised already, so it costs one call. */
export async function toolTurn(run: Run): Promise<Conclusion> {
  const tools = run.brief.caller_tools as CallerTools;
  const action = await askActingChairman(run, tools, tools.advice ?? []);
  return action ? concludeWithSynthesis(run, action, { answers: [] }) : {};
}

toolTurn.outline = (input: CallPlanningInput): PlannedCalls[] => [
  planSynthesisCall(input, {
    reads: [],
    receives: "the conversation, the council's earlier advice and the tools' results",
    returns: "tool calls, or the answer",
  }),
];
