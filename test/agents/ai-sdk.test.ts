import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { councilModel, NoAnswerError } from "../../src/index.js";
import { inSchema, TUNNEL } from "../schema/support.js";
import { startTestServer } from "../serve/support.js";
import { png } from "../support/images.js";
import { fails } from "../support/provider.js";
import { CHAIRMAN, MEMBERS, world } from "../support/world.js";
import { visiting } from "./support.js";

globalThis.AI_SDK_LOG_WARNINGS = false;
const prompt = "Which tent?";
const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `sun in ${city}` });

async function inProcess(script, options = {}) {
  const made = await world({ script });
  return { ...made, model: councilModel(made.council({ store: undefined }), options) };
}

async function overHttp(script) {
  const made = await startTestServer({ script });
  const served = createOpenAICompatible({
    name: "council",
    baseURL: `${made.url}/v1`,
    supportsStructuredOutputs: true,
    includeUsage: true,
  });
  return { ...made, model: served("council") };
}

describe.each([
  ["in this process", inProcess],
  ["through serve", overHttp],
])("%s", (_, connect) => {
  describe.each([generateText, streamText])("%o", (generate) => {
    test("gives text, with the usage of every call", async () => {
      const { model, provider } = await connect(undefined);
      const reply = await generate({ model, prompt, system: "Be brief." });
      expect([await reply.text, await reply.finishReason]).toEqual(["The synthesis marked LEMAC.", "stop"]);
      expect((await reply.usage).inputTokens).toBe(
        provider.calls.reduce((sum, call) => sum + Math.ceil(call.prompt.length / 4), 0),
      );
      expect(provider.of("synthesis")[0].body.messages[0].content).toContain("Be brief.");
    });

    test("gives structured output", async () => {
      const { model } = await connect(inSchema());
      const output = Output.object({ schema: z.object({ tent: z.string(), people: z.number() }) });
      expect(await (await generate({ model, prompt, output })).output).toEqual(TUNNEL);
    });

    test("runs a tool loop for one council", async () => {
      const { model, provider } = await connect(visiting());
      const reply = await generate({ model, prompt, tools: { weather }, stopWhen: stepCountIs(9) });
      expect(await reply.text).toBe("Seen: sun in Oslo, sun in Lima, sun in Pune, sun in Cork.");
      expect(provider.calls).toHaveLength(2 * MEMBERS.length + 5);
    });
  });
});

test("a degraded run's notices are warnings, and its result is in the metadata", async () => {
  const { model } = await inProcess((call) => (call.model === CHAIRMAN ? fails(503) : undefined));
  const { text, warnings, providerMetadata } = await generateText({ model, prompt, temperature: 0 });
  expect(text).toBe("An answer marked ERAH.");
  expect(warnings).toMatchObject([{ feature: "temperature" }, { message: expect.stringContaining("chairman") }, {}]);
  expect(providerMetadata.council).toMatchObject({ status: "degraded", answer_source: "top_ranked_member" });
});

test("a failed run is one error, and is not paid for again", async () => {
  const { model, provider } = await inProcess(() => fails(402, "wallet is at zero"));
  await expect(generateText({ model, prompt })).rejects.toBeInstanceOf(NoAnswerError);
  expect(provider.calls).toHaveLength(3);
  const errors = [];
  const { finishReason } = streamText({ model, prompt, onError: ({ error }) => void errors.push(error.message) });
  expect([await finishReason, errors]).toEqual(["error", [expect.stringContaining("wallet is at zero")]]);
});

test("an abort stops the calls", async () => {
  const { model, provider } = await inProcess(() => ({ hang: true }));
  const stop = new AbortController();
  const reply = generateText({ model, prompt, abortSignal: stop.signal });
  await provider.until(() => provider.calls.length === 3);
  stop.abort();
  await expect(reply).rejects.toMatchObject({ name: "AbortError" });
  await provider.until(() => provider.calls.every(({ aborted }) => aborted));
});

test("it takes an image and the options of a run, and can stream the synthesis", async () => {
  const { model, provider } = await inProcess(undefined, { stream_synthesis: true, review: false });
  const messages = [{ role: "user", content: [{ type: "image", image: Buffer.from(png().data, "base64") }] }];
  const pieces = [];
  for await (const piece of streamText({ model, messages }).textStream) pieces.push(piece);
  expect([pieces.length > 1, pieces.join("")]).toEqual([true, "The synthesis marked LEMAC."]);
  expect(provider.calls.map(({ body }) => JSON.stringify(body).includes(png().data))).toEqual([true, true, true, true]);
});

test("in a cascade the chairman acts on the first advice that passes", async () => {
  const { model, provider } = await inProcess(visiting(), { topology: "cascade", check: () => ({ pass: true }) });
  const { finishReason } = await generateText({ model, prompt, tools: { weather } });
  expect([finishReason, provider.calls.length]).toEqual(["tool-calls", 2]);
});
