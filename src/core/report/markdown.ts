import { markdownCodeBlock } from "../markdown/code-block.js";
import { toPortableMarkdown, toSafeMarkdown } from "../markdown/portable.js";
import { describeToolCall } from "../rules/lookups.js";
import type { MemberResult, Result } from "../schema/result.js";
import { answerAsMarkdown, describeMissingAnswer } from "./answer.js";
import { buildCalibrationTable } from "./calibration.js";
import { buildCheckTable, describeCheck } from "./checks.js";
import { listSources } from "./sources.js";
import {
  buildBallotTable,
  describeAnswerSource,
  describeDisputeOutcome,
  formatRunSummary,
  memberNameForLabel,
} from "./text.js";

/** One line of someone else's text, with nothing in it that Markdown or HTML would act on. */
export function escapeMarkdown(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*[\]<>|~]|(?<!\w)_|_(?!\w)|(?<=_)_|_(?=_)/g, "\\$&");
}

function markdownTable([head = [], ...rows]: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  return [line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n");
}

export interface MarkdownOptions {
  /** The question, every member's answer and the critiques. */
  details?: boolean;
  dissent?: boolean;
  /** The reader takes the source, as an agent does, so the models' texts are not rewritten for a viewer. */
  asWritten?: boolean;
}

export function resultAsMarkdown(
  result: Result,
  { details = true, dissent = true, asWritten }: MarkdownOptions = {},
): string {
  const write = asWritten ? toSafeMarkdown : toPortableMarkdown;
  const ballots = buildBallotTable(result);
  const checks = buildCheckTable(result);
  const parts = [
    details && `# Question\n\n${write(result.question)}`,
    details && result.images && `Images: ${escapeMarkdown(result.images.join(", "))}`,
    ...result.notices.map((notice) => `> ${escapeMarkdown(notice)}`),
    `## ${escapeMarkdown(describeAnswerSource(result))}`,
    result.verdict && `**Verdict: ${result.verdict}**`,
    result.answer !== null && write(answerAsMarkdown(result)),
    sourcesAsMarkdown(result),
    dissent && dissentAsMarkdown(result),
    ...disputesAsMarkdown(result),
    ballots.length > 0 && `## Who ranked whom\n\n${markdownTable(ballots)}`,
    result.calibration && `## Calibration\n\n${markdownTable(buildCalibrationTable(result.calibration))}`,
    details ? checksAsMarkdown(result) : checks.length > 0 && `## Checks\n\n${markdownTable(checks)}`,
    ...(details ? [...roundsAsMarkdown(result), ...membersAsMarkdown(result, write)] : []),
    `---\n\n${escapeMarkdown(formatRunSummary(result))}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** Empty when nobody dissents. */
export function dissentAsMarkdown(result: Result): string {
  if (!result.dissent) return "";
  const { label, topic, position } = result.dissent;
  return `## Dissent\n\n${escapeMarkdown(`${memberNameForLabel(result, label)}, on ${topic}: ${position}`)}`;
}

/** Empty when nothing was read or cited. */
export function sourcesAsMarkdown(result: Result): string {
  const lines = listSources(result).flatMap(({ heading, quotations }) => [
    `- ${escapeMarkdown(heading)}`,
    ...quotations.map(({ text, verified }) => `  - ${verified ? "✓" : "✗"} ${escapeMarkdown(text)}`),
  ]);
  return lines.length > 0 ? `## Sources\n\n${lines.join("\n")}` : "";
}

/** Each check with its output. Empty when nothing was checked. */
export function checksAsMarkdown({ checks = [] }: Result): string {
  const sections = checks.flatMap((check) => [
    escapeMarkdown(describeCheck(check)),
    ...(check.output ? [markdownCodeBlock(check.output)] : []),
  ]);
  return sections.length > 0 ? ["## Checks", ...sections].join("\n\n") : "";
}

export function lookupsAsMarkdown(lookups: MemberResult["lookups"] = []): string {
  const calls = lookups.map(({ tool, input, ok }) => describeToolCall(tool, input) + (ok ? "" : " (failed)"));
  return calls.length > 0 ? `It looked up:\n\n${calls.map((call) => `1. ${escapeMarkdown(call)}`).join("\n")}` : "";
}

export function disputesAsMarkdown(result: Result): string[] {
  if (result.disputes.length === 0) return [];
  const sections = result.disputes.map((dispute) => {
    const positions = Object.entries(dispute.positions).map(
      ([label, position]) => `- ${escapeMarkdown(`${memberNameForLabel(result, label)} (${label}): ${position}`)}`,
    );
    return `### ${escapeMarkdown(dispute.topic)} (${dispute.type})\n\n${positions.join("\n")}\n\n${escapeMarkdown(describeDisputeOutcome(dispute))}`;
  });
  return ["## Disagreements", ...sections];
}

function roundsAsMarkdown(result: Result): string[] {
  if (result.rounds.length === 0) return [];
  const rows = result.rounds.map(({ round, role, positions, consensus, outcome, reasons }) => [
    `${round} (${role})`,
    positions
      .map(({ label, short_answer }) => memberNameForLabel(result, label) + (short_answer ? `: ${short_answer}` : ""))
      .join("; "),
    consensus?.toFixed(2) ?? "–",
    [outcome, ...reasons].join(": "),
  ]);
  return ["## Rounds", markdownTable([["Round", "Positions", "Consensus", "Outcome"], ...rows])];
}

function membersAsMarkdown(result: Result, write: (text: string) => string): string[] {
  const sections = result.members.flatMap((member) => {
    const { name, label, answer, late, truncated, lookups } = member;
    const critiques = result.reviews.flatMap((review) =>
      review.critiques[label]
        ? `- ${escapeMarkdown(`Critique by ${memberNameForLabel(result, review.label)}: ${review.critiques[label]}`)}`
        : [],
    );
    return [
      `### ${label}: ${escapeMarkdown(name)}${late ? " (late)" : ""}${truncated ? " (cut off)" : ""}`,
      lookupsAsMarkdown(lookups),
      write(answer ?? describeMissingAnswer(result, member)),
      critiques.join("\n"),
    ];
  });
  const comments = result.reviews.flatMap(({ label, comment }) =>
    comment ? [`### The review by ${escapeMarkdown(memberNameForLabel(result, label))}`, write(comment)] : [],
  );
  return ["## The members' answers", ...sections, ...comments];
}
