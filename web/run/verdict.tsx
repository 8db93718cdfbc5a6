/** What a reader needs before a long answer. Each item leads to the part of the deliberation that shows it. */

import type { ReactNode } from "react";
import { describeAgreement, findOverruledResult, splitOpenDisputes } from "../../src/core/report/agreement.js";
import { formatDuration, pluralize } from "../../src/core/report/text.js";
import { isFailedRedo } from "../../src/core/rules/threads.js";
import type { Dispute, Result } from "../../src/core/schema/result.js";
import type { TurnVersion } from "../../src/core/schema/thread.js";
import { formatAmount } from "../lib/format.js";
import { type Tone, useTurnLabel } from "../ui/parts.js";
import { getGateReport } from "./gate.js";

interface VerdictItem {
  summary: string;
  detail?: string;
  tone?: Tone;
  /** Absent when there is nothing more to see. */
  part?: string;
}

const listTopics = (disputes: readonly Dispute[]): string => disputes.map(({ topic }) => topic).join("; ");

function describeOpenPoints(result: Result): VerdictItem {
  const { others } = splitOpenDisputes(result);
  const failed = result.citations?.filter(({ verified, in_answer }) => in_answer && !verified).length ?? 0;
  const overruled = findOverruledResult(result);
  const report = getGateReport(result);
  const findings = report?.findings.length ?? 0;
  const points: VerdictItem[] = [
    ...(result.status === "cancelled" ? [{ summary: "The run is unfinished", part: "timeline" }] : []),
    ...(report?.verdict === "unclear" ? [{ summary: "The verdict", detail: report.rationale, part: "findings" }] : []),
    ...(overruled
      ? [
          {
            summary: "The chairman differs",
            detail: `No member gave its result. They said ${overruled}`,
            part: "members",
          },
        ]
      : []),
    ...(findings > 0 ? [{ summary: pluralize(findings, "finding"), part: "findings" }] : []),
    ...(result.checked === false ? [{ summary: "A failed check", part: "checks" }] : []),
    ...(others.length > 0
      ? [{ summary: pluralize(others.length, "question"), detail: listTopics(others), part: "disputes" }]
      : []),
    ...(failed > 0 ? [{ summary: `${pluralize(failed, "quotation")} not found`, part: "sources" }] : []),
    ...(result.status === "degraded"
      ? [{ summary: "The run is degraded", detail: "The notice below says why", part: "timeline" }]
      : []),
  ];
  const [first, ...more] = points;
  if (!first) return { summary: "Nothing reported" };
  return {
    ...first,
    tone: "warn",
    detail: more.length > 0 ? `And ${more.map(({ summary }) => summary.toLowerCase()).join(", ")}` : first.detail,
  };
}

function describeUsersPart(version: TurnVersion): VerdictItem {
  const { result, ruling } = version;
  if (ruling && isFailedRedo(version))
    return {
      summary: "Your ruling was not applied",
      detail: "No chairman finished this version",
      tone: "warn",
      part: "timeline",
    };
  if (getGateReport(result)?.verdict === "unclear")
    return { summary: "Whether it may pass", tone: "warn", part: "findings" };
  const { forUser } = splitOpenDisputes(result);
  if (forUser.length > 0)
    return {
      summary: pluralize(forUser.length, "decision"),
      detail: listTopics(forUser),
      tone: "warn",
      part: "disputes",
    };
  if (result.needs_human) return { summary: "Whether to accept it", tone: "warn", part: "disputes" };
  const ruled = result.disputes.filter(({ resolution }) => resolution?.source === "user");
  return ruled.length > 0
    ? { summary: "You have ruled", detail: listTopics(ruled), tone: "good", part: "disputes" }
    : { summary: "Nothing" };
}

interface Props {
  version: TurnVersion;
  showPart(part: string): void;
  showRuling?(): void;
}

export function VerdictStrip({ version, showPart, showRuling }: Props): ReactNode {
  const { result } = version;
  const label = useTurnLabel("The verdict");
  if (result.answer === null && !getGateReport(result)) return null;
  const { basis, ...agreement } = describeAgreement(result);
  const { total } = result.usage;
  const items: Record<string, VerdictItem & { show?(): void }> = {
    Agreement: { ...agreement, part: basis },
    "Still open": describeOpenPoints(result),
    "Yours to decide": showRuling
      ? { summary: "You have ruled", detail: "See the answer with your ruling", tone: "good", show: showRuling }
      : describeUsersPart(version),
    Cost: {
      summary: formatAmount(total),
      detail: `${pluralize(total.calls, "call")} in ${formatDuration(result.duration_ms)}`,
      part: total.calls > 0 ? "timeline" : undefined,
    },
  };
  return (
    <nav className="verdict" aria-label={label}>
      {Object.entries(items).map(([name, { summary, detail, tone, part, show }]) => {
        const content = (
          <>
            <span>{name}</span> <strong data-tone={tone}>{summary}</strong> <small dir="auto">{detail}</small>
          </>
        );
        const follow = show ?? (part && (() => showPart(part)));
        if (!follow) return <p key={name}>{content}</p>;
        return (
          <a
            key={name}
            href={`#${part ?? "ruling"}`}
            onClick={(event) => {
              event.preventDefault();
              follow();
            }}
          >
            {content}
          </a>
        );
      })}
    </nav>
  );
}
