/**
 * When a provider turns a request away, unbilled, over an optional field, the request is sent again without it. This
 * happens inside one `send`, so to the runtime it is one attempt.
 */
import type { ReasoningEffort } from "../core/schema/constants.js";
import { getErrorKind } from "./classify.js";
import type { Gateway } from "./gateway.js";
import type { FinishResult, Model, ModelRequest } from "./model.js";
import type { Refusals } from "./refusal-memory.js";
import { contentRefusalFailure, findRefusedContent, rejectUnacceptedContent } from "./refused-content.js";
import { findRefusedOptions, findToolConflicts, type RefusedOption } from "./refused-fields.js";
import { changeBody } from "./request-body.js";
import { withPortableIds } from "./tool-calls.js";
import { toPlainTurns } from "./turns.js";

/** Takes the JSON that a wire format wrote, and returns the JSON to send. */
export type BodyEditor = (json: string) => string;

/** A model that has no body of ours to edit, such as an AI SDK object, ignores the editor. */
type CreateModel = (editBody: BodyEditor) => Model | Promise<Model>;

type GatewayBodySettings = Pick<Gateway, "extra_body" | "drop_fields">;

export function resendWithoutRefusedFields(
  createModel: CreateModel,
  remembered: Refusals,
  gateway: GatewayBodySettings = {},
): Model {
  return {
    async send(original) {
      const accepts = { tools: !remembered.has("tools"), images: !remembered.has("images") };
      const rejected = rejectUnacceptedContent(original, accepts);
      if (rejected) return rejected;
      const refusals: Refusals = new Set(remembered);
      if (original.avoidsSchema) refusals.add("schema");
      // Each pass adds to `refusals` one of the few options that the request has, so the loop ends.
      for (;;) {
        const request = removeRefusedOptions(original, refusals);
        let sentJson = "{}";
        const model = await createModel((json) => {
          sentJson = editBody(json, request, refusals, gateway);
          return sentJson;
        });
        const received = { text: false, reasoning: false };
        const onDelta: ModelRequest["onDelta"] = (channel, text) => {
          received[channel] ||= text.trim() !== "";
          request.onDelta(channel, text);
        };
        const result = await model.send({ ...request, onDelta });
        const isSchemaSuspect = request.shape !== undefined && !received.text && mayBeCausedBySchema(result);
        const error = received.text || received.reasoning || mayBeBilled(result) ? undefined : result.providerError;
        if (!error) {
          // Only now is it known that leaving them out was the remedy.
          if ("finish" in result && (received.text || result.tool_calls))
            for (const refusal of refusals) if (holdsForOtherRequests(refusal, original)) remembered.add(refusal);
          const refusedEffort =
            request.reasoning_effort === original.reasoning_effort ? undefined : original.reasoning_effort;
          return { ...result, isSchemaSuspect, refusedEffort };
        }
        const conflict = findToolConflicts(error, request).find((option) => !refusals.has(option));
        const content = conflict ? undefined : findRefusedContent(error, request);
        if (content) {
          remembered.add(content);
          return { ...result, unbilled: true, failure: contentRefusalFailure(content, error) };
        }
        // A field that the user added may be a condition, such as where data may go, so it is never left out.
        const isOurs = (option: RefusedOption): boolean =>
          !Object.keys(gateway.extra_body ?? {}).some((field) => option === `field:${field}`);
        const next =
          conflict ??
          findRefusedOptions(error, request, Object.keys(JSON.parse(sentJson))).find(
            (option) => !refusals.has(option) && isOurs(option),
          );
        if (!next || request.signal.aborted) return { ...result, isSchemaSuspect };
        refusals.add(next);
      }
    },
  };
}

/** A provider may refuse one caller's schema, or one kind of tool choice, and accept the next. */
function holdsForOtherRequests(refusal: string, { shape }: ModelRequest): boolean {
  return refusal !== "tool_choice" && !(refusal === "schema" && shape?.isCallers);
}

/** An error inside a 200 is not marked as unbilled, so its usage decides. */
function mayBeBilled({ tokens, cost_usd }: FinishResult): boolean {
  return Boolean(cost_usd || tokens?.prompt_tokens || tokens?.completion_tokens);
}

function mayBeCausedBySchema(result: FinishResult): boolean {
  if ("finish" in result) return result.finish === "stop";
  return result.providerError !== undefined && ["request", "server"].includes(getErrorKind(result.providerError));
}

function removeRefusedOptions(request: ModelRequest, refusals: Refusals): ModelRequest {
  let messages = refusals.has("turn_order") ? toPlainTurns(request.messages) : request.messages;
  if (refusals.has("call_ids")) messages = messages.map(withPortableIds);
  if (refusals.has("returned_reasoning")) messages = messages.map((each) => ({ ...each, provider_data: undefined }));
  return {
    ...request,
    ...(refusals.has("schema") && { shape: undefined }),
    ...(refusals.has("tool_choice") && { toolChoice: "auto", parallelToolCalls: undefined }),
    reasoning_effort: chooseEffort(request, refusals),
    messages: refusals.has("cache_marks") ? messages.map((each) => ({ ...each, cache: false })) : messages,
  };
}

function chooseEffort({ tools, reasoning_effort }: ModelRequest, refusals: Refusals): ReasoningEffort | undefined {
  if (tools && refusals.has("reasoning_with_tools")) return refusals.has("effort:none") ? undefined : "none";
  const isRefused = refusals.has(`effort:${reasoning_effort}`) || (tools && refusals.has("effort_with_tools"));
  return isRefused ? undefined : reasoning_effort;
}

function editBody(json: string, request: ModelRequest, refusals: Refusals, gateway: GatewayBodySettings): string {
  const refusedFields = [...refusals].flatMap((refusal) => /^field:(.+)/.exec(refusal)?.[1] ?? []);
  const drop = [...(gateway.drop_fields ?? []), ...refusedFields];
  const renamesTokenLimit = refusals.has("token_limit_name");
  if (drop.length === 0 && !gateway.extra_body && !renamesTokenLimit) return json;
  const changes = { add: gateway.extra_body, drop, renamesTokenLimit };
  return JSON.stringify(changeBody(JSON.parse(json), changes, request.max_tokens !== undefined));
}
