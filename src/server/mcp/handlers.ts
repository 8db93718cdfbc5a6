/** What each tool does. */

import type { CallToolResult } from "@modelcontextprotocol/server";
import { planAsText } from "../../core/report/plan.js";
import { CouncilError } from "../../core/schema/errors.js";
import type { Health } from "../../core/schema/health.js";
import { AdmissionError } from "../admission-error.js";
import { type CouncilService, isInProgress } from "../service.js";
import { gateToToolResult, runToToolResult, toSizeLimitedToolResult } from "./reply.js";
import { isProjectFolder } from "./roots.js";
import type { ToolInput, ToolName } from "./tools.js";
import { type McpToolCall, waitAndCancelOnAbort, waitWithProgress } from "./wait.js";

type ToolHandlers = {
  [Name in ToolName]: (input: ToolInput<Name>, service: CouncilService, call: McpToolCall) => Promise<CallToolResult>;
};

const TOOL_HANDLERS: ToolHandlers = {
  async consult_council(input, service, call) {
    const { query, confidence, verdict_type, include_details, include_dissent, wait_seconds, repo, ...rest } = input;
    const request = { ...rest, repo: repo === true ? "." : repo, tier: confidence, verdict: verdict_type };
    const { cwd } = service.council.internals.settings;
    const folders = call.isRemote
      ? undefined
      : [...call.roots, ...(call.roots.length === 0 || isProjectFolder(cwd) ? [cwd] : [])];
    const run = await service.ask(query, request, { unattended: call.isRemote || undefined, folders });
    const result = await waitAndCancelOnAbort(service, run, wait_seconds, call);
    const isRaw = rest.on_partial === "return_raw" && result.flags.includes("member_lost");
    return runToToolResult(result, { include_details: include_details ?? isRaw, include_dissent });
  },

  async verify({ snapshot_id, target_paths, wait_seconds, ...rest }, service, call) {
    const options = {
      ...(call.roots[0] && { cwd: call.roots[0] }),
      ...rest,
      snapshot: snapshot_id,
      paths: target_paths,
      unattended: call.isRemote || undefined,
    };
    return gateToToolResult(
      await waitAndCancelOnAbort(service, await service.verify(options, call), wait_seconds, call),
    );
  },

  async council_health_check(input, service, { request }) {
    const health = await service.health(input, request.signal);
    return toSizeLimitedToolResult(formatHealth(health), health);
  },

  async plan_council({ task, ...options }, service, { request }) {
    const plan = await service.plan(task, options, request.signal);
    return toSizeLimitedToolResult(planAsText(plan), plan);
  },

  async get_run(input, service, call) {
    const { run_id, status } = await service.council.find(input.run_id);
    const result = isInProgress(status)
      ? waitWithProgress(service, run_id, input.wait_seconds, call)
      : service.council.get(run_id);
    return runToToolResult(await result, input);
  },

  async cancel_run({ run_id }, service) {
    return { ...runToToolResult(await service.cancel(run_id), {}), isError: false };
  },
};

/** A failure is a result, so that the agent reads its cause and remedy. */
export async function callTool(name: ToolName, input: unknown, call: McpToolCall): Promise<CallToolResult> {
  let service: CouncilService | undefined;
  try {
    service = await call.service();
    return await TOOL_HANDLERS[name](input as never, service, call);
  } catch (error) {
    const isKnown = error instanceof CouncilError || error instanceof AdmissionError;
    if (!isKnown && !service) throw error;
    if (!isKnown) service?.reportError(`${name} failed`, error);
    const text = isKnown ? error.message : "The server had an internal error. Its log has the details.";
    return { content: [{ type: "text", text: service?.council.internals.scrub(text) ?? text }], isError: true };
  }
}

function formatHealth(health: Health): string {
  const {
    ready,
    deep,
    seats,
    breakers,
    chairman_fallback_mode: mode,
    chairman_fallback_candidates: candidates,
  } = health;
  return [
    !ready ? "Not ready." : deep ? "Ready." : "Ready, as far as can be checked without calling a model.",
    ...health.problems,
    `Tier: ${health.tier}.`,
    ...seats.map(({ role, name, model, status }) => `- ${role} ${name}: ${status}, breaker ${breakers[model]}`),
    `Chairman fallback: ${mode}; candidates: ${candidates.join(", ") || "none"}.`,
    ...health.config_warnings.map((warning) => `Warning: ${warning}`),
  ].join("\n");
}
