/** A run's answer as Markdown, which JSON and tool calls are not. The web page imports this too. */
import type { Result } from "../schema/result.js";

export function markdownCodeBlock(text: string, language = ""): string {
  const fence = "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}${language}\n${text}\n${fence}`;
}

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
