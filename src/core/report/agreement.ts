/** How far a run's members agreed, from what was counted. Nothing is said of what nobody compared. */
import { sameAnswer } from "../rules/answer-equivalence.js";
import { readShortAnswer } from "../rules/short-answer.js";
import { countVotes, type VoteGroup } from "../rules/vote.js";
import type { Dispute, Result } from "../schema/result.js";
import { pluralize } from "./text.js";

export interface Agreement {
  summary: string;
  detail: string;
  /** The part of the result that shows it. */
  basis: "rounds" | "disputes" | "ballots" | "members" | "findings";
}

/** Heaviest first. Each voter is a label. Empty when the run was no vote. */
export function countRunVotes({ rounds, members, calibration }: Result): VoteGroup[] {
  const positions = rounds.flatMap((round) => (round.role === "vote" ? round.positions : []));
  const weights = members.map(({ label, name }) => [label, calibration?.weights[name] ?? 1]);
  const votes = positions.map(({ label, short_answer }) => ({ voter: label, answer: short_answer }));
  return countVotes(votes, Object.fromEntries(weights));
}

export function describeAgreement(result: Result): Agreement {
  const { topology, verdict, data, rounds, disputes } = result;
  const confidence = topology === "gate" && (data as { confidence?: number | null } | undefined)?.confidence;
  if (typeof confidence === "number" && result.verdict_source !== "legacy")
    return {
      summary: `${Math.round(confidence * 100)}% of members`,
      detail: `Their own findings give the verdict “${verdict}”`,
      basis: "findings",
    };

  const votes = countRunVotes(result);
  if (votes.length > 0) return describeVote(result, votes);
  const debate = rounds.filter(({ role }) => role === "debate");
  const [debaters, { round, positions = [], sides = [] } = {}] = [debate[0]?.positions.length ?? 0, debate.at(-1)];
  if (sides.length > 0 && debaters > 1) {
    const [side] = sides.toSorted((a, b) => b.labels.length - a.labels.length);
    const largest = side?.labels.length ?? 0;
    const lost = debaters > positions.length ? `, and ${debaters - positions.length} dropped out` : "";
    const summary = largest > 1 ? `${largest} of ${debaters} agree` : "No two agree";
    return {
      summary,
      detail: `${largest > 1 ? `On “${side?.summary}”, after` : "After"} round ${round} of the debate${lost}`,
      basis: "rounds",
    };
  }

  const ranking = describeFirstPlace(result);
  if (disputes.length > 0)
    return { summary: pluralize(disputes.length, "disagreement"), detail: ranking, basis: "disputes" };
  const results = countVotes(result.members.map(({ label, short_answer }) => ({ voter: label, answer: short_answer })));
  if (results.length > 1 && topology !== "sequential")
    return { summary: `${results.length} different results`, detail: listCounts(results), basis: "members" };
  if (result.dissent) return { summary: "One member dissents", detail: ranking, basis: "members" };
  if (ranking) return { summary: "No dispute reported", detail: ranking, basis: "ballots" };
  const answered = result.members.filter(({ answer }) => answer !== null).length;
  return { summary: "Not measured", detail: `${pluralize(answered, "answer")}, and no ballot`, basis: "members" };
}

const listCounts = (groups: readonly VoteGroup[]): string =>
  groups.map(({ answer, voters }) => `${voters.length} for ${answer}`).join("; ");

function describeVote({ calibration }: Result, groups: readonly VoteGroup[]): Agreement {
  const counts = groups.map(({ voters }) => voters.length);
  const summary =
    counts.length > 1 ? `A vote of ${counts.join(" to ")}` : `${counts[0]} of ${pluralize(counts[0] ?? 0, "vote")}`;
  const detail = listCounts(groups);
  return { summary, detail: calibration ? `${detail}. Each vote has its member's weight` : detail, basis: "rounds" };
}

/** A reviewer's view of its own answer says little, so only the others are counted. */
function describeFirstPlace({ rankings, reviews }: Result): string {
  const [best, ...tied] = rankings.filter(({ rank }) => rank === rankings[0]?.rank);
  if (tied.length > 0) return `${tied.length + 1} answers tied for first place`;
  const ballots = reviews
    .filter(
      ({ status, label, ranking_labels }) => status === "ok" && label !== best?.label && ranking_labels.length > 0,
    )
    .map(({ label, ranking_labels }) =>
      ranking_labels.filter((ranked) => ranked !== label || ranking_labels.length <= 2),
    );
  if (!best || ballots.length === 0) return "";
  const firsts = ballots.filter(([first]) => first === best.label).length;
  return `${firsts} of ${pluralize(ballots.length, "other reviewer")} put ${best.label} first`;
}

/** The members' most common result, when the chairman's own is one that none of them gave. */
export function findOverruledResult({ answer_source, answer, members, topology }: Result): string | null {
  const own = answer_source === "synthesis" && topology !== "sequential" ? readShortAnswer(answer ?? "") : null;
  const results = countVotes(members.map(({ label, short_answer }) => ({ voter: label, answer: short_answer })));
  return own && !results.some((each) => sameAnswer(each.answer, own)) ? (results[0]?.answer ?? null) : null;
}

/** The disputes that nothing has settled: those that only the user can decide, and the rest. */
export function splitOpenDisputes({ disputes }: Result): { forUser: Dispute[]; others: Dispute[] } {
  const open = disputes.filter(({ resolution }) => resolution === null);
  const isForUser = ({ route }: Dispute): boolean => route === "human" || route === "report";
  return { forUser: open.filter(isForUser), others: open.filter((dispute) => !isForUser(dispute)) };
}
