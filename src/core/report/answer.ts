/** A run's answer as Markdown, which JSON and tool calls are not. The web page imports this too. */
import { markdownCodeBlock } from "../markdown/code-block.js";
import type { MemberResult, Result } from "../schema/result.js";

export function isJsonAnswer({ object = null }: Pick<Result, "object">): boolean {
  return object !== null;
}

export function answerAsMarkdown(result: Result): string {
  const { answer, tool_calls = [] } = result;
  if (isJsonAnswer(result)) return markdownCodeBlock(answer ?? "", "json");
  const calls = tool_calls.map(
    ({ name, input }) => `It calls \`${name}\`:\n\n${markdownCodeBlock(JSON.stringify(input, null, 2), "json")}`,
  );
  return [answer, ...calls].filter(Boolean).join("\n\n");
}

/** What stands in the place of a member's answer when it has none. A sequence's critic is not asked for one. */
export function describeMissingAnswer({ reviews }: Result, { label, status, error_detail }: MemberResult): string {
  if (status !== "ok") return `No answer (${status}). ${error_detail ?? ""}`.trim();
  const issues = reviews
    .filter((review) => review.label === label)
    .flatMap(({ critiques }) => Object.values(critiques));
  const list = issues
    .flatMap((text) => text.split("\n"))
    .flatMap((issue) => (issue.trim() ? `- ${issue.replace(/^[-*] /, "")}` : []));
  return list.length > 0
    ? `As a critic of the draft, it raised these issues:\n\n${list.join("\n")}`
    : "As a critic of the draft, it raised no issue.";
}
