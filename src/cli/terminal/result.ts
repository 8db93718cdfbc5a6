import wrapAnsi from "wrap-ansi";
import { answerAsMarkdown, describeMissingAnswer, isJsonAnswer } from "../../core/report/answer.js";
import { buildCalibrationTable } from "../../core/report/calibration.js";
import { buildCheckTable } from "../../core/report/checks.js";
import { checksAsMarkdown, lookupsAsMarkdown } from "../../core/report/markdown.js";
import { listSources } from "../../core/report/sources.js";
import {
  buildBallotTable,
  describeAnswerSource,
  describeDisputeOutcome,
  formatRunSummary,
  memberNameForLabel,
} from "../../core/report/text.js";
import type { Result } from "../../core/schema/result.js";
import { renderMarkdown } from "./markdown.js";
import { escapeControlCharactersInJson, stripControlCharacters } from "./printable.js";
import { colorizerFor, formatColumns, truncateToOneLine } from "./style.js";

export interface PrintOptions {
  details?: boolean;
  question?: boolean;
  /** The result has gone to standard output as data. */
  noticesOnly?: boolean;
}

const terminalWidth = (stream: NodeJS.WriteStream): number => Math.min(stream.columns || 80, 100);

/** The answer alone goes to standard output, so that a pipe gets just that; the rest goes to standard error. */
export function printResult(result: Result, { details, question, noticesOnly }: PrintOptions = {}): void {
  const { stdout, stderr } = process;
  const colorize = colorizerFor(stderr);
  const wrapped = (text: string, indent = ""): string =>
    stderr.isTTY
      ? wrapAnsi(stripControlCharacters(text), terminalWidth(stderr) - indent.length).replaceAll("\n", `\n${indent}`)
      : stripControlCharacters(text);
  const printFraming = (text: string): void => void stderr.write(`${text}\n`);
  const printBody = (text: string): void =>
    void stdout.write(
      `${stdout.isTTY ? renderMarkdown(text, colorizerFor(stdout), terminalWidth(stdout)) : stripControlCharacters(text)}\n`,
    );

  if (question) printFraming(`${colorize("dim", truncateToOneLine(result.question, 300))}\n`);
  for (const notice of result.notices) printFraming(colorize("yellow", `! ${wrapped(notice, "  ")}`));
  if (noticesOnly) return;

  printFraming(`\n${colorize("bold", stripControlCharacters(describeAnswerSource(result)))}\n`);
  if (result.verdict) printBody(stdout.isTTY ? `**Verdict: ${result.verdict}**\n` : `Verdict: ${result.verdict}\n`);
  if (isJsonAnswer(result))
    stdout.write(`${escapeControlCharactersInJson((result.answer as string).replaceAll("\r", ""))}\n`);
  else if (result.answer !== null) printBody(answerAsMarkdown(result));
  // The sources go with the answer, so that a failed quotation is marked wherever the answer is read.
  const sources = listSources(result).flatMap(({ heading, quotations }) => [
    truncateToOneLine(heading, 400),
    ...quotations.map(({ text, verified }) =>
      colorizerFor(stdout)(verified ? "green" : "red", `  ${verified ? "✓" : "✗"} ${stripControlCharacters(text)}`),
    ),
  ]);
  if (sources.length > 0 && !isJsonAnswer(result))
    stdout.write(`\n${colorizerFor(stdout)("bold", "Sources")}\n${sources.join("\n")}\n`);
  if (details) printBody(formatDetails(result));

  for (const dispute of result.answer_source === "disagreement_report" ? [] : result.disputes) {
    printFraming(`\n${colorize("bold", wrapped(`Disagreement (${dispute.type}): ${dispute.topic}`))}`);
    for (const [label, stance] of Object.entries(dispute.positions))
      printFraming(`  ${wrapped(`${memberNameForLabel(result, label)} (${label.slice(-1)}): ${stance}`, "    ")}`);
    printFraming(
      `  ${colorize(dispute.resolution ? "green" : "yellow", wrapped(describeDisputeOutcome(dispute), "  "))}`,
    );
  }
  if (result.dissent)
    printFraming(
      `\n${colorize("bold", "Dissent")}\n  ${wrapped(`${memberNameForLabel(result, result.dissent.label)}: ${result.dissent.position}`, "  ")}`,
    );

  const ballots = buildBallotTable(result);
  const labels = result.members
    .filter(({ answer }) => answer !== null)
    .map(({ label, name }) => [label, name])
    .sort();
  for (const rows of [
    buildRoundsTable(result),
    buildCheckTable(result),
    ballots.length > 0 || result.answer_source !== "synthesis" ? ballots : labels,
    buildCalibrationTable(result.calibration),
  ]) {
    if (rows.length > 0) printFraming(`\n${formatColumns(rows.map((row) => row.map(stripControlCharacters)))}`);
  }
  printFraming(`\n${colorize("dim", formatRunSummary(result))}`);
}

function buildRoundsTable({ rounds, members, reviews }: Result): string[][] {
  if (rounds.length === 0) return [];
  const positionsOf = (label: string): string[] =>
    rounds.map(({ positions, role }) => {
      if (role === "critique" && reviews.some((review) => review.label === label && review.status === "ok")) return "✓";
      const position = positions.find((stance) => stance.label === label);
      return position ? truncateToOneLine(position.short_answer ?? "✓", 20) : "–";
    });
  return [
    ["", ...rounds.map(({ round, role }) => `${round} ${role}`)],
    ...members.map(({ name, label }) => [name, ...positionsOf(label)]),
    ["", ...rounds.map(({ outcome }) => (outcome === "unchecked" ? "not checked" : outcome.replace("_", " ")))],
  ];
}

function formatDetails(result: Result): string {
  const sections = result.members.flatMap((member) => [
    `---\n\n## ${member.label}: ${member.name}`,
    lookupsAsMarkdown(member.lookups),
    member.answer ?? describeMissingAnswer(result, member),
    ...result.reviews.flatMap(({ label, critiques: { [member.label]: critique } }) =>
      critique ? `> ${memberNameForLabel(result, label)}: ${critique}` : [],
    ),
  ]);
  const comments = result.reviews.flatMap(({ label, comment }) =>
    comment ? `---\n\n## The review by ${memberNameForLabel(result, label)}\n\n${comment}` : [],
  );
  return `\n${[...sections, ...comments, checksAsMarkdown(result)].filter(Boolean).join("\n\n")}`;
}
