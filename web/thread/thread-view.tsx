/** A conversation, the same whether it is live, saved or exported. */
import type { ReactNode } from "react";
import { chooseVersion, describeBranch } from "../../src/core/rules/threads.js";
import type { Thread, Turn, TurnVersion } from "../../src/core/schema/thread.js";
import { useTitle } from "../lib/hooks.js";
import { NoticeList, TurnContext } from "../ui/parts.js";
import type { ThreadHost } from "./host.js";
import { TurnView } from "./turn-view.js";

export function getShownVersion(thread: Thread, turn: Turn, focusedRun: string): TurnVersion {
  return turn.versions.find(({ result }) => result.run_id === focusedRun) ?? chooseVersion(thread, turn);
}

export function ThreadView({
  thread,
  focusedRun,
  host,
}: {
  thread: Thread;
  focusedRun: string;
  host: ThreadHost;
}): ReactNode {
  const { turns, notices } = thread;
  useTitle(turns[0]?.versions[0]?.result.question ?? "");
  return (
    <div className="thread" data-turns={turns.length}>
      <NoticeList tone="warn" notes={notices} />
      {turns.map((turn) => {
        const version = getShownVersion(thread, turn, focusedRun);
        return (
          <TurnContext key={turn.number} value={turns.length > 1 ? turn.number : null}>
            <TurnView
              turn={turn}
              version={version}
              branch={describeBranch(thread, turn)}
              isFocused={version.result.run_id === focusedRun}
              host={host}
            />
          </TurnContext>
        );
      })}
    </div>
  );
}
