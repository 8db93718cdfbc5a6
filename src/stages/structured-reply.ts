/** Asks for a reply in JSON, and asks once for a repair if it cannot be read. */

import { isFromFirstRelease } from "../core/fold/older-events.js";
import { describeFailure } from "../core/rules/failure.js";
import type { Outcome, ResponseSchema } from "../core/schema/call.js";
import type { MessageInput } from "../core/schema/message.js";
import type { Seat } from "../core/schema/plan.js";
import type { CallSpec } from "../runtime/call.js";
import type { Run } from "../runtime/run.js";

export interface ReplyReader<T> {
  /** Null when the reply is unreadable. */
  read(text: string): T | null;
  /** False when the repaired reply may have lost an objection that the first one made. The repair is then not used. */
  keepsObjections?(repaired: T, first: string): boolean;
  /** A reply that was cut off is repaired, however it reads. */
  needsWholeReply?: boolean;
  /** What the model is told, unless the caller says. */
  repairInstructions?: string;
  /** The form of the repair, if it differs from that of the first reply. */
  repairShape?(shape: ResponseSchema): ResponseSchema;
}

export interface RepairOptions {
  /** The repair's place in the journal. By default it is the first call's key and `/repair`. */
  key?: string;
  /** What the model is told. By default, to write the same reply again as JSON. */
  instructions?: string;
  /**
   * The reader can tell a whole reply from a part of one, so a reply that was cut off is repaired too. Otherwise it is
   * not, since its repair would pass for the whole.
   */
  evenIfCutOff?: boolean;
  /** Gets the first reply, in place of one plain call. */
  send?(spec: CallSpec): Promise<Outcome>;
}

export interface StructuredReply<T> {
  value: T | null;
  /** The repair's outcome if `value` came from it, and otherwise the first call's. */
  outcome: Outcome;
  first: Outcome;
  /** The repair's outcome, if one was requested. */
  repair: Outcome | null;
}

const REPAIR_INSTRUCTIONS =
  "Your reply could not be read. Write it again as valid JSON alone, in the form asked for, and escape any quotes inside strings. Keep your conclusion and every point that you made.";

export async function requestStructuredReply<T>(
  run: Run,
  spec: CallSpec<MessageInput>,
  reader: ReplyReader<T>,
  {
    key = `${spec.key}/repair`,
    instructions = reader.repairInstructions ?? REPAIR_INSTRUCTIONS,
    evenIfCutOff = false,
    send,
  }: RepairOptions = {},
): Promise<StructuredReply<T>> {
  const first = await (send ? send(spec as CallSpec) : run.call(spec));
  const isComplete = first.ok && !(first.truncated && reader.needsWholeReply);
  const unrepaired = { value: isComplete ? reader.read(first.text) : null, outcome: first, first, repair: null };
  if (!first.ok || unrepaired.value !== null) return unrepaired;
  if (!evenIfCutOff && ((first.truncated && !reader.needsWholeReply) || wasUsedUnrepaired(run, spec.key)))
    return unrepaired;

  const repair = await run.call({
    ...spec,
    key,
    stage: "repair",
    shape: spec.shape && (reader.repairShape?.(spec.shape) ?? spec.shape),
    seat: getRepairSeat(spec, first),
    // The first exchange is sent again, so that a model which left something out can still give it.
    messages: [...spec.messages, { role: "assistant", content: first.text }, { role: "user", content: instructions }],
  });
  const value = repair.ok && (evenIfCutOff || !repair.truncated) ? reader.read(repair.text) : null;
  const isUsable = value !== null && (reader.keepsObjections?.(value, first.text) ?? true);
  return isUsable ? { value, outcome: repair, first, repair } : { ...unrepaired, repair };
}

/** The chairman's repair is part of its one attempt, so it gets only the time that the attempt has left. */
export function getRepairSeat({ seat, stage }: Pick<CallSpec, "seat" | "stage">, first: Outcome): Seat {
  return { ...seat, timeout_ms: Math.max(1, seat.timeout_ms - (stage === "synthesis" ? first.latency_ms : 0)) };
}

/** Version 0.1.0 repaired only ballots. Its saved runs went on from any other unreadable reply, and must replay so. */
function wasUsedUnrepaired(run: Run, key: string): boolean {
  return run.finishedCalls().some((call) => call.key === key && isFromFirstRelease(call));
}

/** Why a call gave nothing that its stage could use. */
export function describeUnusableReply({
  outcome,
  repair,
}: Pick<StructuredReply<unknown>, "outcome" | "repair">): string {
  if (!outcome.ok) return describeFailure(outcome.failure);
  if (!repair) return outcome.truncated ? "its reply was cut off at its output cap." : "its reply could not be read.";
  return repair.ok
    ? "its reply could not be read, and its reply to a repair request could not be used."
    : `its reply could not be read, and the repair request failed: ${describeFailure(repair.failure)}`;
}
