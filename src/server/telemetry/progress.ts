import { describeToolEvent } from "../../core/report/sources.js";
import { formatCost, formatDuration } from "../../core/report/text.js";
import { TOOL_TURN_TOPOLOGY } from "../../core/schema/caller.js";
import type { CouncilEvent } from "../../core/schema/events.js";

/** Returns a function that formats a progress line for each notable event, and gives null for the others. */
export function createProgressFormatter(): (event: CouncilEvent) => string | null {
  let loading = "";
  return (event) => {
    switch (event.type) {
      case "run.started":
        if (event.plan.topology === TOOL_TURN_TOPOLOGY)
          return `Run ${event.run_id}: the chairman reads the tools' results`;
        return `Run ${event.run_id}: ${event.plan.topology}, with ${event.plan.members.map(({ name }) => name).join(", ")}`;
      case "call.started":
        return event.stage === "synthesis" ? `synthesis ${event.seat}: writing` : null;
      case "call.retrying":
        return `${event.stage} ${event.seat}: ${event.failure.status}, trying again in ${formatDuration(event.wait_ms)}`;
      case "call.finished": {
        const { outcome } = event;
        if (outcome.ok && outcome.tool_calls)
          return `${event.stage} ${event.seat}: calls tools${outcome.usage ? `, ${formatCost(outcome.usage)}` : ""}`;
        return `${event.stage} ${event.seat}: ${outcome.ok ? "ok" : outcome.failure.status}, ${formatDuration(outcome.latency_ms)}`;
      }
      case "tool.started":
        return describeToolEvent(event);
      case "round.finished":
        return `round ${event.round.round}: ${event.round.outcome}`;
      case "model.loading": {
        const previous = loading;
        loading = `${event.step} ${event.model}`;
        return loading === previous ? null : loading;
      }
      default:
        return null;
    }
  };
}
