/** The search and the page are in the URL, so Back and a reload keep them. */

import { createElement, type ReactNode } from "react";
import { detectDirection } from "../../src/core/markdown/direction.js";
import { formatDollars } from "../../src/core/report/text.js";
import type { RunStatus, RunSummary } from "../../src/core/schema/result.js";
import type { RunPage } from "../../src/store/store.js";
import { formatDate } from "../lib/format.js";
import { usePolling, useQuery, useTitle } from "../lib/hooks.js";
import { Link, navigate, useRestoredScroll } from "../lib/router.js";
import { isInProgress } from "../lib/run-state.js";
import { ErrorMessage, NoticeList, StatusBadge } from "../ui/parts.js";

const PAGE_SIZE = "25";
const RUNNING_POLL_MS = 2000;
const STATUSES: RunStatus[] = ["complete", "degraded", "failed", "cancelled", "interrupted", "running", "queued"];

const buildHistoryQuery = (fields: Record<string, string>): string =>
  String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));

/** A conversation, or in a search one of its runs. The link leads to the newest run, or to the one that was found. */
function HistoryRow({ run }: { run: RunSummary }): ReactNode {
  const { run_id, status, topology, tier, started_at, thread, match } = run;
  const { question, cost_usd } = thread ?? run;
  const passage = match?.parts.map(({ text, is_match }) => (is_match ? createElement("mark", null, text) : text)) ?? [];
  return (
    <li>
      <div>
        <Link to={`/runs/${run_id}`} dir={detectDirection(question)}>
          {question}
        </Link>
        {thread && thread.turns > 1 && (
          <p className="passage">
            <strong>{thread.turns} turns.</strong> Latest: <bdi>{run.question}</bdi>
          </p>
        )}
        {match && (
          <p className="passage">
            <strong>In {match.place}:</strong> {createElement("bdi", null, ...passage)}
          </p>
        )}
      </div>
      <p className="facts">
        <StatusBadge status={status} />
        <span>{topology}</span>
        <span>{tier}</span>
        <span className="number">
          {cost_usd === null ? "–" : `${cost_usd > 0 ? "~" : ""}${formatDollars(cost_usd)}`}
        </span>
        <time dateTime={started_at}>{formatDate(started_at)}</time>
      </p>
    </li>
  );
}

export function HistoryPage({ query }: { query: URLSearchParams }): ReactNode {
  const { search = "", status = "", origin = "", before = "" } = Object.fromEntries(query);
  const fields = {
    search: search.trim(),
    status,
    origin: origin || "direct",
    before,
    limit: PAGE_SIZE,
    threads: "true",
  };
  const listing = useQuery<RunPage>(`/v1/runs?${buildHistoryQuery(fields)}`, { delay: search ? 150 : 0 });
  const { data, error, isStale } = listing;
  usePolling(listing, data?.runs.some((run) => isInProgress(run.status)) ? RUNNING_POLL_MS : null);
  useRestoredScroll(!isStale);
  useTitle("History");
  const urlWith = (changes: Record<string, string>): string =>
    `/runs?${buildHistoryQuery({ search, status, origin, ...changes })}`;
  return (
    <div className="stack">
      <header className="page-head">
        <h1>History</h1>
        <search className="toolbar">
          <input
            type="search"
            aria-label="Search questions and answers"
            placeholder="Search questions and answers"
            value={search}
            onChange={({ target }) => navigate(urlWith({ search: target.value }), { replace: true })}
          />
          <select
            aria-label="Status"
            value={status}
            onChange={({ target }) => navigate(urlWith({ status: target.value }), { replace: true })}
          >
            <option value="">Any status</option>
            {STATUSES.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <select
            aria-label="Origin"
            value={origin}
            onChange={({ target }) => navigate(urlWith({ origin: target.value }), { replace: true })}
          >
            <option value="">Questions and reviews</option>
            <option value="bulk">Runs of batch and eval</option>
          </select>
        </search>
      </header>
      <ErrorMessage error={error} />
      <NoticeList
        tone="warn"
        notes={data?.damaged.map((id) => `Run ${id} is damaged and is not listed. It was left as it is.`) ?? []}
      />
      <NoticeList tone="warn" notes={data?.notice ? [data.notice] : []} />
      <ul className="runs" aria-label="Runs" aria-busy={isStale}>
        {data?.runs.map((run) => (
          <HistoryRow key={run.run_id} run={run} />
        ))}
      </ul>
      {data?.runs.length === 0 && (
        <p className="empty" role="status">
          {data.next ? (
            "None on this page."
          ) : before ? (
            "There is nothing older."
          ) : search || status || origin ? (
            "No run matches."
          ) : (
            <Link to="/">No run is saved yet. Ask the first question.</Link>
          )}
        </p>
      )}
      <div className="toolbar">
        {before && (
          <Link to={urlWith({})} className="button">
            Newest
          </Link>
        )}
        {data?.next && (
          <Link to={urlWith({ before: data.next })} className="button">
            Older
          </Link>
        )}
      </div>
    </div>
  );
}
