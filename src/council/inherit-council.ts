/** What a follow-up keeps of the earlier run's council, so that its files go to no model that the user did not choose. */
import type { PlanRequest } from "../config/plan.js";
import { getDefaultModels, resolveMemberPool } from "../config/pools.js";
import { toRequestedSeat } from "../config/seat-setting.js";
import type { Settings } from "../config/settings.js";
import { isLocalModelId } from "../config/steps.js";
import { wasLocalRun } from "../core/fold/older-events.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Notice, Plan, Seat } from "../core/schema/plan.js";
import type { RunRequest, SeatSpec } from "../core/schema/request.js";
import { SDK_GATEWAY_PREFIX } from "../providers/price-list.js";
import { needsCheck, planAllowedCheck } from "./checker.js";
import type { CouncilContext } from "./context.js";
import type { ModelRegistry } from "./options.js";
import { readChangedSeatVariables } from "./seat-variables.js";

export interface EarlierCouncil {
  runId: string;
  plan: Plan;
  /** The topology that ran, which `auto` may have chosen. */
  topology: string;
}

/** `given` holds the follow-up's own options, which the caller puts over the result. */
export function inheritCouncil(
  context: CouncilContext,
  earlier: EarlierCouncil,
  given: RunRequest,
  objects: ModelRegistry,
): { request: PlanRequest; notices: Notice[] } {
  const { plan, topology } = earlier;
  // A calibration asks for a vote, and a binary verdict rules one out. A cascade needs a check. The gate and the
  // grader answer no question.
  const keepsTopology =
    Object.hasOwn(context.topologies, topology) &&
    !given.calibration &&
    !(needsCheck(context, topology) && !planAllowedCheck(context, { ...context.defaults, ...given })) &&
    !((topology === "vote" || needsCheck(context, topology)) && given.verdict === "binary");
  const isLocal = given.local ?? (context.defaults.local || wasLocalRun(plan));
  // A local run takes no seat from the environment.
  const { changes, notices } = isLocal ? { changes: {}, notices: [] } : readChangedSeatVariables(context, plan, given);
  const request = {
    tier: plan.tier,
    ...(plan.stakes === "high" && { stakes: plan.stakes }),
    ...(!plan.review && Object.hasOwn(context.topologies, topology) && { review: false }),
    ...(keepsTopology && { topology }),
    ...(wasLocalRun(plan) && { local: true }),
    ...inheritSeats(context, earlier, { ...changes, ...given }, objects),
    ...changes,
  };
  return { request, notices };
}

function inheritSeats(
  { settings, defaults }: CouncilContext,
  { runId, plan }: EarlierCouncil,
  given: RunRequest,
  objects: ModelRegistry,
): Pick<PlanRequest, "models" | "chairman" | "keeps_default_chairman"> {
  const { members, chairman, tier } = plan;
  const wasLocal = wasLocalRun(plan);
  // `--local` promises that nothing leaves the machine, and turning it on or off asks for other models.
  const local = given.local ?? (defaults.local || undefined);
  if (local === !wasLocal || (local && ![...members, chairman].every(({ model }) => isLocalModelId(model)))) return {};

  // Another tier has other models, but it does not replace members that the user had named.
  const pool = resolveMemberPool(settings, { tier, local: wasLocal, models: defaults.models }) ?? [];
  const wasTierPool = pool.length === members.length && pool.every(({ model }, at) => model === members[at]?.model);
  if ((given.tier ?? tier) !== tier && wasTierPool && !given.models) return {};

  const isMissing = ({ endpoint, model }: Seat): boolean =>
    endpoint.startsWith(SDK_GATEWAY_PREFIX) && !objects.has(model);
  const missing = given.models ? undefined : [...members, ...(given.chairman ? [] : [chairman])].find(isMissing);
  if (missing)
    throw new CouncilError(
      "invalid_request",
      `Run ${runId} used the model object ${missing.model}, which this council does not have. Pass the follow-up its \`models\` and \`chairman\`.`,
    );
  const configured = [
    ...pool,
    ...[settings.data.tiers?.pools?.[tier]?.chairman ?? settings.data.council?.chairman ?? []].flat(),
  ];
  const toSpec = (seat: Seat): SeatSpec => toRequestedSeat(seat, configured, settings);
  const models = members.map(toSpec);
  const isNamed = wasChairmanNamed(plan, settings);
  // A chairman that came with the earlier members goes when they do.
  if (given.chairman || isMissing(chairman) || (given.models && !isNamed)) return { models };
  return { models, chairman: toSpec(chairman), keeps_default_chairman: !isNamed };
}

function wasChairmanNamed({ seating, chairman, members, tier }: Plan, settings: Settings): boolean {
  const defaults = [members[0]?.model, getDefaultModels(settings).tiers[tier].chairman];
  return seating?.was_chairman_named ?? !defaults.includes(chairman.model);
}
