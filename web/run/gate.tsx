import type { ReactNode } from "react";
import { pluralize } from "../../src/core/report/text.js";
import type { Result } from "../../src/core/schema/result.js";
import { formatCoverage, formatDismissal, formatLocation, OMISSION_EXPLANATIONS } from "../../src/gate/formats/text.js";
import type { Finding, GateReport, Severity } from "../../src/gate/result.js";
import { InlineMarkdown, Markdown } from "../text/markdown.js";
import {
  KeyFigures,
  Message,
  ScrollArea,
  Section,
  SectionWithSideHeading,
  StatusBadge,
  type Tone,
} from "../ui/parts.js";

export function getGateReport({ topology, status, data }: Result): GateReport | null {
  return topology === "gate" && status !== "cancelled" && data ? (data as GateReport) : null;
}

export function VerdictBanner({
  report: { verdict, rationale, next_step, summary, coverage, findings },
}: {
  report: GateReport;
}): ReactNode {
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  return (
    <>
      <p className="headline">
        <StatusBadge status={verdict}>Verdict: {verdict}</StatusBadge>
      </p>
      <div className="prose">
        <p>
          {rationale} {formatCoverage(coverage)}. {next_step && <Message text={next_step} />}
        </p>
      </div>
      {summary && <Markdown text={summary} />}
      <KeyFigures
        figures={{ Critical: count("critical"), Major: count("major"), Minor: count("minor"), Info: count("info") }}
      />
    </>
  );
}

/** Each line of an excerpt is its number, a sign and the code. */
function CodeExcerpt({ finding: { excerpt, location, location_removed } }: { finding: Finding }): ReactNode {
  if (!excerpt) return null;
  const at = location?.split(":").at(-1);
  return (
    <ScrollArea className="code excerpt">
      <pre>
        {[...new Set(excerpt.split("\n"))].map((line) => {
          const [, number, sign] = /^(\d+) ([-+ ])/.exec(line) ?? [];
          return (
            <span
              key={line}
              data-sign={sign}
              data-at={(number === at && (sign === "-") === location_removed) || undefined}
            >
              {line}
            </span>
          );
        })}
      </pre>
    </ScrollArea>
  );
}

function FindingSupport({
  finding: { raised_by, confirmed_by = [], refuted_by = [], support },
}: {
  finding: Finding;
}): ReactNode {
  const badge = (tone: Tone, verb: string, names: readonly string[]): ReactNode =>
    names.length > 0 && (
      <StatusBadge status={verb} tone={tone}>
        {verb} by {names.join(", ")}
      </StatusBadge>
    );
  return (
    <p className="facts">
      {badge("plain", "Raised", raised_by.length > 0 ? raised_by : ["the chairman alone"])}
      {badge("warn", "Confirmed", confirmed_by)}
      {badge("good", "Refuted", refuted_by)}
      {support === "unconfirmed" && refuted_by.length === 0 && <span>No other member confirmed it.</span>}
    </p>
  );
}

function FindingCard({ finding, remark }: { finding: Finding; remark?: string | null }): ReactNode {
  return (
    <div className="finding">
      <p className="facts">
        <StatusBadge status={finding.severity} />
        <span>{formatLocation(finding)}</span>
        {finding.fingerprint && <span>{finding.fingerprint}</span>}
      </p>
      <Markdown text={finding.description} />
      <FindingSupport finding={finding} />
      {remark && (
        <p className="hint">
          <InlineMarkdown text={remark} />
        </p>
      )}
      <CodeExcerpt finding={finding} />
      {finding.suggestion && (
        <ScrollArea className="code">
          <pre>{`Suggested:\n${finding.suggestion}`}</pre>
        </ScrollArea>
      )}
    </div>
  );
}

const findingKey = ({ location, description }: Finding): string => `${location} ${description}`;
const findingFile = ({ location }: Finding): string => location?.replace(/:\d+$/, "") ?? "No file named";

export function FindingsSection({ report: { findings, dismissed, coverage } }: { report: GateReport }): ReactNode {
  const files = [...new Set(findings.map(findingFile))];
  const filesWithoutFindings = coverage.reviewed.filter((path) => !files.includes(path));
  return (
    <Section
      part="findings"
      title="Findings"
      hint={`${pluralize(findings.length, "finding")}, by file, most severe first.`}
    >
      {files.map((file) => {
        const fileFindings = findings.filter((finding) => findingFile(finding) === file);
        return (
          <SectionWithSideHeading key={file} title={file} hint={pluralize(fileFindings.length, "finding")}>
            {fileFindings.map((finding) => (
              <FindingCard
                key={findingKey(finding)}
                finding={finding}
                remark={finding.chairman_reason && `The chairman disagrees: ${finding.chairman_reason}`}
              />
            ))}
          </SectionWithSideHeading>
        );
      })}
      {dismissed.length > 0 && (
        <SectionWithSideHeading title="Dismissed" hint="These do not count against the change.">
          {dismissed.map((finding) => (
            <FindingCard key={findingKey(finding)} finding={finding} remark={formatDismissal(finding)} />
          ))}
        </SectionWithSideHeading>
      )}
      {filesWithoutFindings.length > 0 && (
        <SectionWithSideHeading title="Reviewed" hint="With no finding.">
          <ul className="chips">
            {filesWithoutFindings.map((path) => (
              <li key={path}>{path}</li>
            ))}
          </ul>
        </SectionWithSideHeading>
      )}
      {coverage.omitted.length > 0 && (
        <SectionWithSideHeading title="Not reviewed" hint="The verdict does not cover these.">
          <ul className="chips">
            {coverage.omitted.map(({ path, reason }) => (
              <li key={path}>
                {path}: {OMISSION_EXPLANATIONS[reason]}
              </li>
            ))}
          </ul>
        </SectionWithSideHeading>
      )}
    </Section>
  );
}
