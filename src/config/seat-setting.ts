import type { ReasoningEffort } from "../core/schema/constants.js";
import type { Seat } from "../core/schema/plan.js";
import type { SeatSpec } from "../core/schema/request.js";
import { toSeatSpec } from "./pools.js";
import type { Settings } from "./settings.js";

/** A resolved seat as a user would write it: the bare id, unless it has settings of its own. */
export function seatToSetting(seat: Seat): string | SeatSpec {
  const { model, name, max_tokens, instructions } = seat;
  const overrides = Object.entries({
    name: name === model ? undefined : name,
    max_tokens,
    reasoning_effort: getChosenEffort(seat),
    instructions,
  }).filter(([, value]) => value !== undefined);
  return overrides.length === 0 ? model : { model, ...Object.fromEntries(overrides) };
}

/** The effort that the user chose for this seat. It is undefined when the seat has only its tier's. */
export function getChosenEffort({ reasoning_effort, effort_source }: Seat): ReasoningEffort | undefined {
  return effort_source ? undefined : reasoning_effort;
}

/**
 * A resolved seat as a request would give it again, with its limits. One that is in the settings takes those from there,
 * so that raising one helps a conversation under way.
 */
export function toRequestedSeat(seat: Seat, configured: readonly SeatSpec[], { data }: Settings): SeatSpec {
  const current = configured.find(({ model, name = model }) => model === seat.model && name === seat.name);
  const hasOwnTimeout = !seat.timeout_setting.startsWith("timeouts.");
  const timeout = hasOwnTimeout ? seat.timeout_ms / (data.timeouts?.multiplier ?? 1) : undefined;
  const limits = current ?? { timeout, context_tokens: seat.context_tokens };
  return {
    ...toSeatSpec(seatToSetting({ ...seat, max_tokens: current?.max_tokens ?? seat.max_tokens })),
    timeout: limits.timeout,
    context_tokens: limits.context_tokens,
  };
}
