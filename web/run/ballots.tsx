import type { CSSProperties, ReactNode } from "react";
import { getReviewedPart } from "../../src/core/fold/older-events.js";
import { eventsOfType } from "../../src/core/fold/result.js";
import { sortByLabel } from "../../src/core/rules/labels.js";
import type { PeerReview, RankedResponse } from "../../src/core/schema/result.js";
import { underscoresToSpaces } from "../lib/format.js";
import type { RunState } from "../lib/run-state.js";
import { InlineMarkdown, Markdown } from "../text/markdown.js";
import { NoticeList, ScrollArea, Section, SectionWithSideHeading } from "../ui/parts.js";
import { MemberBadge, MemberLink } from "./seats.js";

interface BallotTally {
  /** The part of a change that was reviewed, if the gate split it. */
  part: number | null;
  standings: RankedResponse[];
  reviews: PeerReview[];
}

export function collectTallies({ events, result }: RunState): BallotTally[] {
  const stored = eventsOfType(events, "rankings.tallied");
  // A cancelled run stores no tally, since a resume would count more ballots. Its result has those that were in.
  if (stored.length === 0 && result.rankings.length > 0)
    return [{ part: null, standings: result.rankings, reviews: sortByLabel(result.reviews) }];
  return stored
    .filter(({ rankings }) => rankings.length > 0)
    .map((tally) => {
      const part = getReviewedPart(tally);
      const reviews = eventsOfType(events, "review.finished").filter((event) => getReviewedPart(event) === part);
      return { part, standings: tally.rankings, reviews: sortByLabel(reviews.map(({ review }) => review)) };
    })
    .sort((a, b) => (a.part ?? 0) - (b.part ?? 0));
}

function RankCell({ review, label, ownCounts }: { review: PeerReview; label: string; ownCounts: boolean }): ReactNode {
  const order = review.ranking_labels;
  const rankIndex = order.indexOf(label);
  if (rankIndex < 0) return <td className="heat none">–</td>;
  if (review.label === label && !ownCounts)
    return (
      <td className="heat own" title="Its own answer, which is not counted">
        ({rankIndex + 1})
      </td>
    );
  const counted = order.filter((ranked) => ownCounts || ranked !== review.label);
  const heat = 1 - counted.indexOf(label) / Math.max(1, counted.length - 1);
  return (
    <td className="heat" data-first={heat === 1 || undefined} style={{ "--heat": heat } as CSSProperties}>
      {rankIndex + 1}
    </td>
  );
}

function BallotHeatMap({
  tally: { part, standings, reviews },
  ownCounts,
}: {
  tally: BallotTally;
  ownCounts: boolean;
}): ReactNode {
  return (
    <ScrollArea>
      <table className="heatmap">
        {part && <caption>Part {part}</caption>}
        <thead>
          <tr>
            <th scope="col">#</th>
            <th scope="col">Answer</th>
            {reviews.map(({ label, reviewer, status }) => (
              <th scope="col" key={label} title={reviewer}>
                by <MemberBadge label={label} />
                {status !== "ok" && <small>{underscoresToSpaces(status)}</small>}
              </th>
            ))}
            <th scope="col">Score</th>
          </tr>
        </thead>
        <tbody>
          {standings.map(({ label, rank, borda_score, calibrated_score }) => (
            <tr key={label}>
              <td className="rank">
                {rank}
                {standings.filter((other) => other.rank === rank).length > 1 && "="}
              </td>
              <th scope="row">
                <MemberLink label={label} />
              </th>
              {reviews.map((review) => (
                <RankCell key={review.label} review={review} label={label} ownCounts={ownCounts} />
              ))}
              <td className="number">
                {borda_score.toFixed(2)}
                {calibrated_score !== undefined && <small>{calibrated_score.toFixed(2)} with its record</small>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollArea>
  );
}

export function Critiques({ reviews, label }: { reviews: readonly PeerReview[]; label: string }): ReactNode {
  const reviewsByCritique = new Map(
    sortByLabel(reviews).map((review) => [`${review.label} ${review.critiques[label]}`, review]),
  );
  return (
    <ul className="critiques">
      {[...reviewsByCritique].map(
        ([key, review]) =>
          review.critiques[label] && (
            <li key={key}>
              <MemberBadge label={review.label} />
              <p>
                <InlineMarkdown text={review.critiques[label]} />
                {review.label === label && <small> (on its own answer)</small>}
              </p>
            </li>
          ),
      )}
    </ul>
  );
}

export function BallotsSection({ runState }: { runState: RunState }): ReactNode {
  const { reviews, members, rankings } = runState.result;
  const tallies = collectTallies(runState);
  // With two answers there is nothing else to compare, so a reviewer's own is counted.
  const ownCounts = ({ standings }: BallotTally): boolean =>
    !runState.start.plan.exclude_self_votes || standings.length <= 2;
  const order = new Set([...rankings, ...members].map(({ label }) => label));
  const critiqued = [...order].filter((label) => reviews.some(({ critiques }) => critiques[label]));
  const counted = reviews.filter(({ status }) => status === "ok").length;
  const commented = sortByLabel(reviews).filter(({ comment }) => comment);
  const ownRankNote = tallies.every(ownCounts)
    ? ""
    : " A rank in brackets is for the reviewer's own answer, and is not counted.";
  return (
    <>
      {tallies.length > 0 && (
        <Section
          part="ballots"
          title="Who ranked whom"
          hint={`Each reviewer ranked the answers blind, and 1 is best.${ownRankNote}`}
        >
          {counted < reviews.length && runState.result.status === "cancelled" && (
            <NoticeList
              tone="warn"
              notes={[
                `Only ${counted} of ${reviews.length} ballots were in when the run was cancelled, so these ranks are partial.`,
              ]}
            />
          )}
          {tallies.map((tally) => (
            <BallotHeatMap key={tally.part} tally={tally} ownCounts={ownCounts(tally)} />
          ))}
        </Section>
      )}
      {critiqued.length > 0 && (
        <Section title="Critiques" hint="What the reviewers said of each answer.">
          <div className="columns" data-count={critiqued.length}>
            {critiqued.map((label) => (
              <div key={label}>
                <h3>
                  <MemberLink label={label} />
                </h3>
                <Critiques reviews={reviews} label={label} />
              </div>
            ))}
          </div>
        </Section>
      )}
      {commented.length > 0 && (
        <Section title="Reviews in prose" hint="What a reviewer wrote outside its ballot.">
          {commented.map(({ label, comment = "" }) => (
            <SectionWithSideHeading key={label + comment} title={<MemberLink label={label} />} hint={null}>
              <Markdown text={comment} />
            </SectionWithSideHeading>
          ))}
        </Section>
      )}
    </>
  );
}
