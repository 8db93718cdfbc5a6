import { generateText, stepCountIs, tool } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { councilModel } from "../../src/index.js";
import { reasonedCalls } from "../providers/tool-wire.js";
import { councilOf, KEY, reply, serve, TYPES } from "../providers/wire.js";

const FORCED_CALL = {
  anthropic: { tool_choice: { type: "tool", name: "read_note" } },
  google: { toolConfig: { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["read_note"] } } },
  ollama: {},
};
const RETURNED_REASONING = { anthropic: "SIG1", google: "SIG1", openrouter: "SIG1" };

test.each(TYPES)("a chairman on %s is told which tool to call, and gets its own step back", async (type) => {
  const replies = [reply(type, "Read a and b."), reasonedCalls(type), reply(type, "Both are green.")];
  const { origin, requests } = await serve(({ body }) => (body ? replies.shift() : { status: 404 }));
  const providers = { gw: { type, base_url: `${origin}/v1`, api_key: KEY } };
  const council = councilOf({ settings: { gateways: { default: "gw", providers } } });
  const { text } = await generateText({
    model: councilModel(council, { models: ["gw/owl"], chairman: "gw/camel" }),
    prompt: "What colour?",
    tools: {
      read_note: tool({ inputSchema: z.object({ name: z.string() }), execute: ({ name }) => `${name} is green` }),
    },
    prepareStep: ({ stepNumber }) => (stepNumber === 0 ? { toolChoice: { type: "tool", toolName: "read_note" } } : {}),
    stopWhen: stepCountIs(3),
  });
  expect(text).toBe("Both are green.");
  const [, first, second] = requests.map(({ body }) => body).filter(Boolean);
  expect(first).toMatchObject(FORCED_CALL[type] ?? { tool_choice: { function: { name: "read_note" } } });
  for (const sent of ["Read a and b.", "a is green", "b is green", RETURNED_REASONING[type] ?? "Hm."])
    expect(JSON.stringify(second)).toContain(sent);
});
