/** The OpenAI, Anthropic and Gemini wire formats. Each SDK is imported only when a seat needs it. */
import type { Effort } from "../schema/names.js";
import { aiSdkModel } from "./ai-sdk.js";
import type { Endpoint } from "./endpoint.js";
import { readFault } from "./fault.js";
import type { Model } from "./model.js";
import { type Fetch, fetchOk, Rejection } from "./transport.js";

const EPHEMERAL = { type: "ephemeral" };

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
      return aiSdkModel(createOpenAI(connection).chat(id), endpoint, {
        options: ({ reasoning_effort }) => ({ openai: { reasoningEffort: reasoning_effort } }),
      });
    }
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return aiSdkModel(createAnthropic(connection)(id), endpoint, {
        options: ({ reasoning_effort }) => ({
          anthropic: { effort: within(reasoning_effort, { none: "low", minimal: "low" }) },
        }),
        cacheMark: { anthropic: { cacheControl: EPHEMERAL } },
      });
    }
    case "google": {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return aiSdkModel(createGoogleGenerativeAI(connection)(id), endpoint, {
        options: ({ reasoning_effort }) => {
          const thinkingLevel = within(reasoning_effort, { none: "minimal", xhigh: "high", max: "high" });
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
    max_completion_tokens: max_tokens,
    reasoning: reasoning_effort && { effort: reasoning_effort },
    // Left on, this cuts the middle out of a long prompt on small endpoints, and says nothing.
    plugins: [{ id: "context-compression", enabled: false }],
  };
}

/** A stream was asked for, so a 200 with a JSON body is an error in disguise. */
function streamsOnly(fetch: Fetch): Fetch {
  return async (url, init = {}) => {
    const response = await fetchOk(fetch, url, init);
    if (!response.headers.get("content-type")?.includes("application/json")) return response;
    const body = (await response.json()) as { error?: unknown; choices?: { error?: unknown }[] };
    const error = body.error ?? body.choices?.[0]?.error;
    const fault = readFault(undefined, {
      error: error ?? "the server answered without streaming, which llm-council needs",
    });
    throw new Rejection(error ? fault : { ...fault, retryable: false });
  };
}
