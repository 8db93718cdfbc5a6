/** The page inside an exported file. It has its runs with it, and no server. */
import { type ReactNode, useState } from "react";
import { createRoot } from "react-dom/client";
import type { ExportedThread } from "../src/server/page/export.js";
import { buildRunState } from "./lib/run-state.js";
import type { ThreadHost } from "./thread/host.js";
import { ThreadView } from "./thread/thread-view.js";
import { Brand, PageLayout } from "./ui/frame.js";
import "./styles/index.css";

const { thread, run_id, events }: ExportedThread = JSON.parse(
  document.getElementById("exported-run")?.textContent ?? "",
);

const watch: ThreadHost["watch"] = (run, _signal, show) => {
  const version = thread.turns.flatMap(({ versions }) => versions).find(({ result }) => result.run_id === run);
  if (!version) return;
  // A file cannot follow a run, so no call in it is shown as under way.
  show({
    runState: { ...buildRunState(events[run] ?? [], version.result.status), result: version.result, isLive: false },
  });
};

function ExportedPage(): ReactNode {
  const [focusedRun, focus] = useState(run_id);
  const header = (
    <span className="brand">
      <Brand />
    </span>
  );
  return (
    <PageLayout header={header}>
      <ThreadView thread={thread} focusedRun={focusedRun} host={{ watch, focus }} />
    </PageLayout>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<ExportedPage />);
