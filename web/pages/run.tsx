/** The conversation that a run belongs to, open at that run. */

import { type ReactNode, useEffect, useRef, useState } from "react";
import { chooseVersion, isFailedRedo, isRedo } from "../../src/core/rules/threads.js";
import type { Result } from "../../src/core/schema/result.js";
import type { Thread, TurnVersion } from "../../src/core/schema/thread.js";
import { toDraft } from "../ask/ask-again.js";
import { changeDraft, getDraft, NEW_QUESTION, replaceDraft, useDraft } from "../ask/draft.js";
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
  const threadId = thread?.thread_id;
  const { follows } = useDraft(threadId ?? NEW_QUESTION);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (!startsFollowUp || !threadId || !focusedRun) return;
    changeDraft(threadId, { follows: focusedRun });
    box.current?.focus();
  }, [startsFollowUp, threadId, focusedRun]);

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
  const chosen = versions.find((each) => each.result.run_id === follows && canFollowUp(each));
  const answers = thread.turns.map((turn, at) =>
    isFailedRedo(shown[at] as TurnVersion) ? chooseVersion(thread, turn) : (shown[at] as TurnVersion),
  );
  const followed = chosen ?? answers.findLast(canFollowUp);
  const followUp = (id?: string): void => {
    changeDraft(thread.thread_id, { follows: id });
    box.current?.focus();
  };
  const askAgain = (runState: RunState): void => {
    const parent = versions.find(({ result }) => result.run_id === runState.result.parent_run_id);
    const [key, draft] = [parent ? thread.thread_id : NEW_QUESTION, toDraft(runState)];
    const { question: unsent, tools, repo } = getDraft(key);
    if (unsent.trim() && unsent !== draft.question && !confirm("Replace the question that you have not sent?")) return;
    replaceDraft(key, { ...draft, tools, repo });
    if (parent) followUp(parent.result.run_id);
    else navigate("/");
  };
  // Whoever turns to another version means to go on from what is on the screen.
  const focus = (id: string): void => {
    changeDraft(thread.thread_id, { follows: undefined });
    navigate(`/runs/${id}`, { replace: true });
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
        onAskAgain={isRedo(version.result) ? undefined : () => askAgain(runState)}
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
