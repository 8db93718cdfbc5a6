import type { CouncilPlan } from "../schema/council-plan.js";
import { formatDollars, pluralize } from "./text.js";

type MinMax = { min: number; max: number };
export const formatRange = ({ min, max }: MinMax, format: (value: number) => string): string =>
  format(min) === format(max) ? format(min) : `${format(min)} to ${format(max)}`;

export function formatEstimate({ estimate }: CouncilPlan): string {
  const cost = estimate.cost_usd ? `about ${formatRange(estimate.cost_usd, formatDollars)}` : "cost unknown";
  return `${formatRange(estimate.calls, String)} calls · about ${formatRange(estimate.seconds, (seconds) => seconds.toFixed(0))} s · ${cost}`;
}

export function planAsText(plan: CouncilPlan): string {
  const { worst_case_usd } = plan.estimate;
  const stages = plan.stages.flatMap(({ stage, models, only_if, receives, returns }, index) => [
    `  ${index + 1}. ${stage}${only_if ? `, only if ${only_if}` : ""}: ${models.join(", ")}`,
    `     receives ${receives}`,
    `     returns  ${returns}`,
  ]);
  return [
    ...plan.notices.map((notice) => `! ${notice}`),
    `Topology: ${plan.topology}, on the ${plan.tier} tier\n  ${plan.why}`,
    ["Stages", ...stages].join("\n"),
    plan.stopping_rule && `Stopping rule\n  ${plan.stopping_rule}`,
    `If a member fails\n  ${plan.on_failure.member}\nIf the chairman fails\n  ${plan.on_failure.chairman}`,
    ["Left open", ...plan.left_open.map(({ question, see }) => `  ${question.padEnd(38)}${see}`)].join("\n"),
    `Estimate: ${formatEstimate(plan)}${worst_case_usd ? `, or ${formatDollars(worst_case_usd)} in the worst case` : ""}\n  This assumes ${plan.estimate.assumes}. The deadline is ${plan.estimate.deadline_seconds} s.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A dotted arrow leads to a stage that may be skipped. */
export function planAsMermaid({ stages }: CouncilPlan): string {
  const label = (text: string): string => text.replace(/[^\w ,.:/-]/gu, (char) => `#${char.codePointAt(0)};`);
  const lines = ["flowchart TD", "  task([Task])"];
  let open = ["task"];
  stages.forEach(({ stage, models, only_if }, index) => {
    const node = `s${index + 1}`;
    lines.push(
      `  ${node}["${[`${stage}: ${pluralize(models.length, "call")}`, ...new Set(models)].map(label).join("<br>")}"]`,
    );
    for (const from of only_if ? open.slice(-1) : open)
      lines.push(`  ${from} ${only_if ? `-.->|"if ${label(only_if)}"|` : "-->"} ${node}`);
    open = only_if ? [...open, node] : [node];
  });
  return [...lines, "  answer([Answer])", ...open.map((from) => `  ${from} --> answer`)].join("\n");
}
