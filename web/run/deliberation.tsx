/** How a run came to its answer. While it is live, the members come first. */
import type { ReactNode } from "react";
import type { RunState } from "../lib/run-state.js";
import type { TimelineSpan } from "../lib/spans.js";
import { BallotsSection } from "./ballots.js";
import { ChecksSection } from "./checks.js";
import { DisputesSection } from "./disputes.js";
import { FindingsSection, getGateReport } from "./gate.js";
import { MembersSection } from "./members.js";
import { RoundsSection } from "./rounds.js";
import { SourcesSection } from "./sources.js";
import { Timeline } from "./timeline.js";

interface Props {
  runState: RunState;
  timeline: { spans: TimelineSpan[]; length: number };
  /** The form for a ruling, where one can be given. */
  ruling?: ReactNode;
  /** Opens the version in which the user has ruled, if there is one. */
  showRuling?(): void;
}

export function Deliberation({ runState, timeline, ruling, showRuling }: Props): ReactNode {
  const { result, isLive } = runState;
  const members = <MembersSection runState={runState} spans={timeline.spans} />;
  const report = getGateReport(result);
  return (
    <>
      {isLive && members}
      {report && <FindingsSection report={report} />}
      <DisputesSection result={result} ruling={ruling} showRuling={showRuling} />
      <SourcesSection result={result} />
      <ChecksSection result={result} />
      <RoundsSection result={result} />
      <BallotsSection runState={runState} />
      {!isLive && members}
      <Timeline runState={runState} {...timeline} />
    </>
  );
}
