import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { expect, test } from "vitest";
import { z } from "zod";
import { completionSchema } from "../../src/server/http/chat-reply.js";
import { BROKEN, inSchema, TENT, TUNNEL } from "../schema/support.js";
import { spawnServer, startTestServer } from "../serve/support.js";
import { blocksIn, fails } from "../support/provider.js";
import { CHAIRMAN, MEMBERS, world } from "../support/world.js";
import { CITIES, visiting, WEATHER } from "./support.js";

const QUESTION = { role: "user", content: "Where is it dry?" };
const tools = [{ type: "function", function: WEATHER }];
const FALLBACK = { council: { chairman_fallback: ["echo/bat"], chairman_fallback_mode: "on" } };
const answering = (message) =>
  message.tool_calls.map(({ id, function: call }) => ({
    role: "tool",
    tool_call_id: id,
    content: `sun in ${JSON.parse(call.arguments).city}`,
  }));

async function chatting(script, settings = {}) {
  const made = await startTestServer({ script, settings });
  const openai = new OpenAI({ baseURL: `${made.url}/v1`, apiKey: "unused" });
  const create = (request = {}) =>
    openai.chat.completions.create({ model: "council", messages: [QUESTION], tools, ...request });
  /** The messages of a turn that brings the first call's result. */
  const secondTurn = async () => {
    const { message } = (await create()).choices[0];
    return [QUESTION, message, ...answering(message)];
  };
  return { ...made, openai, create, secondTurn };
}

test("a loop of five requests costs 2N + 5 calls, although the server is killed between each two", async () => {
  const made = await world({ script: visiting() });
  const messages = [{ role: "system", content: "Answer in Norwegian." }, QUESTION];
  const results = [];
  for (let request = 0; request < 5; request++) {
    const server = await spawnServer(made);
    const { choices, council } = completionSchema.parse(
      (await server.call("/v1/chat/completions", { model: "council", messages, tools })).body,
    );
    server.child.kill("SIGKILL");
    await server.done;
    const [{ message, finish_reason }] = choices;
    expect(finish_reason).toBe(request < 4 ? "tool_calls" : "stop");
    messages.push(message, ...(request < 4 ? answering(message) : []));
    results.push(council);
  }
  const { provider } = made;
  expect(provider.calls).toHaveLength(2 * MEMBERS.length + 5);
  expect(messages.at(-1).content).toBe(`Seen: ${CITIES.map((city) => `sun in ${city}`).join(", ")}.`);
  expect(results[4]).toMatchObject({ topology: "tool_turn", members: [], parent_run_id: results[3].run_id });
  for (const { body, prompt } of provider.of("answer")) {
    expect(body.tools).toBeUndefined();
    expect(prompt).toContain(WEATHER.description);
  }
  const prompts = provider.of("synthesis").map(({ body }) => body.messages);
  expect(prompts[0][0].content).toContain("Answer in Norwegian.");
  expect(prompts[0][1].content).toMatch(/An answer marked LWO.*end>>>\n\nWhere is it dry\?$/s);
  for (const [step, prompt] of prompts.slice(1).entries()) expect(prompt.slice(0, -2)).toEqual(prompts[step]);
});

test.each([false, true])("the SDK's own tool runner finishes a loop (streamed: %s)", async (stream) => {
  const { openai, provider } = await chatting(visiting(["Oslo", "Lima"]));
  const weather = { ...WEATHER, parse: JSON.parse, function: ({ city }) => `sun in ${city}` };
  const runner = openai.chat.completions.runTools({
    model: "council",
    stream,
    messages: [QUESTION],
    tools: [{ type: "function", function: weather }],
  });
  expect(await runner.finalContent()).toBe("Seen: sun in Oslo, sun in Lima.");
  expect(provider.calls).toHaveLength(9);
});

test("the SDK parses an answer in its schema, plain and streamed, and a degraded one holds nothing of ours", async () => {
  const lost = ({ model }) => (model === MEMBERS[0] ? fails(400, "no\r\nSet-Cookie: é") : undefined);
  const { openai, create } = await chatting(inSchema(lost), { server: { chat_stream_synthesis: true } });
  const request = {
    model: "council",
    messages: [QUESTION],
    response_format: zodResponseFormat(z.object({ tent: z.string(), people: z.number() }), "tent"),
  };
  expect((await openai.chat.completions.parse(request)).choices[0].message.parsed).toEqual(TUNNEL);
  expect((await openai.chat.completions.stream(request).finalChatCompletion()).choices[0].message.parsed).toEqual(
    TUNNEL,
  );
  const { data, response } = await create({
    tools: undefined,
    response_format: { type: "json_object" },
  }).withResponse();
  expect(JSON.parse(data.choices[0].message.content)).toEqual(TUNNEL);
  expect(response.headers.get("x-council-status")).toBe("degraded");
  expect(JSON.parse(response.headers.get("x-council-notices"))).toEqual(data.council.notices);
});

test("beside tools, the schema holds for the last reply", async () => {
  const script = (call) => (call.stage === "repair" ? JSON.stringify(TUNNEL) : visiting(["Oslo"], () => BROKEN)(call));
  const { create, secondTurn } = await chatting(script);
  const response_format = { type: "json_schema", json_schema: { name: "tent", schema: TENT } };
  expect((await create({ response_format })).choices[0].finish_reason).toBe("tool_calls");
  expect((await create({ response_format, messages: await secondTurn() })).council.object).toEqual(TUNNEL);
});

test("a new message from the user gets a new council, which reads the earlier calls as material", async () => {
  const { create, secondTurn, provider } = await chatting(visiting(["Oslo"]));
  const messages = [
    ...(await secondTurn()),
    { role: "assistant", content: "Oslo." },
    { role: "user", content: "And tomorrow?" },
  ];
  provider.calls.length = 0;
  await create({ messages });
  expect(provider.calls).toHaveLength(7);
  expect(blocksIn(provider.of("answer")[0].prompt)["The result of weather"]).toBe("sun in Oslo");
});

test("results for a run that is gone get a council of their own, and the loop goes on from that", async () => {
  const { create, secondTurn, provider, call } = await chatting(visiting());
  const messages = await secondTurn();
  await call("/v1/runs/last", undefined, { method: "DELETE" });
  provider.calls.length = 0;
  const { message } = (await create({ messages })).choices[0];
  expect(provider.of("answer")[0].prompt).toContain("sun in Oslo");
  await create({ messages: [...messages, message, ...answering(message)] });
  expect(provider.calls).toHaveLength(8);
});

test("parallel calls each get an id, and only one is passed on when they are turned off", async () => {
  const { create, provider } = await chatting(
    ({ body }) => body.tools && { toolCalls: CITIES.map((city) => ["weather", { city }]) },
  );
  const ids = (await create()).choices[0].message.tool_calls.map(({ id }) => id);
  expect(new Set(ids).size).toBe(4);
  expect((await create({ parallel_tool_calls: false })).choices[0].message.tool_calls).toHaveLength(1);
  expect(provider.calls.at(-1).body.parallel_tool_calls).toBe(false);
});

const named = { type: "function", function: { name: "weather" } };
const withClock = [...tools, { type: "function", function: { name: "clock" } }];
test.each([
  ["a text where a call is required", { tool_choice: "required" }, "It is dry."],
  ["another tool than the named one", { tool_choice: named, tools: withClock }, { toolCalls: [["clock", {}]] }],
  ["a number that is too large", {}, { toolCalls: [["weather", '{"city": 1e999}']] }],
  ["nesting without end", {}, { toolCalls: [["weather", `{"city": ${"[".repeat(6000)}${"]".repeat(6000)}}`]] }],
  ["a tool that does not exist", {}, { toolCalls: [["tides", {}]] }],
  ["arguments that are not JSON", {}, { toolCalls: [["weather", '{"city": ']] }],
  [
    "arguments that break a strict tool",
    { tools: [{ type: "function", function: { ...WEATHER, strict: true } }] },
    { toolCalls: [["weather", {}]] },
  ],
])("%s is repaired", async (_, request, reply) => {
  const { create, provider } = await chatting((call) => (call.stage === "synthesis" ? reply : visiting()(call)), {});
  const [{ function: call }] = (await create(request)).choices[0].message.tool_calls;
  expect(call).toEqual({ name: "weather", arguments: '{"city":"Oslo"}' });
  expect(provider.of("synthesis")[0].body.tool_choice).toEqual(request.tool_choice);
  expect(provider.of("repair")).toHaveLength(1);
});

test("with the choice none, no call is passed on", async () => {
  const { create, secondTurn, provider } = await chatting((call) =>
    call.stage === "repair" ? "Oslo." : visiting()(call),
  );
  expect((await create({ tool_choice: "none" })).choices[0].message.content).toBe("The synthesis marked LEMAC.");
  expect(provider.calls.at(-1).body.tools).toBeUndefined();
  expect((await create({ tool_choice: "none", messages: await secondTurn() })).choices[0].message.content).toBe(
    "Oslo.",
  );
});

test("a provider that refuses tool_choice is asked without it, and keeps its tools", async () => {
  const { create } = await chatting((call) =>
    call.body.tool_choice ? fails(400, "tool_choice is not supported") : visiting()(call),
  );
  for (const _ of [1, 2])
    expect((await create({ tool_choice: "required" })).choices[0].finish_reason).toBe("tool_calls");
});

test("a fallback chairman acts too, at any step, and the content holds no notice", async () => {
  const { create, secondTurn } = await chatting(
    (call) => (call.model === CHAIRMAN ? fails(503) : visiting(["Oslo"])(call)),
    FALLBACK,
  );
  const { choices, council } = await create({ messages: await secondTurn() });
  expect(choices[0].message.content).toBe("Seen: sun in Oslo.");
  expect(council).toMatchObject({ status: "degraded", answer_model: "echo/bat" });
});

test("the chairman acts when only one member answered", async () => {
  const { create } = await chatting((call) => (MEMBERS.slice(1).includes(call.model) ? fails(400) : visiting()(call)));
  expect((await create()).choices[0].finish_reason).toBe("tool_calls");
});

test("with no chairman, a member's text stands under its notice, unless only a chairman would do", async () => {
  const { create, secondTurn, provider } = await chatting(visiting());
  const messages = await secondTurn();
  provider.script = ({ model }) => (model === CHAIRMAN ? fails(503) : undefined);
  expect((await create()).choices[0].message.content).toMatch(
    /^> The chairman dune\/camel failed.*An answer marked ERAH\.$/s,
  );
  for (const request of [{ tool_choice: "required" }, { messages }])
    await expect(create(request)).rejects.toMatchObject({
      status: 502,
      message: expect.stringContaining("Only a chairman can"),
    });

  provider.calls.length = 0;
  await expect(create({ model: "council/vote", tool_choice: "required" })).rejects.toMatchObject({ status: 502 });
  expect(provider.calls).toEqual([]);
  expect((await create({ model: "council/vote" })).council.flags).toContain("tools_unused");
});

test("a chairman that takes no tools answers without them", async () => {
  const { create } = await chatting(({ body }) => body.tools && fails(400, "This model does not support tools"));
  const { choices, council } = await create();
  expect([choices[0].message.content, council.flags]).toEqual([
    "The synthesis marked LEMAC.",
    expect.arrayContaining(["tools_unused"]),
  ]);
});

test("signed reasoning goes back to the chairman with its step", async () => {
  const reasoning_details = [{ type: "reasoning.encrypted", data: "c2lnbmVk".repeat(8), index: 0 }];
  const delta = {
    reasoning_details,
    tool_calls: [{ index: 0, id: "x", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
  };
  const body = `data: ${JSON.stringify({ choices: [{ delta, finish_reason: "tool_calls" }] })}\n\ndata: [DONE]\n\n`;
  const { create, secondTurn, provider } = await chatting((call) => call.body.tools && { body });
  const messages = await secondTurn();
  const { message } = (await create({ messages })).choices[0];
  await create({ messages: [...messages, message, ...answering(message)] });
  const steps = provider.calls.at(-1).body.messages.filter(({ role }) => role === "assistant");
  expect(steps).toMatchObject([{ reasoning_details }, { reasoning_details }]);
});

test("a secret in a tool's result reaches no model", async () => {
  const { create, secondTurn, provider } = await chatting(visiting());
  const token = `ghp_${"a1B2".repeat(9)}`;
  const messages = await secondTurn();
  const { council } = await create({
    messages: messages.with(-1, { ...messages.at(-1), content: `GITHUB_TOKEN=${token}` }),
  });
  expect(provider.calls.at(-1).prompt).not.toContain(token);
  expect(council.flags).toContain("secrets_withheld");
});

test("tools that cannot be used are refused, and nothing is spent", async () => {
  const { create, provider } = await chatting(undefined);
  const tool = (fields) => ({ type: "function", function: { ...WEATHER, ...fields } });
  const call = { id: "a", type: "function", function: { name: "weather", arguments: "{}" } };
  for (const [request, message] of [
    [{ tools: [tool({ name: "the weather" })] }, "cannot be named"],
    [{ tools: [tool({}), tool({})] }, "Two tools"],
    [{ tools: [{ type: "custom", custom: { name: "a" } }] }, "only type of tool"],
    [{ tools: [tool({ strict: true, parameters: { required: "city" } })] }, "schema of weather"],
    [{ tools: Array.from({ length: 129 }, (_, at) => tool({ name: `t${at}` })) }, "limit is 128"],
    [{ tools: [], tool_choice: "required" }, "no tools"],
    [{ tool_choice: { type: "function", function: { name: "clock" } } }, "not among the tools"],
    [{ messages: [QUESTION, { role: "assistant", tool_calls: [call] }] }, "has no result"],
    [{ response_format: { type: "json_schema" } }, "json_schema.schema"],
  ])
    await expect(create(request)).rejects.toThrow(new RegExp(`^4\\d\\d .*${message}`, "s"));
  expect(provider.calls).toEqual([]);
});

test("a long number in a call's arguments keeps its digits", async () => {
  const json = '{"city":"Oslo","id":1234567890123456789}';
  const { create } = await chatting(({ body }) => body.tools && { toolCalls: [["weather", json]] });
  expect((await create()).choices[0].message.tool_calls[0].function.arguments).toBe(json);
});

test("a call that the output cap cut off is not paid for again, and the cap is named", async () => {
  const { create, provider } = await chatting(
    ({ body }) => body.tools && { toolCalls: [["weather", '{"city":"O']], finish: "length" },
  );
  await expect(create({ tool_choice: "required" })).rejects.toThrow("max_tokens");
  expect(provider.of("repair")).toEqual([]);
});
