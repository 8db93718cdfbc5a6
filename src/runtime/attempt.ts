import { type ReplyChunk, ThinkTagSplitter } from "../core/rules/think-tags.js";
import type { CallUsage, FailedReply, Failure, SuccessfulReply } from "../core/schema/call.js";
import { LIMITS } from "../core/schema/constants.js";
import { getErrorMessage } from "../core/schema/errors.js";
import type { FinishResult, ModelRequest } from "../providers/model.js";
import type { ModelClient } from "../providers/model-clients.js";
import { raceAbort } from "./clock.js";
import { computeCallUsage, UNSENT_USAGE } from "./cost.js";
import { type ReplyNotice, readReply } from "./read-reply.js";

export type AttemptResult = (SuccessfulReply | FailedReply) & {
  usage: CallUsage;
  notices?: ReplyNotice[];
  isSchemaSuspect?: boolean;
};

const REPLY_TOO_LONG: Failure = {
  status: "api_error",
  message: "the reply exceeded the limit of 4 MB",
  remedy: "Set max_tokens for this seat.",
};

/** Sends one request to a model, and returns a result whatever the model does. `stop` is aborted with a `Failure`. */
export async function attemptRequest(
  client: ModelClient,
  request: Omit<ModelRequest, "signal">,
  stop: AbortController,
): Promise<AttemptResult> {
  if (stop.signal.aborted) {
    return { ok: false, failure: stop.signal.reason as Failure, usage: UNSENT_USAGE };
  }
  const received = { text: "", reasoning: "" };
  const unsplit = { text: "", reasoning: "" };
  const splitter = new ThinkTagSplitter();
  let bytes = 0;
  const emitChunk = ({ channel, text }: ReplyChunk): void => {
    received[channel] += text;
    request.onDelta(channel, text);
  };
  const countBytes = (text: string): void => {
    bytes += Buffer.byteLength(text);
    if (bytes > LIMITS.reply_bytes) stop.abort(REPLY_TOO_LONG);
  };
  const onDelta: ModelRequest["onDelta"] = (channel, text) => {
    countBytes(text);
    if (stop.signal.aborted || !text) return;
    unsplit[channel] += text;
    for (const piece of channel === "text" ? splitter.push(text) : [{ channel, text }]) emitChunk(piece);
  };

  // Raced, so that a model which ignores its signal cannot hold the run past its deadline.
  const sent = await raceAbort(
    client.model
      .send({ ...request, onDelta, onHiddenDelta: countBytes, signal: stop.signal })
      .catch(finishFromException),
    stop.signal,
  );
  const finished: FinishResult = sent && !stop.signal.aborted ? sent : { failure: stop.signal.reason as Failure };
  for (const piece of splitter.end()) emitChunk(piece);

  const tool_calls =
    request.tools && "finish" in finished && finished.tool_calls?.length ? finished.tool_calls : undefined;
  const output =
    received.text +
    received.reasoning +
    (tool_calls ? JSON.stringify(tool_calls.map((call) => call.unreadable_input ?? call.input)) : "");
  const usage = computeCallUsage(finished, { request, received: output }, client);
  const { isSchemaSuspect } = finished;
  if ("failure" in finished) return { ok: false, failure: finished.failure, usage, isSchemaSuspect };
  if (tool_calls) {
    const truncated = finished.finish === "length" && tool_calls.at(-1)?.unreadable_input !== undefined;
    return { ok: true, ...received, truncated, tool_calls, provider_data: finished.provider_data, usage };
  }

  return {
    ...readReply({ ...received, unsplit, openingTag: splitter.openingTag }, finished, request),
    usage,
    isSchemaSuspect,
  };
}

function finishFromException(error: unknown): FinishResult {
  return { failure: { status: "api_error", message: getErrorMessage(error), remedy: "Check this model's gateway." } };
}
