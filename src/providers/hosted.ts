/** The OpenAI, Anthropic and Gemini wire formats. Each SDK is imported only when a seat needs it. */
import { isRecord } from "../rules/json.js";
import type { Effort } from "../schema/names.js";
import { aiSdkModel } from "./ai-sdk.js";
import type { Endpoint } from "./endpoint.js";
import { errorIn, readFault } from "./fault.js";
import type { Model } from "./model.js";
import { type Fetch, fetchOk, misaddressed, Rejection } from "./transport.js";

const EPHEMERAL = { type: "ephemeral" };
const AT_LEAST_LOW = { none: "low", minimal: "low" } as const;

export async function hostedModel(endpoint: Endpoint, id: string, transport: Fetch): Promise<Model> {
  // An empty key, not none: given none, the SDKs read the vendor's from the environment and send it here.
  const connection = {
    baseURL: endpoint.base_url,
    apiKey: endpoint.api_key ?? "",
    headers: endpoint.headers,
    fetch: streamsOnly(transport),
  };
  switch (endpoint.type) {
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      // The SDK drops an effort that GPT-6 lacks, and the model would then think more than was asked.
      const lacking = /^gpt-[6-9]/.test(id) ? (/luna|terra/.test(id) ? { minimal: "low" as const } : AT_LEAST_LOW) : {};
      return aiSdkModel(createOpenAI(connection).chat(id), endpoint, {
        options: ({ reasoning_effort }) => ({ openai: { reasoningEffort: within(reasoning_effort, lacking) } }),
      });
    }
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return aiSdkModel(createAnthropic(connection)(id), endpoint, {
        options: ({ reasoning_effort }) => ({
          anthropic: { effort: within(reasoning_effort, AT_LEAST_LOW) },
        }),
        cacheMark: { anthropic: { cacheControl: EPHEMERAL } },
        events: /^(message_(start|delta|stop)|content_block_(start|delta|stop)|error)$/,
      });
    }
    case "google": {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return aiSdkModel(createGoogleGenerativeAI(connection)(id), endpoint, {
        options: ({ reasoning_effort }) => {
          // Only some Gemini models take `minimal`; the others answer 400.
          const thinkingLevel = within(reasoning_effort, { ...AT_LEAST_LOW, xhigh: "high", max: "high" });
          return { google: { thinkingConfig: thinkingLevel && { thinkingLevel } } };
        },
      });
    }
    default: {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const isOpenRouter = endpoint.type === "openrouter";
      const provider = createOpenAICompatible({
        ...connection,
        name: "gateway",
        includeUsage: true,
        transformRequestBody: isOpenRouter ? inOpenRouterTerms : undefined,
      });
      return aiSdkModel(provider.chatModel(id), endpoint, {
        options: ({ reasoning_effort }) => ({ gateway: { reasoningEffort: reasoning_effort } }),
        // Of OpenRouter's upstreams, only Anthropic caches nothing unless asked.
        cacheMark:
          isOpenRouter && id.includes("anthropic/") ? { openaiCompatible: { cache_control: EPHEMERAL } } : undefined,
      });
    }
  }
}

/** Moves an effort that a vendor lacks to the nearest that it has. */
function within(effort: Effort | undefined, nearest: Partial<Record<Effort, Effort>>): Effort | undefined {
  return effort && (nearest[effort] ?? effort);
}

function inOpenRouterTerms({
  max_tokens,
  reasoning_effort,
  ...body
}: Record<string, unknown>): Record<string, unknown> {
  return {
    ...body,
    // A cache mark is read from a part of a message, and the SDK puts it on the message.
    messages: (body.messages as Record<string, unknown>[]).map(({ cache_control, ...message }) =>
      cache_control ? { ...message, content: [{ type: "text", text: message.content, cache_control }] } : message,
    ),
    max_completion_tokens: max_tokens,
    reasoning: reasoning_effort && { effort: reasoning_effort },
    // Left on, this cuts the middle out of a long prompt on small endpoints, and says nothing.
    plugins: [{ id: "context-compression", enabled: false }],
  };
}

/**
 * A stream was asked for. JSON in its place is an error in disguise, or the whole reply of a server
 * that cannot stream: that has been paid for, so it is passed on as a stream of one chunk.
 */
function streamsOnly(fetch: Fetch): Fetch {
  return async (url, init = {}) => {
    const response = await fetchOk(fetch, url, init);
    const type = response.headers.get("content-type") ?? "";
    if (type.includes("text/html")) {
      await response.body?.cancel();
      throw misaddressed(undefined, "the server answered with a web page");
    }
    if (!type.includes("application/json")) return response;

    const body: unknown = await response.json();
    const error = errorIn(body);
    if (error) throw new Rejection(readFault(undefined, { error }));
    if (!isRecord(body) || !Array.isArray(body.choices))
      throw misaddressed(undefined, "the server answered with JSON that is not a chat completion");
    const choices = body.choices.map(({ message, finish_reason }) => ({ index: 0, delta: message, finish_reason }));
    return new Response(`data: ${JSON.stringify({ choices, usage: body.usage })}\n\n`);
  };
}
