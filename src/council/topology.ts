/** Finds a plan's topology, and outlines and prices its calls. */

import { listUserEvidence } from "../core/rules/documents.js";
import { didYouMean } from "../core/rules/suggest-name.js";
import { TOOL_TURN_TOPOLOGY } from "../core/schema/caller.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Brief, Plan } from "../core/schema/plan.js";
import { GATE_TOPOLOGY_NAME } from "../gate/result.js";
import type { Pricing } from "../providers/prices.js";
import type { RunEstimate } from "../runtime/estimate.js";
import { estimateRun } from "../runtime/estimate.js";
import type { PlannedCalls } from "../runtime/outline.js";
import type { Topology } from "../runtime/run.js";
import { listCallableSeats, seatKey } from "../runtime/seats.js";
import { fanout } from "../topologies/fanout.js";
import { addLookupCalls, addRetryCalls } from "../topologies/outline-steps.js";
import { toolTurn } from "../topologies/tool-turn.js";
import type { CouncilContext } from "./context.js";

export async function findTopology({ topologies }: CouncilContext, name: string): Promise<Topology> {
  const topology = Object.hasOwn(topologies, name) ? topologies[name] : undefined;
  if (topology) return topology;
  if (name === GATE_TOPOLOGY_NAME) return (await import("../gate/topology.js")).gate;
  if (name === TOOL_TURN_TOPOLOGY) return toolTurn;
  const known = Object.keys(topologies);
  const message = `There is no topology "${name}".${didYouMean(name, known)} Choose from ${known.join(", ")}.`;
  throw new CouncilError("invalid_request", message);
}

export function planRunCalls({ tools }: CouncilContext, topology: Topology, plan: Plan, brief: Brief): PlannedCalls[] {
  const hasEvidence = listUserEvidence(plan, brief).length + Object.keys(tools.evidence).length > 0 || !!plan.tools;
  const input = { plan, brief, hasEvidence };
  return addLookupCalls(input, addRetryCalls(input, (topology.outline ?? fanout.outline)(input)));
}

/** Looks up the plan's prices once, and returns a function that estimates a run of it on any input. It needs no key. */
export async function createEstimator(
  context: CouncilContext,
  plan: Plan,
  { isCapped = false } = {},
): Promise<(brief: Brief) => RunEstimate> {
  const topology = await findTopology(context, plan.topology);
  const prices = new Map<string, Pricing | undefined>();
  for (const seat of listCallableSeats(plan)) {
    const { pricing, assumedPricing } = await context.gateways.prices.lookUp(seat, { isCapped });
    prices.set(seatKey(seat), pricing ?? assumedPricing);
  }
  return (brief) =>
    estimateRun(
      planRunCalls(context, topology, plan, brief),
      brief,
      (seat) => prices.get(seatKey(seat)) ?? null,
      (seat) => context.gateways.capabilities(seat),
    );
}
