import { createBrief } from "../config/brief.js";
import { listUserLinks } from "../core/rules/lookups.js";
import type { BulkCommand } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import type { Brief, Plan } from "../core/schema/plan.js";
import { GATE_TOPOLOGY_NAME } from "../gate/result.js";
import { adaptToCaller, resolveCallerFormat } from "./caller-format.js";
import { checkNewRunTools } from "./check-tools.js";
import { type CouncilContext, newRunId } from "./context.js";
import { addConversation, resolveQuestionRequest } from "./follow-up.js";
import type { Job } from "./job.js";
import type { ModelRegistry } from "./options.js";
import { DEFAULT_MODELS_NOTICE, planRun, planRunOrDefault } from "./plan-run.js";
import { readRequestFiles } from "./read-files.js";
import { findRunsToReuse } from "./reuse-replies.js";

export interface RunInput {
  /** The journal that the run begins or resumes with. */
  past: StoredEvent[];
  /** For a redo of the synthesis: the whole journal of the run that it builds on. */
  parentEvents?: readonly StoredEvent[];
  objects: ModelRegistry;
}

const NOTHING_TO_FETCH_NOTICE =
  "Members can fetch nothing from the web, since the question gives no address and tools.search names no search service.";

/** A dry run gives `noteRefusal`, which keeps what a check throws, so that the rest of the run can still be shown. */
export async function prepareQuestionRun(
  context: CouncilContext,
  { question, options, origin }: Extract<Job, { kind: "ask" }>,
  noteRefusal?: (check: () => unknown) => Promise<void>,
): Promise<RunInput> {
  const {
    signal,
    run_id = newRunId(),
    data,
    unattended: _unattended,
    fileNotices = [],
    hasCallerAddresses,
    callerFolders,
    rowId,
    chat = {},
    ...requested
  } = options;
  if (!/^[a-z\d][a-z\d-]{0,63}$/.test(run_id) || run_id === "last") {
    throw new CouncilError("invalid_request", "A run_id is up to 64 lower-case letters, digits and dashes.");
  }
  const { request: given, objects, earlier } = await resolveQuestionRequest(context, requested);
  const read = await readRequestFiles(context, given, {
    signal,
    isFromCaller: hasCallerAddresses,
    folders: callerFolders,
  });
  const request = read.options;
  const questionBrief = createBrief(question, request, await resolveCallerFormat(request, chat));
  const planWithSeed = async (seed: number | undefined): ReturnType<typeof planRunOrDefault> =>
    noteRefusal
      ? planRunOrDefault(context, { ...request, seed }, objects)
      : { plan: await planRun(context, { ...request, seed }, objects), setupError: null };
  let { plan, setupError } = await planWithSeed(request.seed);
  if (request.reuse && plan.topology !== GATE_TOPOLOGY_NAME) {
    const { runIds, seed } = await findRunsToReuse(context, questionBrief.question, plan);
    plan = { ...(await planWithSeed(request.seed ?? seed)).plan, reuses_runs: runIds };
  }
  if (setupError) {
    await noteRefusal?.(() => Promise.reject(setupError));
    plan.notices.push({ text: DEFAULT_MODELS_NOTICE });
  }
  if (plan.topology === GATE_TOPOLOGY_NAME)
    throw new CouncilError(
      "invalid_request",
      "The gate reviews a change, not a question. Use `llm-council gate`, or `verify`.",
    );

  const adapted = adaptToCaller({ plan, brief: questionBrief }, request, chat);
  plan = adapted.plan;
  if (plan.check && rowId !== undefined) plan.check.row_id = context.guard.withholdKeys(rowId);
  if (earlier?.plan.check && !plan.check)
    plan.notices.push({
      text: "The earlier run's answers were checked, and these are not. A follow-up has a check only if you give it again.",
    });
  plan.notices.push(...[...fileNotices, ...read.notices].map((text) => ({ text })));
  const checkTools = (): void => checkNewRunTools(context, plan.tools, request);
  await (noteRefusal ? noteRefusal(checkTools) : checkTools());
  const hasAddress = listUserLinks(questionBrief).length > 0 || earlier !== null;
  if (plan.tools?.web && !context.settings.tools.web.search && !hasAddress)
    plan.notices.push({ text: NOTHING_TO_FETCH_NOTICE });
  if (earlier?.plan.tools && !plan.tools)
    plan.notices.push({
      text: "The earlier run's members had tools, and these have none. A follow-up has tools only if you ask for them again.",
    });

  const { brief, notices } = addConversation({ ...adapted.brief, data }, earlier, plan, chat.earlierImages);
  plan.notices.push(...notices);
  const start = { brief, plan, parent_run_id: earlier?.runId ?? chat.parent?.runId ?? null, ...(origin && { origin }) };
  return { objects, past: [createStartEvent(context, run_id, start)] };
}

export function createStartEvent(
  { clock }: CouncilContext,
  run_id: string,
  run: { brief: Brief; plan: Plan; parent_run_id: string | null; origin?: BulkCommand },
): StoredEvent {
  return { type: "run.started", ...run, run_id, at: new Date(clock.now()).toISOString(), seq: 1 };
}
