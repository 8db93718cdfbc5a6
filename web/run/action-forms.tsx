/** The actions that ask something of the user first. */

import { type FormEvent, type ReactNode, useId, useState } from "react";
import { formatRange } from "../../src/core/report/plan.js";
import { formatDollars, pluralize } from "../../src/core/report/text.js";
import type { RedoEstimate } from "../../src/core/schema/choices.js";
import type { Thread } from "../../src/core/schema/thread.js";
import { changeDraft, useDraft } from "../ask/draft.js";
import { ModelField } from "../ask/model-field.js";
import { requestJson, sendRequest } from "../lib/api.js";
import { useAction, useQuery } from "../lib/hooks.js";
import { navigate } from "../lib/router.js";
import { startRun } from "../lib/start-run.js";
import { ErrorMessage, SectionWithSideHeading } from "../ui/parts.js";

const EXPORT_FORMATS = { html: "This page, as one file", md: "Markdown", json: "JSON" };

async function startVersion(path: string, body: object): Promise<void> {
  navigate(`/runs/${await startRun(path, body)}`, { replace: true });
}

function ActionForm({ submit, children }: { submit(): Promise<void>; children: ReactNode }): ReactNode {
  const action = useAction();
  const onSubmit = (event: FormEvent): void => {
    event.preventDefault();
    action.run(submit);
  };
  return (
    <form onSubmit={onSubmit} className="stack" aria-busy={action.isBusy}>
      {children}
      <ErrorMessage error={action.error} />
    </form>
  );
}

export function RulingForm({ run, hasRuled }: { run: string; hasRuled: boolean }): ReactNode {
  const id = useId();
  const draftKey = `ruling/${run}`;
  const ruling = useDraft(draftKey).question;
  const submit = async (): Promise<void> => {
    if (!ruling.trim()) throw new Error("Write your ruling first.");
    await startVersion(`/v1/runs/${run}/decide`, { ruling });
  };
  return (
    <SectionWithSideHeading
      title={<label htmlFor={id}>{hasRuled ? "Rule differently" : "Your ruling"}</label>}
      hint="The chairman writes again with it, as a new version. The answers and reviews are reused."
    >
      <ActionForm submit={submit}>
        <textarea
          id={id}
          rows={3}
          dir="auto"
          placeholder="Say what matters more to you, and why."
          value={ruling}
          onChange={({ target }) => changeDraft(draftKey, { question: target.value })}
        />
        <button type="submit" className="button primary">
          Rule and redo the synthesis
        </button>
      </ActionForm>
    </SectionWithSideHeading>
  );
}

function describeRedoCost({ calls, only_synthesis, cost_usd }: RedoEstimate): string {
  const cost = cost_usd ? `for about ${formatRange(cost_usd, formatDollars)}` : "at an unknown price";
  const count = calls.min === calls.max ? pluralize(calls.max, "call") : `${calls.min} to ${calls.max} calls`;
  return only_synthesis
    ? `The answers and reviews are reused, so only the synthesis is paid for: ${count}, ${cost}.`
    : `This run stopped before its members had finished, so their work is paid for too: ${count}, ${cost}.`;
}

export function RedoSynthesisForm({ run, onStarted }: { run: string; onStarted(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const chairman = typed.trim();
  const path = chairman ? `/v1/runs/${run}/estimate?chairman=${encodeURIComponent(chairman)}` : null;
  const { data, error, isStale } = useQuery<RedoEstimate>(path, { delay: 250 });
  const estimate = isStale ? undefined : data;
  return (
    <ActionForm submit={() => startVersion(`/v1/runs/${run}/resume`, { chairman }).then(onStarted)}>
      <ModelField
        label="Chairman"
        placeholder="Search the models, or type an id"
        value={typed}
        onChange={setTyped}
        onChoose={setTyped}
      />
      <p className="hint" role="status">
        {estimate
          ? describeRedoCost(estimate)
          : "It writes a new version of this answer. Choose a model to see what that costs."}
      </p>
      <ErrorMessage error={isStale ? undefined : error} />
      <button type="submit" className="button primary" disabled={!estimate}>
        Redo the synthesis
      </button>
    </ActionForm>
  );
}

interface RunInThread {
  run: string;
  threadRuns: readonly string[];
}

function WholeThreadChoice({
  runs,
  value,
  onChange,
}: {
  runs: number;
  value: boolean;
  onChange(value: boolean): void;
}): ReactNode {
  return (
    runs > 1 && (
      <label className="check">
        <input type="checkbox" checked={value} onChange={({ target }) => onChange(target.checked)} />
        The whole conversation, with its {runs} runs
      </label>
    )
  );
}

async function listOtherRuns(run: string): Promise<string[]> {
  const { turns } = await requestJson<Thread>(`/v1/runs/${run}/thread`);
  return turns.flatMap(({ versions }) => versions.map(({ result }) => result.run_id)).filter((id) => id !== run);
}

const deleteRun = (run: string): Promise<string> =>
  sendRequest(`/v1/runs/${run}`, { method: "DELETE" }).then(() => run);

export function DeleteRunForm({
  run,
  threadRuns,
  onDeleted,
}: RunInThread & { onDeleted(runs: readonly string[]): void }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const submit = async (): Promise<void> => {
    const deleted: string[] = [];
    // It is read again until only this run is left, since another tab may have added to it.
    for (let others = isWhole ? await listOtherRuns(run) : []; others.length > 0; others = await listOtherRuns(run))
      for (const id of others.reverse()) deleted.push(await deleteRun(id));
    onDeleted([...(isWhole ? threadRuns : []), ...deleted, await deleteRun(run)]);
  };
  return (
    <ActionForm submit={submit}>
      <p>
        Its question, answers and reviews are removed permanently.
        {threadRuns.length > 1 &&
          !isWhole &&
          " A later run of the conversation keeps its own copy of what it was given."}
      </p>
      <WholeThreadChoice runs={threadRuns.length} value={isWhole} onChange={setWhole} />
      <button type="submit" className="button danger">
        Delete permanently
      </button>
    </ActionForm>
  );
}

export function ExportMenu({ run, threadRuns }: RunInThread): ReactNode {
  const action = useAction();
  const [isWhole, setWhole] = useState(threadRuns.length > 1);
  // A plain link could not carry the token.
  const download = async (format: string): Promise<void> => {
    const response = await sendRequest(`/v1/runs/${run}/export?format=${format}&thread=${isWhole}`);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: `council-${run}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <div className="stack">
      <p className="hint">
        An export contains the questions and the answers. It names attached files, but does not include them.
      </p>
      <WholeThreadChoice runs={threadRuns.length} value={isWhole} onChange={setWhole} />
      <div className="toolbar">
        {Object.entries(EXPORT_FORMATS).map(([format, name]) => (
          <button key={format} type="button" className="button" onClick={() => action.run(() => download(format))}>
            {isWhole && format === "md" ? "A decision record" : name}
          </button>
        ))}
      </div>
      <ErrorMessage error={action.error} />
    </div>
  );
}
