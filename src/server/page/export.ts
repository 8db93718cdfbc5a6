/** A run or a conversation as one file. */

import { createHash } from "node:crypto";
import { getStartEvent } from "../../core/fold/result.js";
import { toTurnVersion } from "../../core/fold/version.js";
import { threadAsMarkdown } from "../../core/report/decision-record.js";
import { resultAsMarkdown } from "../../core/report/markdown.js";
import { keepStart } from "../../core/rules/cut-text.js";
import { withoutImageData } from "../../core/rules/images.js";
import { toThreadOfOne } from "../../core/rules/threads.js";
import type { StoredEvent } from "../../core/schema/events.js";
import type { Thread } from "../../core/schema/thread.js";
import type { Council } from "../../council/council.js";
import { readExportBundle } from "./bundle.js";
import { buildContentSecurityPolicy, escapeHtml, htmlDocument } from "./document.js";

export interface ExportedThread {
  thread: Thread;
  /** The run to open first. */
  run_id: string;
  events: Record<string, StoredEvent[]>;
}

export interface ExportOptions {
  format: "md" | "json" | "html";
  /** The run's whole conversation, and not the run alone. */
  thread?: boolean;
}

export async function exportDocument(council: Council, run: string, options: ExportOptions): Promise<string> {
  const result = await council.get(run);
  const thread = options.thread ? await council.thread(result.run_id) : undefined;
  if (options.format === "json") return `${JSON.stringify(thread ?? result, null, 2)}\n`;
  const markdown = thread ? threadAsMarkdown(thread) : resultAsMarkdown(result);
  if (options.format === "md") return markdown;

  const results = thread?.turns.flatMap(({ versions }) => versions.map((version) => version.result)) ?? [result];
  const events: ExportedThread["events"] = {};
  for (const { run_id } of results) events[run_id] = (await council.store.events(run_id)).flatMap(stripPrivateInputs);
  const alone = toThreadOfOne(toTurnVersion(result, getStartEvent(events[result.run_id] ?? []).brief));
  return writeHtml({ thread: thread ?? alone, run_id: result.run_id, events }, results[0]?.question ?? "", markdown);
}

/** The page itself, with the runs' journals inside it and no way to reach a network. */
function writeHtml(exported: ExportedThread, title: string, markdown: string): string {
  const { style, script: bundled } = readExportBundle();
  // Either tag, even inside a string, would change where the HTML parser ends the script.
  const script = bundled.replace(/<(?=\/?script)/gi, String.raw`\x3C`);
  const data = JSON.stringify(exported).replaceAll("<", String.raw`\u003c`);
  const allowed = buildContentSecurityPolicy([`script-src ${cspHash(script)}`, `style-src ${cspHash(style)}`]);
  return htmlDocument({
    title: keepStart(title, 80),
    head: `<meta http-equiv="Content-Security-Policy" content="${allowed}">\n<style>${style}</style>`,
    body: [
      `<noscript><pre class="plain">${escapeHtml(markdown)}</pre></noscript>`,
      `<script type="application/json" id="exported-run">${data}</script>`,
      `<script type="module">${script}</script>`,
    ].join("\n"),
  });
}

const cspHash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const PRIVATE_PLAN_KEYS = ["instructions", "step_provider_data", "tools", "check"];

/** Whoever sends the file has seen only the page, so the inputs that it does not show must not travel unseen. */
function stripPrivateInputs(event: StoredEvent): StoredEvent[] {
  if (event.type === "decision" || event.type === "tools.requested") return [];
  if (event.type === "tool.finished") return [{ ...event, result: { ok: event.result.ok } }];
  if (event.type !== "run.started") return [event];
  const { question, ruling, attachments, images, evidence } = withoutImageData(event).brief;
  const brief = {
    question,
    ruling,
    attachments: attachments.map(({ name }) => ({ name, content: "" })),
    evidence: evidence.map(({ source }) => ({ source, content: "" })),
    images,
    history: [],
  };
  const plan = JSON.stringify({ ...event.plan, prompts: {}, steps: [], calibration: null }, (key, value) =>
    PRIVATE_PLAN_KEYS.includes(key) ? undefined : value,
  );
  return [{ ...event, brief, plan: JSON.parse(plan) }];
}
