import { formatDollars } from "../../core/report/text.js";
import type { RunSummary } from "../../core/schema/result.js";
import type { RunQuery } from "../../store/store.js";
import { describeRunsInSubstitute } from "../../store/substitute.js";
import type { CommonFlags } from "../define.js";
import { withCouncil } from "../session.js";
import { print, printJson, printToStderr, printWarning } from "../terminal/print.js";
import { formatColumns, truncateToOneLine } from "../terminal/style.js";

function formatMatch(match: RunSummary["match"]): string {
  const passage = match?.parts.map(({ text, is_match }) => (is_match ? `«${text}»` : text)).join("");
  return match ? `\n    ${truncateToOneLine(`In ${match.place}: ${passage}`, 400)}` : "";
}

export function runsCommand({
  limit,
  search,
  origin,
  ...flags
}: CommonFlags & Pick<RunQuery, "limit" | "search" | "origin">): Promise<void> {
  return withCouncil(
    flags,
    async ({ council }) => {
      const page = await council.store.list({ limit, search, origin });
      for (const id of page.damaged) printWarning(`Run ${id} is damaged and is not listed. It was left as it is.`);
      if (page.notice) printWarning(page.notice);
      const runsElsewhere = await describeRunsInSubstitute(council.internals.settings, council.store.location);
      if (runsElsewhere) printWarning(runsElsewhere);
      if (flags.json) return printJson(page.runs);
      if (page.runs.length === 0)
        return printToStderr(
          search || origin ? "No run matches." : 'No run is saved yet. Start one with llm-council ask "…".',
        );
      const rows = page.runs.map(({ run_id, started_at, status, topology, cost_usd, question }) => [
        run_id,
        new Date(started_at).toLocaleString("sv").slice(0, 16),
        status,
        topology,
        cost_usd === null ? "–" : `${cost_usd > 0 ? "~" : ""}${formatDollars(cost_usd)}`,
        truncateToOneLine(question, 50),
      ]);
      const [head, ...lines] = formatColumns([
        ["Run", "Started", "Status", "Topology", "Cost", "Question"],
        ...rows,
      ]).split("\n");
      print([head, ...lines.map((line, index) => line + formatMatch(page.runs[index]?.match))].join("\n"));
    },
    { warnings: "store" },
  );
}
