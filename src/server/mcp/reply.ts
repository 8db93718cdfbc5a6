import type { CallToolResult } from "@modelcontextprotocol/server";
import { resultAsMarkdown } from "../../core/report/markdown.js";
import { formatRunSummary } from "../../core/report/text.js";
import type { Result } from "../../core/schema/result.js";
import { GATE_TOPOLOGY, gateResultAsMarkdown, gateResultOf } from "../../gate/index.js";
import { isInProgress } from "../service.js";
import { readTextPage, shrinkResult } from "./truncate.js";

/**
 * A client may count both the text and the data against its limit, of which the lowest known is 25,000
 * tokens. At three bytes a token, these come to 22,000.
 */
const MAX_TEXT_BYTES = 30_000;
const MAX_STRUCTURED_RESULT_BYTES = 36_000;
/** Unless details were asked for, the members' texts are cut to keep the data about this small. */
const STRUCTURED_SUMMARY_BYTES = 12_000;

export interface DisplayOptions {
  include_details?: boolean;
  include_dissent?: boolean;
  offset?: number;
}

export function runToToolResult(result: Result, display: DisplayOptions): CallToolResult {
  const { include_details: details = false, include_dissent: dissent = true } = display;
  if (result.topology === GATE_TOPOLOGY) return gateToToolResult(result, { ...result, data: undefined }, display);
  const text = describeUnfinishedRun(result) ?? resultAsMarkdown(result, { details, dissent, asWritten: true });
  return {
    ...toSizeLimitedToolResult(text, { ...result, ...adviseOnUnfinishedRun(result) }, display),
    isError: isErrorStatus(result),
  };
}

/** A verdict of `fail` is no error: the review did its work. */
export function gateToToolResult(
  result: Result,
  extraFields: object = { status: result.status },
  display: DisplayOptions = {},
): CallToolResult {
  const gate = gateResultOf(result);
  const text = describeUnfinishedRun(result) ?? gateResultAsMarkdown(gate);
  return {
    ...toSizeLimitedToolResult(
      text,
      { ...extraFields, ...gate, ...adviseOnUnfinishedRun(result) },
      { ...display, include_details: true },
    ),
    isError: isErrorStatus(result),
  };
}

const isErrorStatus = ({ status }: Result): boolean =>
  status === "failed" || status === "cancelled" || status === "interrupted";

/** Some clients show a model only the structured result, so the advice is in that as well as in the text. */
function adviseOnUnfinishedRun({ run_id, status, members }: Result): { next_step?: string } {
  if (status === "interrupted")
    return {
      next_step: `Run ${run_id} was interrupted. \`llm-council resume ${run_id}\` finishes it without repeating a finished call.`,
    };
  if (!isInProgress(status)) return {};
  const answered = members.filter((member) => member.status === "ok").length;
  return {
    next_step: `Run ${run_id} is still ${status}: ${answered} of ${members.length} members have answered. Call get_run with run_id "${run_id}" to wait for the rest. Asking again would pay twice.`,
  };
}

function describeUnfinishedRun(result: Result): string | null {
  const { next_step = null } = adviseOnUnfinishedRun(result);
  return isInProgress(result.status) ? `${next_step}\n\n${formatRunSummary(result)}` : next_step;
}

/** The text and the data, each cut to fit. Some clients show a model only the data, so a page is put in both. */
export function toSizeLimitedToolResult(
  report: string,
  data: object,
  { offset, include_details }: DisplayOptions = {},
): CallToolResult {
  const isRun = "run_id" in data;
  const page = readTextPage(report, offset ?? 0, offset === undefined ? MAX_TEXT_BYTES : MAX_TEXT_BYTES / 2);
  const more = isRun
    ? ` Call get_run with run_id "${data.run_id}", offset ${page.next_offset} and the same options for more.`
    : "";
  const text = page.next_offset === null ? page.text : `${page.text}\n\n[Cut to fit.${more}]`;

  const hasPage = offset !== undefined;
  const maxBytes = hasPage ? MAX_STRUCTURED_RESULT_BYTES - MAX_TEXT_BYTES / 2 : MAX_STRUCTURED_RESULT_BYTES;
  const shrunk = shrinkResult(data, {
    targetBytes: include_details || !isRun ? maxBytes : STRUCTURED_SUMMARY_BYTES,
    maxBytes,
  });
  const truncationInfoFields = isRun && { ...(shrunk !== data && { shortened: true }), ...(hasPage && { page }) };
  return { content: [{ type: "text", text }], structuredContent: { ...shrunk, ...truncationInfoFields } };
}
