/** How an evaluation is put into words, the same in the terminal and in the HTML report. */

import { formatInterval, formatPercent, formatPercentagePoints } from "../../core/report/stats.js";
import { formatDuration, pluralize } from "../../core/report/text.js";
import type { Evaluation, MethodScore } from "../evaluation.js";

const MAX_MEMBER_PAIRS_SHOWN = 5;

export const metricName = ({ judge }: Evaluation): string => (judge ? "Grade" : "Accuracy");

export const listMethodsAndPanels = ({ methods, panels = [] }: Evaluation): MethodScore[] => [...methods, ...panels];

/** One question often costs less than a hundredth of a cent, so prices are for a thousand. */
export const formatCostPerThousand = (usd: number): string =>
  `$${Number((usd * 1000).toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 6 })}`;

function formatMethodCost({ cost_usd, cost_source }: MethodScore): string {
  if (cost_usd === null) return "unknown";
  return (cost_usd > 0 && cost_source !== "reported" ? "about " : "") + formatCostPerThousand(cost_usd);
}

export function formatHeadline({ questions, members, folds }: Evaluation): string {
  const crossValidationNote = `The best member, the vote weights and any smaller panels are chosen on different questions from those they are scored on (${pluralize(folds, "fold")}).`;
  return `${pluralize(questions, "question")}, ${pluralize(members.length, "member")}. ${crossValidationNote}`;
}

export function buildMethodTable(evaluation: Evaluation): string[][] {
  return [
    ["Method", metricName(evaluation), "vs best", "95% interval", "Calls", "Cost of 1,000", "Time", "Frontier"],
    ...listMethodsAndPanels(evaluation).map((method) => [
      method.name,
      formatPercent(method.accuracy),
      ...(method.kind === "best_member"
        ? ["–", "–"]
        : [
            formatPercentagePoints(method.difference),
            formatInterval(method.difference_interval, formatPercentagePoints),
          ]),
      method.calls.toFixed(2),
      formatMethodCost(method),
      method.time_ms === null ? "unknown" : formatDuration(method.time_ms),
      method.on_frontier ? "yes" : "",
    ]),
  ];
}

/** Empty if no two members ever failed together. */
export function buildSharedFailureTable({ shared_failures }: Evaluation): string[][] {
  const rows = shared_failures
    .filter(({ both_wrong }) => both_wrong > 0)
    .slice(0, MAX_MEMBER_PAIRS_SHOWN)
    .map(({ members, both_wrong, expected, same_answer }) => [
      members.join(" + "),
      String(both_wrong),
      expected.toFixed(1),
      String(same_answer ?? "–"),
    ]);
  return rows.length === 0 ? [] : [["Fail together most", "Both wrong", "By chance", "Same answer"], ...rows];
}

export function describePanels({ panels = [] }: Evaluation): string[] {
  return panels.map(
    ({ members }, index) =>
      `Panel ${index + 1} is a calibrated vote of ${members.join(", ")}. Its row scores the search at that price, which may have chosen other members in some folds. To score these members, give them as --models.`,
  );
}

export function buildEvaluationRemarks({ unanimity, judge }: Evaluation): string[] {
  const remarks: string[] = [];
  if (unanimity)
    remarks.push(
      unanimity.wrong_interval
        ? `The members were unanimous on ${pluralize(unanimity.questions, "question")}, and wrong on ${unanimity.wrong} of those (${formatPercent(unanimity.wrong / unanimity.questions)}; 95% interval ${formatInterval(unanimity.wrong_interval, formatPercent)}).`
        : "The members were never unanimous.",
    );
  if (judge)
    remarks.push(
      `The grades are the opinion of ${judge.model}, which gave ${formatPercent(judge.consistency)} of the answers the same grade in both orders.`,
    );
  return remarks;
}
