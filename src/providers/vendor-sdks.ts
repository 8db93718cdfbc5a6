/** OpenAI, Anthropic and Gemini, through the AI SDK. Each SDK is imported only when a seat needs it. */

import { createAiSdkModel } from "./ai-sdk.js";
import { nearestAcceptedEffort } from "./capabilities.js";
import type { Gateway } from "./gateway.js";
import type { Model } from "./model.js";
import { createSdkFetch } from "./sdk-fetch.js";
import type { Fetch } from "./transport.js";

/** All that each vendor's format can express. A model that is not in the capability table may be asked for any effort. */
const ANTHROPIC_FORMAT = { efforts: ["low", "medium", "high", "xhigh", "max"] } as const;
const GOOGLE_FORMAT = { efforts: ["minimal", "low", "medium", "high"] } as const;

export async function createVendorSdkModel(gateway: Gateway, id: string, transport: Fetch): Promise<Model> {
  // The key must be empty and not undefined. Otherwise the SDKs read the vendor's key from the environment and send
  // it to this gateway.
  const connection = {
    baseURL: gateway.base_url,
    apiKey: gateway.api_key ?? "",
    headers: gateway.headers,
    fetch: createSdkFetch(transport, gateway.type),
  };
  switch (gateway.type) {
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return createAiSdkModel(createOpenAI(connection).chat(id), gateway, {
        options: ({ reasoning_effort, shape }) => ({
          openai: { reasoningEffort: reasoning_effort, strictJsonSchema: !shape?.isLenient },
        }),
        cacheMark: ({ cacheBreakpoints }) =>
          cacheBreakpoints ? { openai: { promptCacheBreakpoint: { mode: "explicit" } } } : undefined,
        dropsReasoning: true,
      });
    }
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return createAiSdkModel(createAnthropic(connection)(id), gateway, {
        options: ({ reasoning_effort }) => ({
          // Left to itself, the SDK may force a tool call in place of a schema, which stops the model from thinking.
          anthropic: {
            effort: nearestAcceptedEffort(reasoning_effort, ANTHROPIC_FORMAT),
            structuredOutputMode: "outputFormat",
            // With this on, the API does not check that a call's arguments are JSON.
            toolStreaming: false,
          },
        }),
        cacheMark: () => ({ anthropic: { cacheControl: { type: "ephemeral" } } }),
        events: /^(message_(start|delta|stop)|content_block_(start|delta|stop)|error)$/,
      });
    }
    default: {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return createAiSdkModel(createGoogleGenerativeAI(connection)(id), gateway, {
        options: ({ reasoning_effort }) => {
          const thinkingLevel = nearestAcceptedEffort(reasoning_effort, GOOGLE_FORMAT);
          return { google: { thinkingConfig: thinkingLevel && { thinkingLevel } } };
        },
      });
    }
  }
}
