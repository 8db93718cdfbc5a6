/** Messages are written for a terminal. Where the page has a control for the same thing, the page names that. */

export const PAID_CHECK_BUTTON = "Send each seat one tiny paid request";

const REPLACEMENTS: [RegExp, string][] = [
  [/: llm-council resume \S+ --chairman MODEL$/, ", choose “Another chairman”."],
  [/: llm-council resume \S+ --chairman (\S+)$/, ", choose “Another chairman”, such as $1."],
  [/: llm-council decide \S+ "your ruling"$/, ", write under “Your ruling”."],
  [/`llm-council resume [^\s`]+`/g, "“Resume”"],
  [/`llm-council show \S+ --details` prints its output/g, "Its output is under “Checks”"],
  [/`llm-council doctor --deep`/g, `“${PAID_CHECK_BUTTON}”, on the Health page,`],
  [/`llm-council doctor`/g, "the Health page"],
  [/`llm-council models --available`/g, "The search for members on the Ask page"],
  [/`llm-council runs`/g, "History"],
  [/with `llm-council decide`/g, "under “Your ruling”"],
  [/Ask again with `--evidence FILE`/g, "Follow up with that file attached"],
  [/with --models\b/g, "under “Members”"],
  [/with --topology (fanout)\b/g, "with the topology $1"],
];

export function pointAtButtons(message: string): string {
  return REPLACEMENTS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), message);
}
