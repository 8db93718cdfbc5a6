/** A gate's result as Markdown, fit for a pull request: nothing that a model or a file's name says is markup. */
import { markdownCodeBlock } from "../../core/markdown/code-block.js";
import { pluralize } from "../../core/report/text.js";
import { type Finding, type GateReport, type GateResult, isHarmlessOmission } from "../result.js";
import { escapeForPullRequest, joinBlocks } from "./escape.js";
import { committableSuggestion } from "./suggestion.js";
import {
  formatCoverage,
  formatDismissal,
  formatFooter,
  formatLocation,
  formatRaisedBy,
  OMISSION_EXPLANATIONS,
} from "./text.js";

/** GitHub refuses a longer comment. */
export const MAX_COMMENT_LENGTH = 65_536;

/** How much of a report is shown. */
interface Detail {
  hasCode: boolean;
  maxTextLength: number;
  /** The findings that stand come first, and then those that were dismissed. */
  maxFindings: number;
  maxNotices: number;
  maxOmissions: number;
}

const WHOLE: Detail = {
  hasCode: true,
  maxTextLength: Infinity,
  maxFindings: Infinity,
  maxNotices: Infinity,
  maxOmissions: 50,
};
const WITHOUT_CODE: Detail = { ...WHOLE, hasCode: false };
const SHORT: Detail = { ...WITHOUT_CODE, maxTextLength: 600, maxNotices: 8, maxOmissions: 8 };

/** It fits in a comment on GitHub, and says what was left out for that. */
export function gateResultAsMarkdown(result: GateResult): string {
  return fitResultInMarkdown(result, MAX_COMMENT_LENGTH);
}

/** Gives up the code first, then the ends of long texts, and then the mildest findings. `closing` is Markdown. */
export function fitResultInMarkdown(result: GateResult, maxLength: number, closing = ""): string {
  const render = (detail: Detail): string => renderResult(result, detail, closing);
  for (const detail of [WHOLE, WITHOUT_CODE, SHORT]) {
    const markdown = render(detail);
    if (markdown.length <= maxLength) return markdown;
  }
  let [fits, tooMany] = [0, result.findings.length + result.dismissed.length];
  while (tooMany - fits > 1) {
    const maxFindings = Math.floor((fits + tooMany) / 2);
    if (render({ ...SHORT, maxFindings }).length <= maxLength) fits = maxFindings;
    else tooMany = maxFindings;
  }
  return render({ ...SHORT, maxFindings: fits });
}

/** The saved run's answer, which has every finding. */
export function reportAsMarkdown(report: GateReport): string {
  return renderReport(report, WHOLE);
}

export function findingsAsMarkdown(findings: readonly Finding[]): string {
  return joinBlocks(...findings.map((finding) => renderFinding(finding, WHOLE)));
}

/** Who stands behind a finding, what the chairman had against it, and how to name it to `gate accept`. */
export function findingDetails(finding: Finding, maxTextLength: number): string {
  const { chairman_reason, fingerprint } = finding;
  return [
    `_${escapeForPullRequest(formatRaisedBy(finding), maxTextLength)}._`,
    chairman_reason && `The chairman disagrees: ${escapeForPullRequest(chairman_reason, maxTextLength)}`,
    fingerprint && `Fingerprint: \`${fingerprint.replace(/[^\w-]/g, "")}\``,
  ]
    .filter(Boolean)
    .join(" · ");
}

function renderResult(result: GateResult, detail: Detail, closing: string): string {
  const { verdict, override, notices } = result;
  const toText = (text: string): string => escapeForPullRequest(text, detail.maxTextLength);
  return `${joinBlocks(
    `## Council review: ${verdict}`,
    override && `**Overridden** for ${override.commit} by ${toText(override.by)}: ${toText(override.reason)}`,
    ...notices.slice(0, detail.maxNotices).map((notice) => `> Note: ${toText(notice)}`),
    detail !== WHOLE && `> Note: ${describeWhatIsLeftOut(result, detail)}`,
    renderReport(result, detail),
    closing,
    `---\n\n${toText(formatFooter(result))}`,
  )}\n`;
}

function describeWhatIsLeftOut({ findings, dismissed, notices }: GateResult, detail: Detail): string {
  const hidden = findings.slice(detail.maxFindings);
  const hiddenDismissed = dismissed.slice(Math.max(0, detail.maxFindings - findings.length));
  const bySeverity = [...new Set(hidden.map(({ severity }) => severity))].map(
    (severity) => `${hidden.filter((finding) => finding.severity === severity).length} ${severity}`,
  );
  const parts = [
    "the findings' code and fixes",
    Number.isFinite(detail.maxTextLength) && "the ends of long texts",
    notices.length > detail.maxNotices && pluralize(notices.length - detail.maxNotices, "note"),
    hidden.length > 0 && `${pluralize(hidden.length, "finding")} (${bySeverity.join(", ")})`,
    hiddenDismissed.length > 0 && pluralize(hiddenDismissed.length, "dismissed finding"),
  ];
  return `These were left out, so that this fits in a comment: ${parts.filter(Boolean).join("; ")}. The JSON result has everything.`;
}

function renderReport(report: GateReport, detail: Detail): string {
  const { rationale, next_step, summary, coverage } = report;
  const toText = (text: string): string => escapeForPullRequest(text, detail.maxTextLength);
  const findings = report.findings.slice(0, detail.maxFindings);
  const dismissed = report.dismissed.slice(0, detail.maxFindings - findings.length);
  const omitted = coverage.omitted.toSorted((a, b) => Number(isHarmlessOmission(a)) - Number(isHarmlessOmission(b)));
  const more = omitted.length - detail.maxOmissions;
  return joinBlocks(
    toText(rationale),
    next_step && `**Next:** ${toText(next_step)}`,
    summary && `**The chairman:** ${toText(summary)}`,
    findings.length > 0 && "### Findings",
    ...findings.map((finding) => renderFinding(finding, detail)),
    findings.some(({ fingerprint }) => fingerprint) &&
      "To record a false alarm, run `llm-council gate accept FINGERPRINT --reason TEXT`, and commit the result to the base branch. If this review ran elsewhere, as in CI, download its JSON result and add `--from FILE`.",
    dismissed.length > 0 && "### Dismissed",
    ...dismissed.map((one) =>
      joinBlocks(renderFinding({ ...one, suggestion: null }, detail), toText(formatDismissal(one))),
    ),
    `### Coverage\n\n${toText(formatCoverage(coverage))}.`,
    omitted
      .slice(0, detail.maxOmissions)
      .map(({ path, reason }) => `- Omitted ${toText(path)}: ${OMISSION_EXPLANATIONS[reason]}`)
      .join("\n"),
    more > 0 && `The JSON result lists ${more} more.`,
  );
}

function renderFinding(finding: Finding, { hasCode, maxTextLength }: Detail): string {
  const { severity, description, excerpt } = finding;
  const toText = (text: string): string => escapeForPullRequest(text, maxTextLength);
  const suggestion = hasCode && committableSuggestion(finding);
  return joinBlocks(
    `**${severity}** at ${toText(formatLocation(finding))}: ${toText(description)} ${findingDetails(finding, maxTextLength)}`,
    hasCode && excerpt && markdownCodeBlock(excerpt),
    suggestion && `Suggested in place of that line:\n\n${markdownCodeBlock(suggestion)}`,
  );
}
