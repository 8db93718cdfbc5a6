/** Turns a job into a run that is ready to start. Whatever can be refused is refused here, at no cost. */

import { getStartEvent } from "../core/fold/result.js";
import { needsActingChairman } from "../core/rules/caller-format.js";
import { CouncilError } from "../core/schema/errors.js";
import type { EventOfType, StoredEvent } from "../core/schema/events.js";
import type { Plan } from "../core/schema/plan.js";
import type { Conclusion } from "../core/schema/result.js";
import type { ModelClient } from "../providers/model-clients.js";
import type { RunExecution } from "../runtime/execute-run.js";
import type { PlannedCalls } from "../runtime/outline.js";
import type { Run, RunDependencies, Topology } from "../runtime/run.js";
import { listCallableSeats, seatKey } from "../runtime/seats.js";
import { concludeOnlyWithChairman } from "../stages/act.js";
import { checkConclusion } from "../stages/check-conclusion.js";
import { concludeWithObject } from "../stages/schema-answer.js";
import { createObjectValidator } from "./answer-schema.js";
import { findImageRefusal } from "./check-images.js";
import { checkSavedRunTools } from "./check-tools.js";
import { createChecker } from "./checker.js";
import type { CouncilContext } from "./context.js";
import { requireStore } from "./context.js";
import { guardNewRun } from "./guard-new-run.js";
import type { Job } from "./job.js";
import type { RunInput } from "./new-run.js";
import { prepareQuestionRun } from "./new-run.js";
import type { ModelRegistry, ResumeOptions } from "./options.js";
import { resolveRequest } from "./plan-run.js";
import { prepareSynthesisRedo } from "./redo.js";
import { loadReusableReplies } from "./reuse-replies.js";
import { findSpendCapRefusal } from "./spend-cap.js";
import { findTopology, planRunCalls } from "./topology.js";

export type RunResources = Pick<RunExecution, "topology" | "outline" | "clients"> & {
  /** What this run has in addition to the council's own dependencies. */
  dependencies?: Partial<RunDependencies>;
};

export interface PreparedRun extends RunResources {
  runId: string;
  /** A new run's first events, or a saved run's journal. */
  past: StoredEvent[];
  /** The first event with the secrets that it was given, for a hash. It must not be stored or sent. */
  unguardedStart: EventOfType<"run.started">;
  /** False when the job resumes a run that is saved already. */
  isNew: boolean;
}

/** A ruling, or a resume with another chairman, starts a new run that redoes only the synthesis. */
export function isSynthesisRedo(job: Job): boolean {
  return job.kind === "decide" || (job.kind === "resume" && Boolean(job.options.chairman));
}

export async function prepareJob(context: CouncilContext, job: Job): Promise<PreparedRun> {
  const run = await loadRunInput(context, job);
  const isNew = job.kind !== "resume" || isSynthesisRedo(job);
  const past = isNew ? await guardNewRun(context.guard, run.past) : run.past;
  const { run_id, plan, brief } = getStartEvent(past);
  const topology = await findTopology(context, plan.topology);
  assertToolsAvailable(context, plan);
  if (job.kind === "resume" || job.kind === "decide") checkSavedRunTools(context, plan.tools, run.parentEvents ?? past);
  const given = job.kind === "verify" ? undefined : job.options.check;
  const checker = await createChecker(
    context,
    plan,
    { question: brief.question },
    { given, isSaved: job.kind !== "ask" },
  );
  const schema = job.kind === "verify" ? undefined : (job.options.schema ?? context.defaults.schema);
  const validateObject = plan.has_own_validator && createObjectValidator(schema);
  const clients = await resolveClients(context, plan, run.objects);
  const outline = (): PlannedCalls[] => planRunCalls(context, topology, plan, brief);
  const prepared = {
    runId: run_id,
    past,
    unguardedStart: getStartEvent(run.past),
    isNew,
    topology: (each: Run) => concludeAsPromised(each, topology),
    outline,
    clients,
    dependencies: { checker, validateObject, findReusableReply: await loadReusableReplies(context, plan) },
  };
  const refusal =
    isNew && ((job.kind === "ask" && findImageRefusal(context, plan, brief)) || findSpendCapRefusal(prepared));
  if (refusal) throw refusal;
  return prepared;
}

/** Whatever the topology, its conclusion must meet the run's check, the caller's tools and the caller's schema. */
async function concludeAsPromised(run: Run, topology: Topology): Promise<Conclusion> {
  const { caller_tools, schema } = run.brief;
  const deliberate = async (): Promise<Conclusion> =>
    run.tools.checker ? checkConclusion(run, await topology(run)) : topology(run);
  const needsChairman = caller_tools && needsActingChairman(caller_tools);
  const conclusion = await (needsChairman ? concludeOnlyWithChairman(run, deliberate) : deliberate());
  return schema ? concludeWithObject(run, schema, conclusion) : conclusion;
}

async function loadRunInput(context: CouncilContext, job: Job): Promise<RunInput> {
  switch (job.kind) {
    case "ask":
      return prepareQuestionRun(context, job);
    case "verify":
      return (await import("./verify.js")).prepareGateRun(context, job.options);
    case "decide":
      return prepareSynthesisRedo(context, job.run, { ...job.options, ruling: job.ruling });
    case "resume":
      return (isSynthesisRedo(job) ? prepareSynthesisRedo : loadSavedRun)(context, job.run, job.options);
  }
}

async function loadSavedRun(context: CouncilContext, reference: string, { models }: ResumeOptions): Promise<RunInput> {
  const store = requireStore(context);
  const { run_id } = await store.find(reference);
  return { past: await store.events(run_id), objects: resolveRequest(context, { models }).objects };
}

/** Throws if the plan names a check that this council lacks, or would use an untrusted evidence server. */
export function assertToolsAvailable({ tools, settings }: CouncilContext, plan: Plan): void {
  const check = plan.steps.map(({ gate }) => gate?.function).find((name) => name && !Object.hasOwn(tools.checks, name));
  if (check)
    throw new CouncilError(
      "invalid_settings",
      `A step's check names the function "${check}". Pass it to createCouncil, in \`checks\`.`,
    );
  if (settings.untrusted.evidence) throw new CouncilError("untrusted", settings.untrusted.evidence);
}

/** Throws if a seat of the plan cannot be reached, or is not allowed. */
export async function resolveClients(
  { gateways, dailyMaxUsd }: CouncilContext,
  plan: Plan,
  objects: ModelRegistry,
): Promise<Map<string, ModelClient>> {
  const isCapped = plan.max_usd !== null || dailyMaxUsd !== undefined;
  const clients = new Map<string, ModelClient>();
  for (const seat of listCallableSeats(plan))
    clients.set(seatKey(seat), await gateways.createClient(seat, objects, { isCapped }));
  return clients;
}
