import { marked, type Token } from "marked";
import { describeToolCall } from "../rules/lookups.js";
import type { MemberResult, Result } from "../schema/result.js";
import { answerAsMarkdown, markdownCodeBlock } from "./answer.js";
import { buildCalibrationTable } from "./calibration.js";
import { buildCheckTable, describeCheck } from "./checks.js";
import { tokenizeMarkdown } from "./lexer.js";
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
  return text.replace(/\s+/g, " ").replace(/[\\`*[\]<>|]|(?<!\w)_|_(?!\w)/g, "\\$&");
}

function markdownTable([head = [], ...rows]: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
  return [line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n");
}

/**
 * Returns a model's Markdown unchanged, unless a viewer would run or fetch something in it, or a code block is left
 * open. Then it is shown as plain text.
 */
function sanitizeMarkdown(markdown: string): string {
  const isUnsafe = (token: Token): boolean =>
    token.type === "html" ||
    token.type === "image" ||
    ((token.type === "link" || token.type === "def") && !/^(https?:|mailto:|#)/i.test(token.href)) ||
    (token.type === "code" && /^ {0,3}(```|~~~)/.test(token.raw) && !/\n {0,3}(```|~~~)[`~]*\s*$/.test(token.raw));
  let hasUnsafeToken = false;
  marked.walkTokens(tokenizeMarkdown(markdown), (token) => {
    hasUnsafeToken ||= isUnsafe(token);
  });
  return hasUnsafeToken ? markdownCodeBlock(markdown) : markdown;
}

export interface MarkdownOptions {
  /** The question, every member's answer and the critiques. */
  details?: boolean;
  dissent?: boolean;
}

export function resultAsMarkdown(result: Result, { details = true, dissent = true }: MarkdownOptions = {}): string {
  const ballots = buildBallotTable(result);
  const checks = buildCheckTable(result);
  const minority = dissent && result.dissent;
  const parts = [
    details && `# Question\n\n${sanitizeMarkdown(result.question)}`,
    details && result.images && `Images: ${escapeMarkdown(result.images.join(", "))}`,
    ...result.notices.map((notice) => `> ${escapeMarkdown(notice)}`),
    `## ${escapeMarkdown(describeAnswerSource(result))}`,
    result.verdict && `**Verdict: ${result.verdict}**`,
    result.answer !== null && sanitizeMarkdown(answerAsMarkdown(result)),
    sourcesAsMarkdown(result),
    minority &&
      `## Dissent\n\n${escapeMarkdown(`${memberNameForLabel(result, minority.label)}, on ${minority.topic}: ${minority.position}`)}`,
    ...disputesAsMarkdown(result),
    ballots.length > 0 && `## Who ranked whom\n\n${markdownTable(ballots)}`,
    result.calibration && `## Calibration\n\n${markdownTable(buildCalibrationTable(result.calibration))}`,
    details ? checksAsMarkdown(result) : checks.length > 0 && `## Checks\n\n${markdownTable(checks)}`,
    ...(details ? [...roundsAsMarkdown(result), ...membersAsMarkdown(result)] : []),
    `---\n\n${escapeMarkdown(formatRunSummary(result))}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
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

function disputesAsMarkdown(result: Result): string[] {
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

function membersAsMarkdown(result: Result): string[] {
  const sections = result.members.flatMap(({ name, label, status, answer, error_detail, late, truncated, lookups }) => [
    `### ${label}: ${escapeMarkdown(name)}${late ? " (late)" : ""}${truncated ? " (cut off)" : ""}`,
    lookupsAsMarkdown(lookups),
    answer === null ? escapeMarkdown(`No answer (${status}). ${error_detail ?? ""}`) : sanitizeMarkdown(answer),
    result.reviews
      .flatMap((review) =>
        review.critiques[label]
          ? `- ${escapeMarkdown(`Critique by ${memberNameForLabel(result, review.label)}: ${review.critiques[label]}`)}`
          : [],
      )
      .join("\n"),
  ]);
  return ["## The members' answers", ...sections];
}
