/** Lists each tier's models, with their gateways and prices. */

import type { Tier } from "../core/schema/constants.js";
import { TIERS } from "../core/schema/constants.js";
import type { Plan, Seat } from "../core/schema/plan.js";
import type { CouncilContext } from "./context.js";
import type { RequestOptions } from "./options.js";
import { planRunOrDefault, resolveRequest } from "./plan-run.js";

export interface SeatWithPrice {
  tier: Tier;
  role: "member" | "chairman";
  model: string;
  endpoint: string;
  /** Dollars for a million tokens. */
  price: { input: number; output: number } | null;
}

/** With nothing set up, the default models are listed, and `warnings` says how to reach them. */
export async function listSeats(
  context: CouncilContext,
  options: RequestOptions,
): Promise<{ seats: SeatWithPrice[]; warnings: string[] }> {
  const { request, objects } = resolveRequest(context, options);
  const tiers = options.tier ? [options.tier] : TIERS;
  const planned = await Promise.all(tiers.map((tier) => planRunOrDefault(context, { ...request, tier }, objects)));
  const seats = await Promise.all(planned.map(({ plan }) => listPlanSeats(context, plan)));
  return {
    seats: seats.flat(),
    warnings: [...new Set(planned.flatMap(({ setupError }) => setupError?.message ?? []))],
  };
}

function listPlanSeats(
  context: CouncilContext,
  { tier, members, chairman, chairman_disabled }: Plan,
): Promise<SeatWithPrice[]> {
  return Promise.all(
    [...members, ...(chairman_disabled ? [] : [chairman])].map(async (seat) => ({
      tier,
      role: seat === chairman ? "chairman" : "member",
      model: seat.model,
      endpoint: seat.endpoint,
      price: await lookUpPrice(context, seat),
    })),
  );
}

export type RoutedModel = Pick<Seat, "model" | "endpoint" | "remote_id">;

export async function lookUpPrice({ gateways }: CouncilContext, seat: RoutedModel): Promise<SeatWithPrice["price"]> {
  const { pricing } = await gateways.prices.lookUp(seat);
  if (!pricing) return null;
  // It is priced on a short prompt, since some models cost more past a certain length.
  const perMillion = (prompt_tokens: number, completion_tokens: number): number =>
    Number((pricing({ prompt_tokens, completion_tokens, cached_tokens: 0 }) * 1000).toFixed(4));
  return { input: perMillion(1000, 0), output: perMillion(0, 1000) };
}
