/** Formats a result, in the same words for every interface. The web page imports this too. */
import type { Dispute, Result, UsageTotals } from "../schema/result.js";

export function formatDollars(usd: number): string {
  return usd === 0 ? "$0" : usd < 0.0001 ? "<$0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

/** An estimated cost is marked as such, and an unknown cost is never shown as zero. */
export function formatCost({
  cost_usd,
  cost_source,
  known_cost_usd = 0,
  max_cost_usd,
}: Pick<UsageTotals, "cost_usd" | "cost_source"> & Partial<UsageTotals>): string {
  const about = cost_source === "estimated" || cost_source === "mixed" ? "about " : "";
  if (max_cost_usd && known_cost_usd === 0) return `cost unknown, at most ${formatDollars(max_cost_usd)}`;
  if (max_cost_usd) return `${about}${formatDollars(known_cost_usd)} known, at most ${formatDollars(max_cost_usd)}`;
  if (cost_usd === null)
    return known_cost_usd > 0 ? `${about}${formatDollars(known_cost_usd)} plus an unknown amount` : "cost unknown";
  return about + formatDollars(cost_usd);
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function pluralize(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function memberNameForLabel(result: Result, label: string): string {
  return result.members.find((member) => member.label === label)?.name ?? label;
}

/** Who wrote what the reader is about to read. Only a chairman's text is ever called a synthesis. */
export function describeAnswerSource(result: Result): string {
  const verdict = typeof result.checked === "boolean" ? ` (${result.checked ? "passed" : "failed"} the check)` : "";
  return describeAuthor(result) + verdict;
}

function describeAuthor(result: Result): string {
  const { answer_model: model } = result;
  switch (result.answer_source) {
    case "synthesis": {
      const role = result.synthesis_source === "fallback" ? "the fallback chairman " : "";
      return `Synthesis by ${role}${model}${result.chairman_self_reviewing ? ", which also answered" : ""}`;
    }
    case "top_ranked_member":
      return `Best-ranked member's answer${describePartialBallots(result)}, by ${model}`;
    case "unranked_member":
      return isDebateMajorityAnswer(result)
        ? `The majority's answer, unranked, in the words of ${model}`
        : `One member's answer, unranked, by ${model}`;
    case "sole_member":
      return `The only member's answer, by ${model}`;
    case "passing_member":
      return `A member's own answer, by ${model}`;
    case "vote":
      return `The vote's answer, in the words of ${model}`;
    case "draft":
      return `A member's draft, by ${model}`;
    case "disagreement_report":
      return "The council is deadlocked";
    case "reused_review":
      return "Findings from an earlier review, with no new call";
    case null:
      return result.status === "failed" || result.status === "cancelled"
        ? "No answer"
        : `No answer yet (${result.status})`;
  }
}

function describePartialBallots({ status, reviews }: Result): string {
  const counted = reviews.filter((review) => review.status === "ok").length;
  return status === "cancelled" && counted < reviews.length ? ` on ${counted} of ${reviews.length} ballots` : "";
}

function isDebateMajorityAnswer({ rounds, answer }: Result): boolean {
  const { positions = [], sides = [] } = rounds.at(-1) ?? {};
  const majority = sides.find(({ labels }) => labels.length > positions.length / 2);
  return positions.some(({ label, text }) => text === answer && majority?.labels.includes(label));
}

export function formatRunSummary({ run_id, status, usage, duration_ms }: Result): string {
  const { calls, prompt_tokens, completion_tokens } = usage.total;
  const tokens = `${(prompt_tokens + completion_tokens).toLocaleString("en-US")} tokens`;
  return [
    `run ${run_id}`,
    status,
    pluralize(calls, "call"),
    tokens,
    formatCost(usage.total),
    formatDuration(duration_ms),
  ].join(" · ");
}

/** What settled a dispute, or what is left for the reader. */
export function describeDisputeOutcome({ route, resolution, unresolved_because }: Dispute): string {
  if (resolution?.quote) return `Settled by ${resolution.source}: ${resolution.finding} (“${resolution.quote}”)`;
  if (resolution) return `Settled by your ruling: ${resolution.finding}`;
  if (route === "framings") return "Two ways to read the question; neither was picked.";
  return route === "evidence" ? `Unresolved: ${unresolved_because}.` : "Yours to decide.";
}

/** Who ranked whom: a row for each answer, best first, and a column for each reviewer. */
export function buildBallotTable(result: Result): string[][] {
  const reviews = result.reviews.toSorted((a, b) => (a.label < b.label ? -1 : 1));
  const letter = (label: string): string => label.slice(-1);
  const rows = result.rankings.map(({ label, rank, borda_score, calibrated_score }) => [
    `${rank}${result.rankings.filter((other) => other.rank === rank).length > 1 ? "=" : ""}`,
    `${letter(label)}  ${memberNameForLabel(result, label)}`,
    borda_score.toFixed(2),
    ...(calibrated_score === undefined ? [] : [calibrated_score.toFixed(2)]),
    ...reviews.map((review) => {
      const position = review.ranking_labels.indexOf(label) + 1;
      return position === 0 ? "–" : review.label === label ? `(${position})` : String(position);
    }),
  ]);
  // Version 0.1.0's gate ranked each part of a change by itself, and those ballots make no one table.
  const hasParts = result.topology === "gate" && new Set(reviews.map(({ label }) => label)).size < reviews.length;
  return rows.length === 0 || hasParts
    ? []
    : [
        [
          "#",
          "Response",
          "Score",
          ...(result.rankings[0]?.calibrated_score === undefined ? [] : ["With record"]),
          ...reviews.map(({ label }) => `by ${letter(label)}`),
        ],
        ...rows,
      ];
}
