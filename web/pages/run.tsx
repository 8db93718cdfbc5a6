/** The conversation that a run belongs to, open at that run. */
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Result } from "../../src/core/schema/result.js";
import type { Thread, TurnVersion } from "../../src/core/schema/thread.js";
import { toDraft } from "../ask/ask-again.js";
import { NEW_QUESTION, replaceDraft } from "../ask/draft.js";
import { useQuery } from "../lib/hooks.js";
import { Link, navigate, returnTo } from "../lib/router.js";
import { isInProgress, type RunState } from "../lib/run-state.js";
import { watchRun } from "../lib/watch.js";
import { RulingForm } from "../run/action-forms.js";
import { RunActions } from "../run/actions.js";
import { FollowUp } from "../thread/follow-up.js";
import type { ThreadHost } from "../thread/host.js";
import { getShownVersion, ThreadView } from "../thread/thread-view.js";
import { ErrorMessage } from "../ui/parts.js";

const canFollowUp = ({ result }: TurnVersion): boolean =>
  result.answer !== null && !result.tool_calls && !isInProgress(result.status);

const focus = (run: string): void => navigate(`/runs/${run}`, { replace: true });

export function RunPage({ run, startsFollowUp }: { run: string; startsFollowUp: boolean }): ReactNode {
  const { data: thread, error, isStale, refresh } = useQuery<Thread>(`/v1/runs/${run}/thread`);
  const versions = thread?.turns.flatMap((turn) => turn.versions) ?? [];
  const isKnown = versions.some(({ result }) => result.run_id === run);
  // `last` and a prefix will name another run one day, so the address is changed to the full id.
  const fullId = useQuery<Result>(thread && !isStale && !isKnown ? `/v1/runs/${run}` : null);
  const resolved = fullId.isStale ? undefined : fullId.data?.run_id;
  useEffect(() => {
    if (resolved) navigate(`/runs/${resolved}${location.search}`, { replace: true });
  }, [resolved]);

  // While the conversation is read again for a new run, the run that was open stays open.
  const [focusedRun, setFocusedRun] = useState<string>();
  if (isKnown && focusedRun !== run) setFocusedRun(run);
  // The user can choose an earlier answer to follow up. The choice lasts until another run is opened.
  const [choice, setChoice] = useState<{ followed: string | null; from: string }>();
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => void (startsFollowUp && focusedRun && box.current?.focus()), [startsFollowUp, focusedRun]);

  if (error && !thread)
    return (
      <div className="narrow stack">
        <h1>This run cannot be shown</h1>
        <ErrorMessage error={error} />
        <Link to="/runs">See the saved runs</Link>
      </div>
    );
  if (!thread || !focusedRun) return null;

  const shown = thread.turns.map((turn) => getShownVersion(thread, turn, focusedRun));
  const chosen = choice?.from === focusedRun ? choice.followed : startsFollowUp ? focusedRun : null;
  const followed =
    versions.find((each) => each.result.run_id === chosen && canFollowUp(each)) ?? shown.findLast(canFollowUp);
  const followUp = (id: string | null): void => {
    setChoice({ followed: id, from: focusedRun });
    box.current?.focus();
  };
  const askAgain = (runState: RunState): void => {
    const turn = thread.turns.find((each) =>
      each.versions.some(({ result }) => result.run_id === runState.result.run_id),
    );
    replaceDraft(turn?.follows ? thread.thread_id : NEW_QUESTION, toDraft(runState));
    if (turn?.follows) followUp(turn.follows_run_id);
    else navigate("/");
  };
  const leave = (deleted: readonly string[]): void => {
    const left = versions.findLast(({ result }) => !deleted.includes(result.run_id));
    if (!left) returnTo("/runs");
    else if (deleted.includes(focusedRun)) focus(left.result.run_id);
    else refresh();
  };
  const host: ThreadHost = {
    watch: watchRun,
    focus,
    onStatusChanged: refresh,
    renderRuling: (id, hasRuled) => <RulingForm run={id} hasRuled={hasRuled} />,
    renderActions: (version, runState, watchAgain) => (
      <RunActions
        runState={runState}
        threadRuns={versions.map(({ result }) => result.run_id)}
        onResumed={watchAgain}
        onFollowUp={canFollowUp(version) ? () => followUp(version.result.run_id) : undefined}
        onAskAgain={() => askAgain(runState)}
        onDeleted={leave}
      />
    ),
  };
  return (
    <>
      <ThreadView thread={thread} focusedRun={focusedRun} host={host} />
      {followed && (
        <FollowUp
          thread={thread}
          followed={followed}
          isWaiting={!chosen && shown.some(({ result }) => isInProgress(result.status))}
          box={box}
        />
      )}
    </>
  );
}
