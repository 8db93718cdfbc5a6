import { createElement, type ReactNode } from "react";
import { formatDollars, pluralize } from "../../src/core/report/text.js";
import type { CouncilPlan, PlannedStage } from "../../src/core/schema/council-plan.js";
import type { Query } from "../lib/hooks.js";
import { CodeBlock } from "../text/code.js";
import { ErrorMessage, KeyFigures, NoticeList } from "../ui/parts.js";

function formatRange({ min, max }: { min: number; max: number }, format: (value: number) => string): string {
  return [...new Set([format(min), format(max)])].join("–");
}

function renderStage({ stage, models, only_if }: PlannedStage): ReactNode {
  return (
    <li data-maybe={only_if ? true : undefined}>
      <strong>{stage}</strong> <span>{pluralize(models.length, "call")}</span>
      <p>{only_if ? `Only if ${only_if}` : [...new Set(models)].join(", ")}</p>
    </li>
  );
}

export function PlanCard({ plan: { data, error, isStale } }: { plan: Query<CouncilPlan> }): ReactNode {
  return (
    <aside className="plan" aria-label="The plan" aria-busy={isStale}>
      <h2>The plan</h2>
      <ErrorMessage error={error} />
      {data && (
        <>
          <KeyFigures
            figures={{
              "Estimated cost": data.estimate.cost_usd ? formatRange(data.estimate.cost_usd, formatDollars) : "unknown",
              ...(data.estimate.worst_case_usd ? { "Worst case": formatDollars(data.estimate.worst_case_usd) } : {}),
              Calls: formatRange(data.estimate.calls, String),
              "Estimated time": `${formatRange(data.estimate.seconds, (seconds) => seconds.toFixed(0))} s`,
            }}
          />
          {createElement("ol", null, ...data.stages.map(renderStage))}
          <NoticeList tone="plain" notes={data.notices} />
          <details>
            <summary>If something fails</summary>
            <p className="hint">A member: {data.on_failure.member}</p>
            <p className="hint">The chairman: {data.on_failure.chairman}</p>
          </details>
          <p className="hint">
            This assumes {data.estimate.assumes}. The deadline is {data.estimate.deadline_seconds} s.
          </p>
        </>
      )}
    </aside>
  );
}

const SETUP_OPTIONS = {
  "With a key. OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY work too.":
    "export OPENROUTER_API_KEY=your-key\nllm-council serve",
  "With Ollama running on this machine.": "ollama pull qwen3:8b\nllm-council serve",
  "With neither: a trial on tiny models, downloaded once.": "llm-council serve --local --tier quick",
};

export function SetupInstructions(): ReactNode {
  return (
    <aside className="plan setup" aria-label="Set up">
      <h2>No model is set up</h2>
      <p>Stop the server, start it in one of these ways, and reload this page.</p>
      {Object.entries(SETUP_OPTIONS).map(([way, commands]) => (
        <div key={way}>
          <p className="hint">{way}</p>
          <CodeBlock text={commands} />
        </div>
      ))}
    </aside>
  );
}
