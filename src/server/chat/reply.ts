/** Turns a run into one model's reply, whole or streamed. The chat endpoint and the AI SDK model both use it. */
import { escapeMarkdown, sourcesAsMarkdown } from "../../core/report/markdown.js";
import { describeAnswerSource } from "../../core/report/text.js";
import type { CouncilEvent } from "../../core/schema/events.js";
import type { Result } from "../../core/schema/result.js";
import { createProgressFormatter } from "../telemetry/progress.js";

export interface ReplyStyle {
  /** The content is the answer alone. */
  plain: boolean;
  hasSchema: boolean;
  hasTools: boolean;
  /** The synthesis is streamed as content while it is written. */
  streamsSynthesis: boolean;
}

export interface ChatReply {
  content: string;
  tool_calls: NonNullable<Result["tool_calls"]>;
  finish: "stop" | "length" | "tool_calls";
  result: Result;
}

/** The run gave nothing that could stand as a model's reply. It is not worth a blind retry, which would pay again. */
export class NoAnswerError extends Error {
  override readonly name = "NoAnswerError";
  readonly result: Result;

  constructor(message: string, result: Result) {
    super(message);
    this.result = result;
  }
}

export function toChatReply(result: Result, style: ReplyStyle): ChatReply {
  const { before, answer, after } = splitContent(result, style);
  const { tool_calls = [], flags } = result;
  const finish = tool_calls.length > 0 ? "tool_calls" : flags.includes("truncated") ? "length" : "stop";
  return { content: [...before, answer, ...after].join("\n\n"), tool_calls, finish, result };
}

/** A chat client shows nothing but the content, so whatever was lost is said there, unless a program is to read it. */
function splitContent(result: Result, style: ReplyStyle): { before: string[]; answer: string; after: string[] } {
  const { status, answer, notices, members } = result;
  if (status === "cancelled") throw new NoAnswerError(notices.join(" "), result);
  if (answer === null) {
    const causes = notices.length > 0 ? notices : members.flatMap(({ error_detail }) => error_detail ?? []);
    throw new NoAnswerError(["The council has no answer.", ...causes].join(" "), result);
  }
  const hasActed = style.hasTools && result.answer_source === "synthesis";
  if (style.plain || style.hasSchema || hasActed) return { before: [], answer, after: [] };
  const warnings = [
    ...notices.map((notice) => `> ${escapeMarkdown(notice)}`),
    `**${escapeMarkdown(describeAnswerSource(result))}**`,
  ];
  const before = status === "complete" && !result.needs_human ? [] : warnings;
  return { before, answer, after: [sourcesAsMarkdown(result)].filter(Boolean) };
}

export type ReplyPiece =
  { type: "reasoning" | "content"; text: string } | { type: "finish"; reply: Omit<ChatReply, "content"> };

/**
 * Sent text cannot be taken back, and a chairman can fail half way. So by default the synthesis streams as reasoning,
 * and the content follows when the run has ended. It ends without a `finish` if the run was interrupted.
 */
export async function* streamChatReply(
  events: AsyncIterable<CouncilEvent>,
  style: ReplyStyle,
): AsyncGenerator<ReplyPiece> {
  const formatProgress = createProgressFormatter();
  // JSON is never sent before it has been validated.
  const live = style.streamsSynthesis && !style.hasSchema ? new LiveSynthesis() : null;
  let isMidLine = false;
  for await (const event of events) {
    const line = formatProgress(event);
    // Clients show reasoning above the content, so none follows the first of that.
    if (line && !live?.sent) {
      yield { type: "reasoning", text: `${isMidLine ? "\n\n" : ""}${line}\n\n` };
      isMidLine = false;
    } else if (event.type === "call.delta" && event.stage === "synthesis" && event.channel === "text") {
      const text = live ? live.add(event.key, event.text) : event.text;
      if (text) yield { type: live ? "content" : "reasoning", text };
      isMidLine = !live;
    } else if (event.type === "run.finished") {
      const { result } = event;
      const { content, ...reply } = toChatReply(result, style);
      if (!live?.sent)
        yield { type: "reasoning", text: [...result.notices, describeAnswerSource(result)].join("\n\n") };
      const text = live?.sent ? finishContent(live.sent, result, style) : content;
      if (text) yield { type: "content", text };
      return yield { type: "finish", reply };
    }
  }
}

/** The first chairman's text as it arrives, without the blank space at its ends, which its reply will not have. */
class LiveSynthesis {
  sent = "";
  #key = "";
  #held = "";

  add(key: string, text: string): string {
    if (!this.sent && key !== this.#key) [this.#key, this.#held] = [key, ""];
    if (key !== this.#key) return "";
    const pending = this.sent ? this.#held + text : (this.#held + text).replace(/^\s*\n/, "");
    const ready = pending.trimEnd();
    this.#held = pending.slice(ready.length);
    this.sent += ready;
    return ready;
  }
}

/** The warnings that would have stood above the answer follow it. */
function finishContent(sent: string, result: Result, style: ReplyStyle): string {
  const { before, answer, after } = splitContent(result, style);
  const [start, whole] = [sent.trimStart(), answer.trimStart()];
  if (result.answer_source === "synthesis" && whole.startsWith(start))
    return [whole.slice(start.length), ...after, ...before].join("\n\n");
  // What comes before a call only announces it.
  if (result.tool_calls) return "";
  const problem = `The text that was streamed is not the council's answer, so discard it. The answer is in the result of run ${result.run_id}.`;
  throw new NoAnswerError([problem, ...result.notices].join(" "), result);
}
