/**
 * A conversation as a dated record of what was asked, of whom, on what evidence, and what was decided.
 * Others' words are set off as quotations, so that no heading of theirs can pass for one of the record's.
 */

import { addUsage } from "../fold/usage-sum.js";
import { toQuotedMarkdown } from "../markdown/portable.js";
import { keepStart } from "../rules/cut-text.js";
import { chooseVersion, describeBranch, describeRedo, describeVersion, findRuledVersion } from "../rules/threads.js";
import type { Result } from "../schema/result.js";
import type { Thread, Turn, TurnVersion } from "../schema/thread.js";
import { answerAsMarkdown } from "./answer.js";
import {
  checksAsMarkdown,
  disputesAsMarkdown,
  dissentAsMarkdown,
  escapeMarkdown,
  sourcesAsMarkdown,
} from "./markdown.js";
import { describeAnswerSource, formatCost, formatRunSummary, pluralize } from "./text.js";

const MAX_TITLE_LENGTH = 100;

const formatTime = (at: string): string => `${at.slice(0, 10)} ${at.slice(11, 16)} UTC`;
const listFact = (name: string, values: readonly string[]): string[] =>
  values.length > 0 ? [`- **${name}:** ${escapeMarkdown(values.join(", "))}`] : [];

export function threadAsMarkdown(thread: Thread): string {
  const results = thread.turns.flatMap(({ versions }) => versions.map(({ result }) => result));
  const [line = ""] = (results[0]?.question ?? "").trim().split("\n", 1);
  const title = keepStart(line, MAX_TITLE_LENGTH) + (line.length > MAX_TITLE_LENGTH ? "…" : "");
  const times = results.map(({ started_at }) => formatTime(started_at)).sort();
  const facts = [
    ...listFact("Dated", [[...new Set([times[0], times.at(-1)])].join(" to ")]),
    ...listFact("Length", [`${pluralize(thread.turns.length, "turn")} in ${pluralize(results.length, "run")}`]),
    ...listFact("Cost", [formatCost(results.map(({ usage }) => usage.total).reduce(addUsage))]),
  ];
  const parts = [
    `# Decision record: ${escapeMarkdown(title)}`,
    facts.join("\n"),
    ...thread.notices.map(escapeMarkdown),
    ...thread.turns.flatMap((turn) => writeTurn(thread, turn)),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function writeTurn(thread: Thread, turn: Turn): string[] {
  const [{ result, files }] = turn.versions as [TurnVersion];
  const facts = [
    ...listFact("Panel", result.members.map(describeMember)),
    ...listFact("Method", [result.topology, `${result.tier} tier`]),
    ...listFact("Files", files),
  ];
  const isFollowed = thread.turns.some(({ follows }) => follows === turn.number);
  return [
    `## Turn ${turn.number}, ${formatTime(result.started_at)}`,
    escapeMarkdown(describeBranch(thread, turn)),
    toQuotedMarkdown(result.question),
    facts.join("\n"),
    ...turn.versions.flatMap((version) => {
      const hasOthers = turn.versions.length > 1;
      const name = `${describeVersion(turn, version)}, ${formatTime(version.result.started_at)}`;
      return [
        `### ${hasOthers ? escapeMarkdown(name) : "Answer"}`,
        hasOthers && isFollowed && version === chooseVersion(thread, turn)
          ? "The conversation went on from this version."
          : "",
        findRuledVersion(turn, version)
          ? "What this version leaves to the user was ruled on afterwards, as recorded below."
          : "",
        ...writeVersion(version),
      ];
    }),
  ];
}

function describeMember({ name, model, status }: Result["members"][number]): string {
  const remarks = [...(name === model ? [] : [model]), ...(status === "ok" ? [] : [`no answer: ${status}`])];
  return name + (remarks.length > 0 ? ` (${remarks.join("; ")})` : "");
}

function writeVersion({ result, ruling }: TurnVersion): string[] {
  const sections = [
    sourcesAsMarkdown(result),
    dissentAsMarkdown(result),
    ...disputesAsMarkdown(result),
    checksAsMarkdown(result),
  ];
  return [
    ...(ruling ? ["**The ruling**", toQuotedMarkdown(ruling)] : []),
    ...result.notices.filter((notice) => notice !== describeRedo(result.parent_run_id ?? "")).map(escapeMarkdown),
    `**${escapeMarkdown(describeAnswerSource(result))}**`,
    result.verdict ? `**Verdict: ${result.verdict}**` : "",
    result.answer === null ? "" : toQuotedMarkdown(answerAsMarkdown(result)),
    // Each begins with its own heading, which goes two levels down here.
    ...sections.map((section) => section.replace(/^#/, "###")),
    escapeMarkdown(formatRunSummary(result)),
  ];
}
