import { type ReactNode, useContext } from "react";
import { detectDirection } from "../../src/core/markdown/direction.js";
import { keepStart } from "../../src/core/rules/cut-text.js";
import type { Result } from "../../src/core/schema/result.js";
import { formatDate } from "../lib/format.js";
import { InlineMarkdown, Markdown } from "../text/markdown.js";
import { StatusBadge, TurnContext } from "../ui/parts.js";

const MAX_TITLE_LENGTH = 240;

export function RunHeading({
  result,
  files,
  branch,
}: {
  result: Result;
  files: readonly string[];
  branch: string;
}): ReactNode {
  const turn = useContext(TurnContext);
  const question = result.question.trim();
  const [line = ""] = question.split("\n", 1);
  const title = line.length > MAX_TITLE_LENGTH ? `${keepStart(line, MAX_TITLE_LENGTH).replace(/\s+\S*$/, "")}…` : line;
  return (
    <header className="heading">
      <p className="facts">
        {turn && <strong>Turn {turn}</strong>}
        <span role="status">
          <StatusBadge status={result.status} />
        </span>
        <span>{result.topology}</span>
        <span>{result.tier} tier</span>
        <time dateTime={result.started_at}>{formatDate(result.started_at)}</time>
        <span>run {result.run_id}</span>
        {branch && <span>{branch}</span>}
      </p>
      <h1 dir={detectDirection(title)} data-long={title.length > 110 || undefined}>
        <InlineMarkdown text={title} />
      </h1>
      {title !== question && (
        <details>
          <summary>The whole question</summary>
          <Markdown text={question} />
        </details>
      )}
      {files.length > 0 && (
        <ul className="chips" aria-label="Attached">
          {files.map((name) => (
            <li key={name}>{name}</li>
          ))}
        </ul>
      )}
    </header>
  );
}
