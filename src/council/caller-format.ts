/** Checks a caller's schema and tools before any call, and fits the run's plan to them. */
import { type CallerFormat, checkImage } from "../config/brief.js";
import { isCallRequired, needsActingChairman } from "../core/rules/caller-format.js";
import { keepStart } from "../core/rules/cut-text.js";
import { isNestedDeeperThan } from "../core/rules/json-answer.js";
import { type CallerTools, TOOL_TURN_TOPOLOGY } from "../core/schema/caller.js";
import { LIMITS } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Brief, Notice, Plan } from "../core/schema/plan.js";
import type { RunRequest } from "../core/schema/request.js";
import { TOOL_NAME_PATTERN } from "../tools/mcp-names.js";
import { isStandardSchema, resolveAnswerSchema } from "./answer-schema.js";
import type { ChatTurn } from "./options.js";

function refuse(problem: string): never {
  throw new CouncilError("invalid_request", problem);
}

/** Only what was given is set, since a batch's results are keyed by the brief. */
export async function resolveCallerFormat(
  request: RunRequest,
  { tools, plain, earlierImages }: ChatTurn,
): Promise<CallerFormat> {
  const schema = await resolveAnswerSchema(request.schema);
  if ((schema || tools) && request.verdict === "binary")
    refuse(
      `A binary verdict has a form of its own. Drop the verdict, or ask for it in ${schema ? "the schema" : "words"}.`,
    );
  const caller_tools = tools && (await checkCallerTools(tools));
  earlierImages?.forEach(checkImage);
  return { ...(schema && { schema }), ...(caller_tools && { caller_tools }), ...(plain && { plain }) };
}

async function checkCallerTools(tools: CallerTools): Promise<CallerTools> {
  const { definitions, choice, steps } = tools;
  if (definitions.length > LIMITS.caller_tools)
    throw new CouncilError(
      "too_large",
      `There are ${definitions.length} tools, and the limit is ${LIMITS.caller_tools}. Send fewer.`,
    );
  if (isNestedDeeperThan([definitions, steps], LIMITS.json_depth))
    throw new CouncilError(
      "too_large",
      `A tool's parameters or arguments are nested more than ${LIMITS.json_depth} levels deep. Flatten them.`,
    );
  const names = definitions.map(({ name }) => name);
  for (const [index, { name, parameters }] of definitions.entries()) {
    if (!TOOL_NAME_PATTERN.test(name))
      refuse(`A tool cannot be named "${keepStart(name, 100)}". Use up to 64 letters, digits, dashes and underscores.`);
    if (names.indexOf(name) < index) refuse(`Two tools are named ${name}. Give each its own name.`);
    if ((parameters.type ?? "object") !== "object") refuse(`The parameters of ${name} must have the type "object".`);
  }
  if (typeof choice === "object" && !names.includes(choice.name))
    refuse(
      `The tool choice names "${keepStart(choice.name, 100)}", which is not among the tools. Add it, or choose another.`,
    );
  if (isCallRequired({ choice }) && names.length === 0)
    refuse("A tool call is required, but there are no tools. Send some.");
  if (!definitions.some(({ strict }) => strict)) return tools;
  const { checkJsonSchema } = await import("../tools/json-schema/check-schema.js");
  const checked = definitions.map((tool) =>
    tool.strict ? { ...tool, parameters: checkJsonSchema(tool.parameters, `The schema of ${tool.name}`) } : tool,
  );
  return { ...tools, definitions: checked };
}

export function adaptToCaller(
  { plan: given, brief }: { plan: Plan; brief: Brief },
  request: RunRequest,
  { tools, parent }: ChatTurn,
): { plan: Plan; brief: Brief } {
  if (given.topology === TOOL_TURN_TOPOLOGY)
    refuse(`${TOOL_TURN_TOPOLOGY} only continues a chat's tool loop. Choose another topology.`);
  const plan: Plan = isStandardSchema(request.schema) ? { ...given, has_own_validator: true } : given;
  if (!tools) return { plan, brief };
  const withNotice = (notice: Notice): Plan => ({ ...plan, notices: [...plan.notices, notice] });

  // Chat front ends attach their tools to every question, so a council that cannot use them still answers.
  if ((plan.chairman_disabled || plan.blind_chairman) && !needsActingChairman(tools)) {
    const text = `Your tools were not offered, since this council's chairman is ${plan.chairman_disabled ? "not used" : "blind"}.`;
    return { plan: withNotice({ text, flag: "tools_unused" }), brief: { ...brief, caller_tools: undefined } };
  }
  if (plan.blind_chairman && !plan.chairman_disabled)
    refuse(
      "council.blind_chairman keeps the conversation from the chairman, so it cannot use your tools. Leave out the tools, or turn that setting off.",
    );
  if (!parent) return { plan, brief };
  const turn = withNotice({ text: `This continues run ${parent.runId}. The members were not asked again.` });
  const step_provider_data = parent.stepProviderData;
  return { plan: { ...turn, topology: TOOL_TURN_TOPOLOGY, tools: undefined, steps: [], step_provider_data }, brief };
}
