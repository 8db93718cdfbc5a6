/** Finds the run that a question follows up, and puts its conversation in front of the question. */

import { addEarlierImages, trimHistoryToFit } from "../config/history.js";
import type { PlanRequest } from "../config/plan.js";
import { foldResult, getStartEvent } from "../core/fold/result.js";
import { documentBlocks, writeQuestionTurn } from "../core/rules/documents.js";
import { getRunOrigin } from "../core/rules/run-origin.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Brief, BriefImage, Notice, Plan } from "../core/schema/plan.js";
import type { ConversationTurn } from "../core/schema/request.js";
import type { RunSummary } from "../core/schema/result.js";
import type { Store } from "../store/store.js";
import { findRunToBuildOn } from "../store/unproven.js";
import { type CouncilContext, requireStore } from "./context.js";
import { type EarlierCouncil, inheritCouncil } from "./inherit-council.js";
import { ModelRegistry, parseRequest, type RequestOptions } from "./options.js";

interface EarlierRun extends EarlierCouncil {
  /** The questions and final answers up to and including that run's. */
  turns: ConversationTurn[];
  images: BriefImage[];
  system?: string;
  /** What the user should know about the seats that were kept or changed. */
  notices?: Notice[];
}

/** The council's defaults, then what a follow-up keeps of the earlier run, and then the caller's own options. */
export async function resolveQuestionRequest(
  context: CouncilContext,
  options: RequestOptions,
): Promise<{ request: PlanRequest; objects: ModelRegistry; earlier: EarlierRun | null }> {
  const objects = new ModelRegistry(context.objects);
  const given = parseRequest(options, objects);
  const reference = given.continue_run ?? context.defaults.continue_run;
  const earlier = reference ? await loadEarlierRun(requireStore(context), reference) : null;
  const inherited = earlier && inheritCouncil(context, earlier, given, objects);
  const request = {
    ...context.defaults,
    ...inherited?.request,
    ...(earlier?.system && { system: earlier.system }),
    ...given,
  };
  return { request, objects, earlier: earlier && { ...earlier, notices: inherited?.notices } };
}

/** The brief as the models will be sent it, and what had to be left out. */
export function addConversation(
  brief: Brief,
  earlier: EarlierRun | null,
  plan: Plan,
  earlierImages: readonly BriefImage[] = earlier?.images ?? [],
): { brief: Brief; notices: Notice[] } {
  const whole = { ...brief, history: [...(earlier?.turns ?? []), ...brief.history] };
  const { history, notices } = trimHistoryToFit(whole, plan, { isFollowUp: earlier !== null });
  const withImages = addEarlierImages({ ...brief, history }, earlierImages, plan);
  return { brief: withImages.brief, notices: [...(earlier?.notices ?? []), ...notices, ...withImages.notices] };
}

/** For a follow-up, `last` passes over the runs of `batch` and `eval`. */
export async function findRunToFollowUp(store: Store, reference: string): Promise<RunSummary> {
  const found = await findRunToBuildOn(store, reference);
  if (reference.trim().toLowerCase() !== "last" || getRunOrigin(found) === "direct") return found;
  // A program's own store may not know the filter, so what it lists is checked.
  for (let before: string | null = found.run_id; before; ) {
    const { runs, next } = await store.list({ origin: "direct", before });
    const run = runs.find((each) => getRunOrigin(each) === "direct");
    if (run) return run;
    before = next;
  }
  throw new CouncilError(
    "not_found",
    "Every saved run is from `batch` or `eval`, so there is no question to follow up. Name a run by its id, or ask a new question.",
  );
}

async function loadEarlierRun(store: Store, reference: string): Promise<EarlierRun> {
  const { run_id, status } = await findRunToFollowUp(store, reference);
  const events = await store.events(run_id);
  const { answer, topology, tool_calls } = foldResult(events);
  if (answer === null) {
    throw new CouncilError(
      "invalid_request",
      `Run ${run_id} is ${status} and has no answer to follow up. Name another run, or ask a new question.`,
    );
  }
  if (tool_calls)
    throw new CouncilError(
      "invalid_request",
      `Run ${run_id} ended in tool calls, whose results only its own client can give. Name another run, or ask a new question.`,
    );
  const { brief, plan } = getStartEvent(events);
  const words = brief.ruling
    ? `${brief.question}\n\nOn what was left to me, I decided: ${brief.ruling}`
    : brief.question;
  const question = writeQuestionTurn(documentBlocks(brief), words);
  return {
    runId: run_id,
    plan,
    topology,
    images: brief.images ?? [],
    system: brief.system,
    turns: [...brief.history, question, { role: "assistant", content: answer }],
  };
}
