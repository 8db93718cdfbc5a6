import { type ReactNode, useEffect, useState } from "react";
import { formatInterval, formatPercent } from "../../src/core/report/stats.js";
import { formatDuration, pluralize } from "../../src/core/report/text.js";
import type { ChairmanReport } from "../../src/core/rules/chairman-report.js";
import { TIERS, type Tier } from "../../src/core/schema/constants.js";
import type { Health } from "../../src/core/schema/health.js";
import { requestJson } from "../lib/api.js";
import { underscoresToSpaces } from "../lib/format.js";
import { useAction, usePolling, useQuery, useTitle } from "../lib/hooks.js";
import { PAID_CHECK_BUTTON } from "../lib/point-at-buttons.js";
import { readStoredJson, writeStored } from "../lib/storage.js";
import { RadioGroup } from "../ui/choice.js";
import {
  ErrorMessage,
  KeyFigures,
  Message,
  ModelName,
  NoticeList,
  ScrollArea,
  Section,
  StatusBadge,
} from "../ui/parts.js";

function SeatTable({ check: { seats, breakers } }: { check: Health }): ReactNode {
  const fallbackCandidates = Object.keys(breakers)
    .filter((model) => !seats.some((seat) => seat.model === model))
    .map((model) => ({ role: "candidate", name: model, model, endpoint: "–", status: "unchecked", latency_ms: null }));
  return (
    <ScrollArea>
      <table className="table stacked">
        <thead>
          <tr>
            {["Seat", "Role", "Gateway", "Status", "Breaker"].map((name) => (
              <th scope="col" key={name}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...seats, ...fallbackCandidates].map(({ role, name, model, endpoint, status, latency_ms }) => (
            <tr key={role + name}>
              <th scope="row">
                <ModelName id={name} />
              </th>
              <td data-name="Role">{role}</td>
              <td data-name="Gateway">{endpoint}</td>
              <td data-name="Status">
                <StatusBadge status={status} /> {latency_ms !== null && formatDuration(latency_ms)}
              </td>
              <td data-name="Breaker">
                <StatusBadge status={breakers[model] ?? "unchecked"} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollArea>
  );
}

function formatCauses(counts: Record<string, number>): string {
  return (
    Object.entries(counts)
      .map(([cause, count]) => `${underscoresToSpaces(cause)} ${count}`)
      .join(", ") || "none"
  );
}

function ChairmanSection({ check }: { check?: Health }): ReactNode {
  const { data: report, error } = useQuery<ChairmanReport>("/v1/council/chairman-report");
  return (
    <Section title="The chairman report" hint="How often the chairman fails, and whether a fallback is justified.">
      <ErrorMessage error={error} />
      {report && (
        <div className="stack">
          <KeyFigures
            figures={{
              Attempts: report.attempts,
              Failures: report.failures + report.other_failures,
              [report.other_failures > 0 ? "Fixable failure rate" : "Failure rate"]:
                report.failure_rate === null ? "–" : formatPercent(report.failure_rate),
              "95% interval": report.failure_rate_interval
                ? formatInterval(report.failure_rate_interval, formatPercent)
                : "–",
              "Fallback justified": report.justified ? "yes" : "no",
            }}
          />
          <p>
            <Message text={report.recommendation} />
          </p>
          <dl className="pairs">
            <dt>Failures that a fallback could fix</dt>
            <dd>{formatCauses(report.by_trigger)}</dd>
            <dt>Failures that it could not</dt>
            <dd>{formatCauses(report.other_by_status)}</dd>
            <dt>Canary fallbacks</dt>
            <dd>
              {report.canary.attempts > 0
                ? `${report.canary.successes} of ${report.canary.attempts} succeeded`
                : "none"}
            </dd>
            <dt>Fallback mode</dt>
            <dd>{check?.chairman_fallback_mode}</dd>
            <dt>Candidates, in order</dt>
            <dd>{check?.chairman_fallback_candidates.join(", ") || "none"}</dd>
          </dl>
        </div>
      )}
    </Section>
  );
}

interface PaidCheck {
  check: Health;
  at: number;
  /** What the free check saw just after it. */
  state: string;
}

const HEALTH_POLL_MS = 15_000;

/** What the free check can see of the council. */
const describeState = ({ tier, problems, seats }: Health): string =>
  JSON.stringify([tier, problems.length, seats.map(({ model, status }) => [model, status])]);

export function HealthPage(): ReactNode {
  const [tier, setTier] = useState<Tier>();
  const [paid, setPaid] = useState(() => readStoredJson<PaidCheck>("sessionStorage", "health"));
  useEffect(() => void writeStored("sessionStorage", "health", JSON.stringify(paid ?? null)), [paid]);
  const path = `/v1/council/health${tier ? `?tier=${tier}` : ""}`;
  const free = useQuery<Health>(path);
  const probing = useAction();
  usePolling(free, HEALTH_POLL_MS);
  useTitle("Health");
  // The paid check knows more, so it stands until a later free check sees a change or fails.
  const isPaidCurrent =
    paid &&
    (paid.at >= (free.at ?? 0)
      ? paid.check.tier === free.data?.tier
      : free.data && describeState(free.data) === paid.state);
  const { check, at } = free.error
    ? { check: undefined, at: 0 }
    : isPaidCurrent
      ? paid
      : { check: free.data, at: free.at };
  const probe = (): void =>
    probing.run(async () => {
      setPaid(undefined);
      const probed = await requestJson<Health>("/v1/council/health", { body: { tier } });
      setPaid({ check: probed, state: describeState(await requestJson<Health>(path)), at: Date.now() });
    });
  return (
    <>
      <div className="stack">
        <header className="page-head">
          <h1>Health</h1>
          <RadioGroup legend="Tier" options={TIERS} value={tier ?? check?.tier} onChange={setTier} />
        </header>
        <ErrorMessage error={free.error ?? probing.error} />
        {check && (
          <>
            <div>
              <p className="headline" role="status">
                {probing.isBusy ? (
                  <StatusBadge status="running">Asking {pluralize(check.seats.length, "seat")}…</StatusBadge>
                ) : (
                  <StatusBadge status={check.ready ? "ok" : "failed"}>
                    {check.ready ? "Ready" : "Not ready"}
                  </StatusBadge>
                )}
              </p>
              <p className="hint">
                {probing.isBusy
                  ? "A slow model can take a minute."
                  : `By the ${check.deep ? "paid" : "free"} check, on ${new Date(at ?? 0).toLocaleString(undefined, { timeStyle: "medium", dateStyle: "medium" })}.`}
              </p>
            </div>
            <NoticeList tone="bad" title="Problems" notes={check.problems} />
            <NoticeList tone="warn" title="Warnings" notes={check.config_warnings} />
          </>
        )}
      </div>
      {check && check.seats.length > 0 && (
        <Section
          title="Seats"
          hint={
            check.deep
              ? "Each seat was sent one tiny request."
              : "No model was called: a seat marked listed is in its gateway's list of models."
          }
        >
          <div className="stack">
            <SeatTable check={check} />
            <button type="button" className="button" onClick={probe} aria-busy={probing.isBusy}>
              {probing.isBusy ? "Waiting for the seats…" : PAID_CHECK_BUTTON}
            </button>
          </div>
        </Section>
      )}
      <ChairmanSection check={check} />
      {check && (
        <Section title="Settings">
          <dl className="pairs">
            <dt>File</dt>
            <dd>{check.config_file ?? "none"}</dd>
            <dt>Where the keys came from</dt>
            <dd>
              {Object.entries(check.keys)
                .map(([gateway, source]) => `${gateway}: ${source}`)
                .join("; ") || "no key is set"}
            </dd>
          </dl>
        </Section>
      )}
    </>
  );
}
