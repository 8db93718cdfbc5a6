/** What can be done with a run. Each is offered only where the server would take it. */
import { type ReactNode, useState } from "react";
import { TOPOLOGIES } from "../../src/core/schema/constants.js";
import type { Result } from "../../src/core/schema/result.js";
import { sendRequest } from "../lib/api.js";
import { useAction } from "../lib/hooks.js";
import type { RunState } from "../lib/run-state.js";
import { Dialog } from "../ui/dialog.js";
import { ErrorMessage } from "../ui/parts.js";
import { DeleteRunForm, ExportMenu, RedoSynthesisForm } from "./action-forms.js";

const COPIED_MESSAGE_MS = 2000;
/** Cancel and Resume each appear where the other was, so neither may take the second half of a double click. */
const DOUBLE_CLICK_MS = 1000;

const canRedo = ({ topology, synthesis_source, status }: Result): boolean =>
  topology !== "vote" && (synthesis_source !== null || status === "interrupted");

interface Props {
  runState: RunState;
  threadRuns: readonly string[];
  onResumed(): void;
  onFollowUp?(): void;
  onAskAgain?(): void;
  onDeleted(runs: readonly string[]): void;
}

export function RunActions({ runState, threadRuns, onResumed, onFollowUp, onAskAgain, onDeleted }: Props): ReactNode {
  const { run_id: run, status, answer, topology } = runState.result;
  const action = useAction();
  const [dialog, setDialog] = useState<{ title: string; body: ReactNode }>();
  const [isCopied, setCopied] = useState(false);
  const close = (): void => setDialog(undefined);
  const button = (name: string, onClick: () => void, kind = ""): ReactNode => (
    <button type="button" className={`button ${kind}`} disabled={action.isBusy} onClick={onClick}>
      {name}
    </button>
  );
  const dialogButton = (name: string, title: string, body: ReactNode, kind = ""): ReactNode =>
    button(name, () => setDialog({ title, body }), kind);
  const post = (verb: string, then?: () => void): Promise<unknown> =>
    Promise.all([
      sendRequest(`/v1/runs/${run}/${verb}`, { body: {} }).then(then),
      new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS)),
    ]);
  const copy = async (): Promise<void> => {
    if (!isSecureContext)
      throw new Error("A browser lets a page copy only over HTTPS or on localhost. Export it instead.");
    await navigator.clipboard.writeText(answer ?? "");
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MESSAGE_MS);
  };
  const isResumable = status === "cancelled" || status === "interrupted";
  const canAskAgain = status !== "complete" && [...TOPOLOGIES, "auto"].includes(topology);
  const leave = (runs: readonly string[]): void => {
    close();
    onDeleted(runs);
  };
  return (
    <div className="actions">
      <div className="toolbar" aria-busy={action.isBusy}>
        {runState.isLive ? (
          button("Cancel the run", () => action.run(() => post("cancel")))
        ) : (
          <>
            {isResumable && button("Resume", () => action.run(() => post("resume", onResumed)), "primary")}
            {canAskAgain && onAskAgain && button("Ask again", onAskAgain, status === "failed" ? "primary" : "")}
            {onFollowUp && button("Follow up", onFollowUp)}
            {answer !== null && button(isCopied ? "Copied" : "Copy the answer", () => action.run(copy))}
            {canRedo(runState.result) &&
              dialogButton("Another chairman", "Another chairman", <RedoSynthesisForm run={run} onStarted={close} />)}
            {dialogButton("Export", "Export", <ExportMenu run={run} threadRuns={threadRuns} />)}
            {dialogButton(
              "Delete",
              "Delete this run?",
              <DeleteRunForm run={run} threadRuns={threadRuns} onDeleted={leave} />,
              "quiet",
            )}
          </>
        )}
      </div>
      <ErrorMessage error={action.error} />
      {dialog && (
        <Dialog title={dialog.title} onClose={close}>
          {dialog.body}
        </Dialog>
      )}
    </div>
  );
}
