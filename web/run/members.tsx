import type { ReactNode } from "react";
import type { CallView } from "../../src/core/fold/calls.js";
import { describeMissingAnswer } from "../../src/core/report/answer.js";
import { formatCost, formatDuration } from "../../src/core/report/text.js";
import { sortByLabel } from "../../src/core/rules/labels.js";
import type { CallIdentity } from "../../src/core/schema/events.js";
import type { MemberResult } from "../../src/core/schema/result.js";
import { underscoresToSpaces } from "../lib/format.js";
import { type RunState, usageOfCalls } from "../lib/run-state.js";
import type { TimelineSpan } from "../lib/spans.js";
import { Markdown } from "../text/markdown.js";
import { Dialog } from "../ui/dialog.js";
import { ModelName, NoticeList, ScrollArea, Section, StatusBadge } from "../ui/parts.js";
import { Critiques } from "./ballots.js";
import { hueForLabel, MemberBadge, useSeats } from "./seats.js";
import { MemberLookups } from "./sources.js";

/** A member's model may also chair, plan or judge, which is not its work as a member. */
const isCallByMember =
  ({ name }: MemberResult) =>
  ({ seat, stage }: CallIdentity): boolean =>
    seat === name && ["answer", "review", "repair", "revise", "confirm"].includes(stage);

function isAnswering({ isLive, calls }: RunState, member: MemberResult): boolean {
  return isLive && calls.filter(isCallByMember(member)).some(({ stage, outcome }) => stage === "answer" && !outcome);
}

function renderMemberState(member: MemberResult, call: CallView | undefined, isLive: boolean): ReactNode {
  if (call && !call.outcome) {
    if (!isLive) return <StatusBadge status="stopped" />;
    const doing = call.stage === "revise" ? "revising" : "reviewing";
    return (
      <StatusBadge status={call.state}>
        {call.stage === "answer" || call.state === "retrying" ? call.state : doing}
      </StatusBadge>
    );
  }
  if (member.status === "pending" && call && isLive) return <StatusBadge status="running">looking up</StatusBadge>;
  if (member.status === "pending") return <StatusBadge status={isLive ? "queued" : call ? "stopped" : "not_asked"} />;
  if (member.status !== "ok") return <StatusBadge status={member.status} />;
  return <StatusBadge status={member.truncated ? "cut_off" : member.late ? "late" : "done"} />;
}

function memberTexts({ calls, result }: RunState, member: MemberResult): { key: string; text: string }[] {
  const memberCalls = calls.filter(isCallByMember(member));
  const answers = memberCalls.filter(({ stage }) => stage === "answer");
  // A gate's member answers once for each part, and a critic in a sequence never answers at all.
  if (result.topology === "gate") return answers;
  if (member.answer === null && answers.length > 0) return answers.slice(-1);
  if (member.answer === null)
    return member.status === "ok" && result.reviews.some(({ label }) => label === member.label)
      ? [{ key: "", text: describeMissingAnswer(result, member) }]
      : [];
  return [{ key: answers[0]?.key ?? "", text: member.answer }];
}

function MemberText({ runState, member }: { runState: RunState; member: MemberResult }): ReactNode {
  // After a resume, the result still tells of the cancelled call while the new one streams.
  const streaming = isAnswering(runState, member);
  return (
    <>
      <MemberLookups runState={runState} seat={member.name} />
      {memberTexts(runState, member).map(({ key, text }) => (
        <Markdown key={key} text={text} isStreaming={streaming} />
      ))}
      {member.error_detail && !streaming && member.status !== "cancelled" && (
        <NoticeList
          tone="bad"
          title={`No answer (${underscoresToSpaces(member.status)})`}
          notes={[member.error_detail]}
        />
      )}
    </>
  );
}

function MemberCard({
  runState,
  member,
  spans,
}: {
  runState: RunState;
  member: MemberResult;
  spans: TimelineSpan[];
}): ReactNode {
  const { open } = useSeats();
  const call = runState.calls.filter(isCallByMember(member)).at(-1);
  const sent = spans.filter(isCallByMember(member)).filter(({ usage }) => usage);
  const time = sent.reduce((sum, { from, to }) => sum + to - from, 0);
  const spent = usageOfCalls(runState, isCallByMember(member));
  return (
    <li className="member" style={hueForLabel(member.label)}>
      <header>
        <h3>
          <MemberBadge label={member.label} />
          <ModelName id={member.name} />
        </h3>
        <p className="facts">
          {renderMemberState(member, call, runState.isLive)}
          {sent.length > 0 && <span>{formatDuration(time)}</span>}
          {spent.calls > 0 && <span>{formatCost(spent)}</span>}
        </p>
      </header>
      <ScrollArea className={isAnswering(runState, member) ? "member-text following" : "member-text"}>
        <div>
          <MemberText runState={runState} member={member} />
        </div>
      </ScrollArea>
      <button type="button" className="more" onClick={() => open(member.label)}>
        Open {member.label}
      </button>
    </li>
  );
}

export function MembersSection({ runState, spans }: { runState: RunState; spans: TimelineSpan[] }): ReactNode {
  const { members, rounds } = runState.result;
  const hasRevised = rounds.some(({ round, role }) => role === "revise" || (role === "debate" && round > 1));
  return (
    <Section
      part="members"
      title="The members"
      hint={hasRevised ? "Each one's latest text." : "Each one's own words, as it wrote them."}
    >
      <ul className="members" data-count={members.length} data-live={runState.isLive || undefined}>
        {sortByLabel(members).map((member) => (
          <MemberCard key={member.label} runState={runState} member={member} spans={spans} />
        ))}
      </ul>
    </Section>
  );
}

export function MemberDialog({
  runState,
  label,
  onClose,
}: {
  runState: RunState;
  label: string;
  onClose(): void;
}): ReactNode {
  const { members, reviews } = runState.result;
  const member = members.find((each) => each.label === label);
  const name = runState.start.plan.members.find((each) => each.label === label)?.name ?? "";
  const title = (
    <>
      <MemberBadge label={label} />
      <ModelName id={name} />
    </>
  );
  return (
    <Dialog kind="sheet" title={title} onClose={onClose}>
      {member?.reasoning && (
        <details>
          <summary>Its reasoning</summary>
          <p className="plain hint">{member.reasoning}</p>
        </details>
      )}
      <h3 className="eyebrow">{label}</h3>
      {member ? <MemberText runState={runState} member={member} /> : <p>This member was not needed.</p>}
      {reviews.some(({ critiques }) => critiques[label]) && (
        <>
          <h3 className="eyebrow">What the reviewers said</h3>
          <Critiques reviews={reviews} label={label} />
        </>
      )}
    </Dialog>
  );
}
