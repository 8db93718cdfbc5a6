import type { Plan, Seat } from "../schema/plan.js";

export function seatKey({ endpoint, model }: Seat): string {
  return `${endpoint} ${model}`;
}

/** Every seat that this plan may call, each model once. */
export function seatsOf(plan: Plan): Seat[] {
  const { mode, candidates } = plan.fallback;
  const callsOutsiders = mode === "on" || mode === "canary" || plan.stakes === "high";
  const seats = [
    ...plan.members,
    ...(plan.chairman_disabled ? [] : [plan.chairman]),
    ...(plan.topology === "debate" ? [plan.debate.judge] : []),
    ...plan.steps.flatMap((step) => [...step.seats, ...(step.gate?.model ? [step.gate.model] : [])]),
    ...(callsOutsiders ? candidates.filter(({ barred }) => !barred).map(({ seat }) => seat) : []),
  ];
  return [...new Map(seats.map((seat) => [seatKey(seat), seat])).values()];
}
