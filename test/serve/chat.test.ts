import OpenAI from "openai";
import { expect, test } from "vitest";
import { completionSchema } from "../../src/server/http/chat-reply.js";
import { fails } from "../support/provider.js";
import { CHAIRMAN } from "../support/world.js";
import { startTestServer } from "./support.js";

const ask = { model: "council", messages: [{ role: "user" as const, content: "Which tent?" }] };

async function chatting(options = {}) {
  const testWorld = await startTestServer(options);
  const openai = new OpenAI({ baseURL: `${testWorld.url}/v1`, apiKey: "unused" });
  const streamed = async (request = {}) => {
    const stream = openai.chat.completions.stream({ ...ask, ...request });
    let reasoning = "";
    for await (const chunk of stream) reasoning += chunk.choices[0]?.delta.reasoning_content ?? "";
    return { reasoning, ...(await stream.finalChatCompletion()) };
  };
  return {
    ...testWorld,
    openai,
    streamed,
    create: (request = {}) => openai.chat.completions.create({ ...ask, ...request }),
  };
}

test("every listed model can be fetched, and picks its tier or topology", async () => {
  const { openai, create } = await chatting();
  const ids = (await openai.models.list()).data.map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(["council", "council/quick", "council/debate"]));
  for (const id of ids) expect((await openai.models.retrieve(id)).id).toBe(id);
  expect(await create({ model: "council/quick" })).toMatchObject({
    model: "council/quick",
    council: { tier: "quick" },
  });
  expect((await create({ model: "Council/Vote" })).council.topology).toBe("vote");
  await expect(create({ model: "council/quik" })).rejects.toThrow(/^404 .*Did you mean council\/quick/);
});

test("history and the system prompt reach the models, tuning does not, and usage is summed", async () => {
  const { create, provider } = await chatting();
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: [{ type: "text", text: "I hike alone." }] },
    { role: "assistant", content: "Noted." },
    { role: "user", content: "Which tent?" },
  ];
  const harmless = {
    temperature: 0.2,
    top_p: 1,
    user: "u",
    max_tokens: 5,
    n: 1,
    tools: [],
    stop: null,
    tool_choice: "auto",
  };
  const { choices, usage } = completionSchema.strict().parse(await create({ messages, ...harmless }));
  expect(choices).toMatchObject([
    { message: { role: "assistant", content: "The synthesis marked LEMAC." }, finish_reason: "stop" },
  ]);
  for (const { body } of provider.of("answer")) {
    expect(body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
    expect([body.temperature, body.max_tokens]).toEqual([undefined, undefined]);
  }
  for (const said of ["Be brief.", "I hike alone."]) expect(provider.of("synthesis")[0].prompt).toContain(said);
  expect(usage.prompt_tokens).toBe(provider.calls.reduce((sum, { prompt }) => sum + Math.ceil(prompt.length / 4), 0));
  expect(usage.total_tokens).toBe(usage.prompt_tokens + usage.completion_tokens);
});

test("a stream gives progress as reasoning, then the answer, and usage if asked", async () => {
  const { streamed, call } = await chatting();
  const { reasoning, choices, usage, council } = await streamed({ stream_options: { include_usage: true } });
  expect(reasoning).toMatch(/answer acme\/owl: ok.*review acme\/owl: ok.*Synthesis by dune\/camel/s);
  expect(choices[0]).toMatchObject({ message: { content: "The synthesis marked LEMAC." }, finish_reason: "stop" });
  expect(usage.completion_tokens).toBe(council.usage.total.completion_tokens);
  const { text } = await call("/v1/chat/completions", { ...ask, stream: true });
  expect(text).toMatch(/"finish_reason":"stop".*\n\ndata: \[DONE\]\n\n$/);
});

test("half a synthesis from a chairman who then failed is no part of the content", async () => {
  const { streamed } = await chatting({
    settings: { council: { chairman_fallback: ["echo/bat"], chairman_fallback_mode: "on" } },
    script: ({ model }) => (model === CHAIRMAN ? { text: "Half a thought", cut: "reset" } : undefined),
  });
  const { content } = (await streamed()).choices[0].message;
  expect(content).toMatch(/^> .*dune\/camel.*fallback chairman echo\/bat\*\*\n\nThe synthesis marked TAB\.$/s);
  expect(content).not.toContain("Half a thought");
});

test("a cut-off synthesis ends with length", async () => {
  const { create } = await chatting({
    script: ({ stage }) => (stage === "synthesis" ? { finish: "length" } : undefined),
  });
  expect((await create()).choices[0].finish_reason).toBe("length");
});

test("a failed run is one error and one run, streamed or not", async () => {
  const { create, streamed, provider } = await chatting({ script: () => fails(402, "wallet is at zero") });
  await expect(create()).rejects.toMatchObject({
    status: 502,
    code: "run_failed",
    message: expect.stringContaining("wallet is at zero"),
  });
  expect(provider.calls).toHaveLength(3);
  await expect(streamed()).rejects.toThrow("wallet is at zero");
  expect(provider.calls).toHaveLength(6);
});

test("what cannot be honoured is refused by name, and nothing is spent", async () => {
  const { create, provider } = await chatting();
  const refused = {
    functions: { functions: [{ name: "f" }] },
    n: { n: 2 },
    logprobs: { logprobs: true, stream: true },
    messages: { messages: [{ role: "assistant", content: "Hello." }] },
    "messages.0": { messages: [{ role: "tool", content: "4", tool_call_id: "1" }, ...ask.messages] },
    "messages.0.content": {
      messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "data:," } }] }],
    },
  };
  for (const [param, request] of Object.entries(refused))
    await expect(create(request)).rejects.toMatchObject({ status: 400, param });
  expect(provider.calls).toEqual([]);
});

test("two user turns in a row reach a model that needs them to alternate as one", async () => {
  const script = ({ body }) =>
    body.messages.some(({ role }, index) => role === body.messages[index + 1]?.role)
      ? fails(400, "Conversation roles must alternate")
      : undefined;
  const { create, provider } = await chatting({ script });
  const { council } = await create({ messages: [{ role: "user", content: "I hike alone." }, ...ask.messages] });
  expect(council.status).toBe("complete");
  const joined = [{ role: "user", content: "I hike alone.\n\nWhich tent?" }];
  expect(provider.of("answer").map(({ body }) => body.messages)).toEqual([joined, joined, joined]);
});
