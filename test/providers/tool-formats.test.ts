import { createOpenAI } from "@ai-sdk/openai";
import { LLMock } from "@copilotkit/aimock";
import { describe, expect, onTestFinished, test } from "vitest";
import { joinTurns, toPlainTurns } from "../../src/providers/turns.js";
import { askWithTool, calling, chatCall, claudeCall, NOTE_SCHEMA, noteTool, reasonedCalls } from "./tool-wire.js";
import { candidate, chunk, claude, councilOf, KEY, ndjson, reply, serve, sse, TYPES } from "./wire.js";

const note = (name) => expect.stringContaining(`Note ${name} says green.`);

test.each(TYPES)("%s: a member calls its tool twice over, against aimock", async (type) => {
  const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 3 });
  await mock.start();
  onTestFinished(() => mock.stop());
  mock.on({ predicate: () => true }, ({ messages }) => {
    const name = ["a", "b"][messages.filter(({ role }) => role === "tool").length];
    return name ? { toolCalls: [{ name: "read_note", arguments: JSON.stringify({ name }) }] } : { content: "Green." };
  });
  const base_url = mock.url + ({ openrouter: "/api/v1", google: "/v1beta", ollama: "" }[type] ?? "/v1");
  const { inputs, tool_functions } = noteTool();
  const settings = { gateways: { default: "gw", providers: { gw: { type, base_url, api_key: KEY } } } };
  const result = await councilOf({ settings, tool_functions }).ask("Which tent?", { models: ["gw/owl"] });
  expect([result.answer, inputs]).toEqual(["Green.", [{ name: "a" }, { name: "b" }]]);
  const [, second, third] = mock.getRequests().map(({ body }) => body);
  expect(second.tools).toMatchObject([{ function: { name: "read_note", parameters: NOTE_SCHEMA } }]);
  expect(second.messages.slice(-2)).toMatchObject([
    { role: "assistant", tool_calls: [{ function: { name: "read_note", arguments: '{"name":"a"}' } }] },
    { role: "tool", content: note("a") },
  ]);
  expect(third.messages.at(-1).content).toEqual(note("b"));
});

describe("the turn that is sent back", () => {
  const secondBody = async (type, options?) => {
    const { bodies, result } = await askWithTool(type, [reasonedCalls(type), reply(type)], options);
    expect([result.answer, bodies.length]).toEqual(["Fine.", 2]);
    return bodies[1];
  };

  const reasoning_details = [
    { type: "reasoning.text", index: 0, text: "Hm.", signature: "SIG1", format: "anthropic-claude-v1" },
    { type: "reasoning.encrypted", index: 0, data: "HIDDEN" },
    { type: "reasoning.encrypted", index: 0, data: "MORE" },
  ];
  test.each([
    ["openrouter", { reasoning_details }],
    ["openai_compatible", { reasoning_content: "Hm." }],
    ["openai", { reasoning_content: "Hm." }],
  ])("%s gets its reasoning whole, in the field that it came in", async (type, reasoning) => {
    expect((await secondBody(type)).messages.slice(2)).toEqual([
      { role: "assistant", content: "Looking.", tool_calls: [chatCall("a"), chatCall("b")], ...reasoning },
      { role: "tool", tool_call_id: "call_a", content: note("a") },
      { role: "tool", tool_call_id: "call_b", content: note("b") },
    ]);
  });

  test("Gemini's chat format gets its signature on the call that had it", async () => {
    const calls = [chatCall("a", { extra_content: { google: { thought_signature: "SIG1" } } }), chatCall("b")];
    const { bodies } = await askWithTool("openai_compatible", [calling(calls, "stop"), reply("openai")]);
    expect(bodies[1].messages[2]).toEqual({ role: "assistant", content: null, tool_calls: calls });
  });

  test("Anthropic gets its signed and redacted blocks in order, and no blank text", async () => {
    const use = (name) => ({ type: "tool_use", id: `toolu_${name}`, name: "read_note", input: { name } });
    const result = (name) => ({ type: "tool_result", tool_use_id: `toolu_${name}`, content: note(name) });
    const { messages, tools } = await secondBody("anthropic");
    expect(tools).toEqual([{ name: "read_note", description: "Reads a note.", input_schema: NOTE_SCHEMA }]);
    expect(messages[1].content).toEqual([
      { type: "thinking", thinking: "Hm.", signature: "SIG1" },
      { type: "redacted_thinking", data: "HIDDEN" },
      { type: "text", text: "Looking." },
      use("a"),
      { type: "thinking", thinking: "", signature: "SIG2" },
      use("b"),
    ]);
    expect(messages[2]).toEqual({
      role: "user",
      content: [result("a"), { ...result("b"), cache_control: { type: "ephemeral" } }],
    });
  });

  test("Gemini gets its signature on the first call, and the results in one turn", async () => {
    const { contents } = await secondBody("google", { id: "gemini-3.1-pro-preview" });
    const ids = contents[2].parts.map(({ functionResponse }) => functionResponse.id);
    expect(contents[1].parts).toEqual([
      { text: "Hm.", thought: true },
      { text: "Looking." },
      { functionCall: { id: ids[0], name: "read_note", args: { name: "a" } }, thoughtSignature: "SIG1" },
      { functionCall: { id: ids[1], name: "read_note", args: { name: "b" } } },
    ]);
    expect(contents[2].parts).toMatchObject(
      ["a", "b"].map((name) => ({ functionResponse: { name: "read_note", response: { content: note(name) } } })),
    );
  });

  test("Ollama gets its thinking, and each result with its tool's name", async () => {
    const tool_calls = ["a", "b"].map((name) => ({ function: { name: "read_note", arguments: { name } } }));
    expect((await secondBody("ollama")).messages.slice(2)).toMatchObject([
      { role: "assistant", content: "Looking.", thinking: "Hm.", tool_calls },
      { role: "tool", tool_name: "read_note", content: note("a") },
      { role: "tool", tool_name: "read_note", content: note("b") },
    ]);
  });

  test("is not joined to its neighbour, nor made part of the user's turn", () => {
    const call = { type: "tool_call", id: "1", name: "add", input: {} };
    const messages = [
      { role: "assistant", content: [call], provider_data: { signature: "SIG1" } },
      { role: "assistant", content: [{ ...call, id: "2" }] },
      { role: "user", content: [{ type: "text", text: "Go on." }] },
    ];
    expect(joinTurns(toPlainTurns(messages))).toEqual(messages);
  });
});

test("Ollama's context has room for the tools, and a schema is given the type that it lacks", async () => {
  const { origin, requests } = await serve(reply("ollama"));
  const settings = { gateways: { default: "gw", providers: { gw: { type: "ollama", base_url: origin } } } };
  const tool_functions = { big: { description: "x".repeat(20_000), parameters: {}, run() {} } };
  await councilOf({ settings, tool_functions }).ask("Which tent?", { models: ["gw/owl"] });
  expect(requests[0].body.options.num_ctx).toBe(16_384);
  expect(requests[0].body.tools[0].function.parameters).toEqual({ type: "object", properties: {} });
});

test.each(TYPES)("%s: a stream that breaks after a call is a failure, and the call is not run", async (type) => {
  const whole = reasonedCalls(type);
  const end = { anthropic: /data: {"type":"message_delta.*/s, google: /,"finishReason":"STOP"/, ollama: /{"done.*/s };
  const text = whole.text.replace(end[type] ?? /data: [^\n]*"finish_reason":"tool_calls".*/s, "");
  const { inputs, outcomes } = await askWithTool(type, [{ ...whole, text }]);
  expect([inputs, outcomes[0].failure.status]).toEqual([[], "api_error"]);
});

test.each([
  ["openai_compatible", calling([chatCall("a", { function: { name: "read_note", arguments: '{"na' } })], "length")],
  ["anthropic", sse(claude.start(), ...claudeCall(0, "toolu_a", '{"na'), ...claude.end("max_tokens"))],
])("%s: a call that the cap cut off is not run, and the model is told", async (type, cut) => {
  const { inputs, outcomes, bodies } = await askWithTool(type, [cut, reply(type)]);
  expect([inputs, outcomes[0].tool_calls]).toMatchObject([[], [{ input: {}, unreadable_input: '{"na' }]]);
  expect(JSON.stringify(bodies[1].messages.at(-1))).toContain("not a JSON object");
});

test.each(["openai_compatible", "anthropic", "google", "ollama"])("%s: arguments count toward 4 MB", async (type) => {
  const pieces = Array(65).fill("x".repeat(64 * 1024));
  const { headers, text } = {
    openai_compatible: () =>
      sse(...pieces.map((part) => chunk({ tool_calls: [{ function: { name: "read_note", arguments: part } }] }))),
    anthropic: () => sse(claude.start(), ...claudeCall(0, "toolu_a", ...pieces).slice(0, -1)),
    google: () => sse(...pieces.map((name) => candidate([{ functionCall: { name: "read_note", args: { name } } }]))),
    ollama: () =>
      ndjson(
        ...pieces.map((name) => ({ message: { tool_calls: [{ function: { name: "x", arguments: { name } } }] } })),
      ),
  }[type]();
  const { outcomes } = await askWithTool(type, ({ body }, response) =>
    body.tools ? void response.writeHead(200, headers).write(text) : reply(type),
  );
  expect(outcomes[0].failure.message).toContain("limit of 4 MB");
});

describe("an AI SDK object", () => {
  const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage: {} });
  const answer = [{ type: "text-delta", id: "t", delta: "Fine." }, finish("stop")];
  const search = { type: "tool-call", toolCallId: "s", toolName: "search", input: "{}", providerExecuted: true };
  const found = { type: "tool-result", toolCallId: "s", toolName: "search", result: { hits: 1 } };
  function scripted(specificationVersion, ...replies) {
    const calls = [];
    const doStream = async (options) => ({ stream: replies[calls.push(options) - 1] });
    return { calls, model: { specificationVersion, provider: "acme", modelId: "owl", doStream } };
  }
  async function ask(model) {
    const { inputs, tool_functions } = noteTool();
    const result = await councilOf({ settings: {}, tool_functions }).ask("Which tent?", { models: [model] });
    return [result.answer, inputs];
  }

  test.each(["v3", "v4"])("of %s gets its metadata back, and the calls that it ran are not ours", async (version) => {
    const own = { type: "tool-call", toolCallId: "c", toolName: "read_note" };
    const first = [
      { type: "reasoning-start", id: "r", providerMetadata: { acme: { item: "1" } } },
      { type: "reasoning-delta", id: "r", delta: "Hm." },
      { type: "reasoning-end", id: "r", providerMetadata: { acme: { sealed: "SIG1" } } },
      search,
      found,
      { ...own, input: '{"name":"a"}', providerMetadata: { acme: { item: "2" } } },
      finish("tool-calls"),
    ];
    const { calls, model } = scripted(version, first, answer);
    expect(await ask(model)).toEqual(["Fine.", [{ name: "a" }]]);
    expect(calls[1].tools).toMatchObject([{ type: "function", name: "read_note", inputSchema: NOTE_SCHEMA }]);
    expect(calls[1].prompt[2].content).toEqual([
      { type: "reasoning", text: "Hm.", providerOptions: { acme: { item: "1", sealed: "SIG1" } } },
      { ...search, input: {} },
      { type: "tool-result", toolCallId: "s", toolName: "search", output: { type: "json", value: { hits: 1 } } },
      { ...own, input: { name: "a" }, providerOptions: { acme: { item: "2" } } },
    ]);
    expect(calls[1].prompt[3].content).toMatchObject([{ toolCallId: "c", output: { type: "text", value: note("a") } }]);
  });

  test("that ran every call itself has answered", async () => {
    expect(await ask(scripted("v3", [search, found, ...answer]).model)).toEqual(["Fine.", []]);
  });

  test("whose socket stays open after its call is not waited for", async () => {
    const { origin } = await serve(({ body }, response) => {
      if (body.messages.at(-1).role === "tool") return reply("openai");
      const { headers, text } = calling([chatCall("a", { index: 0 })]);
      response.writeHead(200, headers).write(text);
    });
    const model = createOpenAI({ baseURL: origin, apiKey: KEY }).chat("owl");
    expect(await ask(model)).toEqual(["Fine.", [{ name: "a" }]]);
  });

  test.each([
    ["v3", "AAAA"],
    ["v4", { type: "data", data: "AAAA" }],
  ])("of %s gets an image in the form of its specification", async (version, data) => {
    const { calls, model } = scripted(version, answer);
    const messages = [{ role: "user", content: [{ type: "image", media_type: "image/png", data: "AAAA" }] }];
    const once = async (run) => {
      await run.call({ key: "once", stage: "answer", seat: run.plan.members[0], messages });
      return {};
    };
    await councilOf({ settings: {}, topologies: { once } }).ask("q", { models: [model], topology: "once" });
    expect(calls[0].prompt[0].content).toEqual([{ type: "file", mediaType: "image/png", data }]);
  });
});
