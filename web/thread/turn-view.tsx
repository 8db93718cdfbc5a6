/** One turn: its question, its verdict and its answer, and the deliberation that it opens into. */
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { describeVersion, findRuledVersion } from "../../src/core/rules/threads.js";
import type { Citation } from "../../src/core/schema/result.js";
import type { Turn, TurnVersion } from "../../src/core/schema/thread.js";
import { useNow } from "../lib/hooks.js";
import { isInProgress } from "../lib/run-state.js";
import { buildTimelineSpans } from "../lib/spans.js";
import type { WatchedRun } from "../lib/watch.js";
import { FinalAnswer } from "../run/answer.js";
import { Deliberation } from "../run/deliberation.js";
import { getGateReport } from "../run/gate.js";
import { RunHeading } from "../run/heading.js";
import { MemberDialog } from "../run/members.js";
import { RunProgress } from "../run/progress.js";
import { QuotationDialog, QuotationsContext } from "../run/quotations.js";
import { RunSummary } from "../run/run-summary.js";
import { SeatsContext } from "../run/seats.js";
import { VerdictStrip } from "../run/verdict.js";
import { ErrorMessage } from "../ui/parts.js";
import type { ThreadHost } from "./host.js";

/** In characters. A shorter answer would leave a gap beside the run summary, so the summary goes under it. */
const SHORT_ANSWER_LENGTH = 300;

interface Props {
  turn: Turn;
  version: TurnVersion;
  /** Which earlier answer it follows, where that is not plain. */
  branch: string;
  isFocused: boolean;
  host: ThreadHost;
}

/** A run's events are read only once they are wanted. The second value reads them again, as after a resume. */
function useWatchedRun(run: string, isWanted: boolean, watch: ThreadHost["watch"]): [WatchedRun, () => void] {
  const [watched, setWatched] = useState<WatchedRun & { run?: string }>({});
  const [visit, setVisit] = useState({});
  useEffect(() => {
    if (!isWanted || !visit) return;
    const stop = new AbortController();
    watch(run, stop.signal, (next) => setWatched({ ...next, run }));
    return () => stop.abort();
  }, [run, isWanted, watch, visit]);
  return [watched.run === run ? watched : {}, () => setVisit({})];
}

function VersionTabs({ turn, version, host }: Pick<Props, "turn" | "version" | "host">): ReactNode {
  if (turn.versions.length < 2) return null;
  return (
    <fieldset className="versions">
      <legend className="unseen">Versions of this turn</legend>
      {turn.versions.map((each) => (
        <button
          key={each.result.run_id}
          type="button"
          aria-pressed={each === version}
          onClick={() => host.focus(each.result.run_id)}
        >
          {describeVersion(turn, each)}
        </button>
      ))}
    </fieldset>
  );
}

export function TurnView({ turn, version, branch, isFocused, host }: Props): ReactNode {
  const { run_id: run, status: savedStatus } = version.result;
  const article = useRef<HTMLElement>(null);
  const [toggled, setToggled] = useState<boolean>();
  const [member, openMember] = useState<string | null>(null);
  const [citation, openCitation] = useState<Citation | null>(null);
  const [wantedPart, setWantedPart] = useState<string | null>(null);
  const isOpen = isInProgress(savedStatus) || (toggled ?? isFocused);
  const [{ runState, isOffline, error }, watchAgain] = useWatchedRun(
    run,
    isOpen || Boolean(member ?? citation),
    host.watch,
  );
  const result = runState?.result ?? version.result;
  const isLive = runState?.isLive ?? isInProgress(savedStatus);

  const { onStatusChanged } = host;
  useEffect(
    () => void (result.status !== savedStatus && onStatusChanged?.()),
    [result.status, savedStatus, onStatusChanged],
  );
  // A new turn or version is brought into view. The top of the page is in view already.
  useEffect(() => {
    const top = run ? (article.current?.getBoundingClientRect().top ?? 0) : 0;
    if (isFocused && (top < 0 || top > innerHeight / 3)) article.current?.scrollIntoView();
  }, [isFocused, run]);
  useEffect(() => {
    if (!wantedPart || !runState) return;
    const part = article.current?.querySelector<HTMLElement>(`[data-part="${wantedPart}"]`);
    part?.scrollIntoView();
    part?.focus({ preventScroll: true });
    setWantedPart(null);
  }, [wantedPart, runState]);

  const members = runState?.start.plan.members ?? version.result.members;
  const seats = useMemo(() => ({ members, open: openMember }), [members]);
  const citations = isLive ? undefined : result.citations;
  const sources = citations && result.sources;
  const quotations = useMemo(
    () => ({ citations: citations ?? [], sources: sources ?? [], open: openCitation }),
    [citations, sources],
  );
  const { spans, length } = buildTimelineSpans(runState?.events ?? [], useNow(isLive));
  const synthesis = runState?.calls.findLast(({ stage }) => stage === "synthesis");
  const report = getGateReport(result);
  const isBrief = !isLive && (report ? (report.summary ?? "") : (result.answer ?? "")).length < SHORT_ANSWER_LENGTH;
  const ruled = findRuledVersion(turn, version)?.result.run_id;
  const showRuling = ruled ? () => host.focus(ruled) : undefined;
  const showPart = (part: string): void => {
    setToggled(true);
    setWantedPart(part);
  };
  return (
    <SeatsContext value={seats}>
      <QuotationsContext value={quotations}>
        <article className="run" ref={article}>
          <RunHeading result={result} files={version.files} branch={branch} />
          <VersionTabs turn={turn} version={version} host={host} />
          {isOpen && runState && host.renderActions?.({ ...version, result }, runState, watchAgain)}
          {isLive && runState && <RunProgress runState={runState} length={length} />}
          {!isLive && <VerdictStrip version={{ ...version, result }} showPart={showPart} showRuling={showRuling} />}
          {(!isLive || synthesis) && (
            <div className="outcome" data-brief={isBrief || !isOpen || undefined}>
              <FinalAnswer
                result={result}
                ruling={version.ruling}
                isRuledOn={Boolean(ruled)}
                synthesis={isLive ? synthesis : undefined}
              />
              {isOpen && runState && <RunSummary runState={runState} length={length} />}
            </div>
          )}
          {!isLive && (
            <button type="button" className="opener" aria-expanded={isOpen} onClick={() => setToggled(!isOpen)}>
              {isOpen ? "Hide the deliberation" : "Show the deliberation"}
            </button>
          )}
          <ErrorMessage error={error} />
          {isOpen && runState && (
            <Deliberation
              runState={runState}
              timeline={{ spans, length }}
              ruling={!isLive && result.needs_human && host.renderRuling?.(run, Boolean(ruled))}
              showRuling={showRuling}
            />
          )}
        </article>
        {isOffline && (
          <p className="offline" role="alert">
            The connection is lost. Trying again…
          </p>
        )}
        {member && runState && <MemberDialog runState={runState} label={member} onClose={() => openMember(null)} />}
        {citation && runState && (
          <QuotationDialog runState={runState} citation={citation} onClose={() => openCitation(null)} />
        )}
      </QuotationsContext>
    </SeatsContext>
  );
}
