import { formatDuration } from "../../core/report/text.js";
import type { Health } from "../../core/schema/health.js";
import type { Drill, DrillCase } from "../../council/drill.js";
import type { SeatFlags } from "../define.js";
import { seatOptionsFromFlags } from "../input.js";
import { withCouncil } from "../session.js";
import { print, printJson } from "../terminal/print.js";
import { formatColumns } from "../terminal/style.js";

export function doctorCommand(flags: SeatFlags & { deep?: boolean; drill?: boolean }): Promise<void> {
  const options = seatOptionsFromFlags(flags);
  return withCouncil(
    flags,
    async ({ council, signal }) => {
      if (flags.drill) {
        const drills = await council.drill(options);
        return flags.json ? printJson(drills) : print(formatDrills(drills));
      }
      const health = await council.health({ ...options, deep: flags.deep, signal });
      if (flags.json) printJson(health);
      else print(formatHealth(health));
      process.exitCode = health.ready ? 0 : 1;
    },
    { warnings: flags.drill ? "all" : "none" },
  );
}

function formatHealth(health: Health): string {
  const seats = health.seats.map(({ role, name, model, endpoint, status, latency_ms }) => [
    role,
    name,
    endpoint,
    health.breakers[model] ?? "",
    status.replaceAll("_", " ") + (latency_ms === null ? "" : ` (${formatDuration(latency_ms)})`),
  ]);
  const keys = Object.entries(health.keys).map(([gateway, source]) => `${gateway} from ${source}`);
  const verdict = health.deep
    ? "Ready."
    : "Ready, as far as can be checked without calling a model. --deep sends each seat one tiny request.";
  return [
    formatColumns([
      ["Settings", health.config_file ?? "no file"],
      ["Tier", health.tier],
      ["Keys", keys.join(", ") || "none"],
      [
        "Chairman",
        `${health.chairman_model ?? "none"} (the tier's aggregator, ${health.aggregator_model}, is only a fallback candidate)`,
      ],
      [
        "Fallback",
        `${health.chairman_fallback_mode}; candidates: ${health.chairman_fallback_candidates.join(", ") || "none"}`,
      ],
    ]),
    seats.length > 0 && formatColumns([["Role", "Seat", "Gateway", "Breaker", "Status"], ...seats]),
    health.config_warnings.map((warning) => `Warning: ${warning}`).join("\n"),
    health.problems.join("\n"),
    health.ready ? verdict : "Not ready.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function formatDrills(drills: readonly Drill[]): string {
  const tiers = drills.map(({ tier, is_default, chairman, cases }) => {
    const title = `${tier}${is_default ? " (default)" : ""}: ${chairman ? `if ${chairman} fails` : "the chairman is disabled"}`;
    const rows = cases.map((each) => [`  ${each.failure}`, each.candidate ?? "nobody", describeFallbackTime(each)]);
    return [title, formatColumns(rows)].join("\n");
  });
  const mode = drills[0]?.mode;
  const modeNote =
    mode === "on"
      ? ""
      : mode === "canary"
        ? " Only a sample of failures calls the candidate."
        : " No candidate is called until LLM_COUNCIL_CHAIRMAN_FALLBACK=on.";
  const lacksTime = drills.some(({ cases }) => cases.some(({ candidate, fires }) => candidate && fires !== "always"));
  const remedy = lacksTime
    ? "\nFor more time, raise the tier's total timeout or set LLM_COUNCIL_CHAIRMAN_FALLBACK_EXTEND=true."
    : "";
  return [...tiers, `The mode is ${mode}.${modeNote}${remedy}`].join("\n\n");
}

function describeFallbackTime({ candidate, reason, fires, budget_ms: { best, worst }, extended }: DrillCase): string {
  if (!candidate) return `CANNOT FIRE: ${reason}`;
  if (fires === "never") return "CANNOT FIRE: it would never have the minimum time";
  if (fires === "if_time_is_left") return `up to ${formatDuration(best ?? 0)}, but none if the members are slow`;
  return `at least ${formatDuration(Math.min(best ?? 0, worst ?? 0))}${extended ? ", past the deadline if necessary" : ""}`;
}
