import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { batch, evaluate } from "../../src/index.js";
import { startTestServer } from "../serve/support.js";
import { fails, lookingUp } from "../support/provider.js";
import { API_KEY, CHAIRMAN, MEMBERS, world } from "../support/world.js";
import { asksForSchema, BROKEN, DOME, inSchema, TENT, TUNNEL } from "./support.js";

const FALLBACK = { council: { chairman_fallback: ["echo/bat"], chairman_fallback_mode: "on" } };
const ask = async (script, options = {}, settings = {}) => {
  const made = await world({ script: inSchema(script), settings });
  return { ...made, result: await made.council().ask("Which tent?", { schema: TENT, ...options }) };
};

test("--schema prints the JSON alone, and the members and the chairman are all held to it", async () => {
  const { cli, json, write, provider } = await world({
    script: inSchema(({ stage }) =>
      stage === "synthesis" ? 'Here:\n```json\n{"tent": "tunnel",\r\n"people": 3}\n```' : undefined,
    ),
  });
  write("tent.json", `\ufeff${JSON.stringify(TENT)}`);
  const { code, stdout } = await cli(["ask", "Which tent?", "--schema", "tent.json"]);
  expect([code, JSON.parse(stdout)]).toEqual([0, TUNNEL]);
  expect(provider.calls).toHaveLength(7);
  for (const { body } of [...provider.of("answer"), ...provider.of("synthesis")])
    expect(body.response_format.json_schema).toMatchObject({ strict: true, schema: TENT });
  expect(provider.of("synthesis")[0].prompt).not.toMatch(/Markdown|Cite the answers/);
  expect(await json(["show", "last"])).toMatchObject({ status: "complete", object: TUNNEL });
  expect((await json(["ask", "Which tent?", "--schema", JSON.stringify(TENT)])).object).toEqual(TUNNEL);
  expect((await json(["ask", "Which tent?"])).object).toBeNull();
});

test.each(["  ", "\u00a0", "\u3000"])("a code block that is indented with %j is read", async (indent) => {
  const reply = `See {below}.\n${indent}\`\`\`json\n${JSON.stringify(TUNNEL)}\n\`\`\``;
  const { result, provider } = await ask(({ stage }) => (stage === "synthesis" ? reply : undefined));
  expect([result.object, provider.of("repair")]).toEqual([TUNNEL, []]);
});

test("a reply that does not fit gets one repair, which is told what is wrong", async () => {
  const { result, provider } = await ask(({ stage, model }) =>
    stage === "synthesis" || (stage === "answer" && model === MEMBERS[0]) ? BROKEN : undefined,
  );
  expect(result).toMatchObject({ status: "complete", object: TUNNEL, answer_source: "synthesis" });
  expect(provider.modelsOf("repair")).toEqual([MEMBERS[0], CHAIRMAN]);
  expect(provider.of("repair")[0].prompt).toMatch(/At \/tent: .*"dome","tunnel"/);
  expect(result.members[0]).toMatchObject({ status: "ok", answer: JSON.stringify(DOME) });
  for (const { prompt } of provider.of("review")) expect(prompt).not.toContain("igloo");
});

test("a chairman who cannot fit it gives way to the fallback, and then to a member, both of which fit", async () => {
  const broken = (models) => (call) => (models.includes(call.model) ? BROKEN : undefined);
  const { result } = await ask(broken([CHAIRMAN]), {}, FALLBACK);
  expect(result).toMatchObject({ status: "degraded", object: TUNNEL, answer_model: "echo/bat" });
  const last = await ask(broken([CHAIRMAN, "echo/bat"]), {}, FALLBACK);
  expect(last.result).toMatchObject({ status: "degraded", object: DOME, answer_source: "top_ranked_member" });
  expect(last.result.notices.join()).toContain("did not fit the schema, even after a repair");
});

test("when nothing fits the run fails, and keeps what was written", async () => {
  const { result, provider } = await ask((call) => (asksForSchema(call) ? BROKEN : undefined));
  expect(result).toMatchObject({ status: "failed", answer: null, object: null });
  expect(result.members[0]).toMatchObject({ status: "api_error", answer: BROKEN });
  expect(provider.calls).toHaveLength(6);
});

test("a member that does not fit counts as lost for on_partial", async () => {
  const { result } = await ask(({ model }) => (model === MEMBERS[0] ? BROKEN : undefined), { on_partial: "error" });
  expect(result).toMatchObject({ status: "failed", object: null });
});

test("a reply that was cut off is not repaired, and no part of it is taken for the whole", async () => {
  const text = `{"inner": ${JSON.stringify(TUNNEL)}`;
  const { result, provider } = await ask(({ stage }) =>
    stage === "synthesis" ? { text, finish: "length" } : undefined,
  );
  expect(result).toMatchObject({ object: DOME, status: "degraded" });
  expect(provider.of("repair")).toEqual([]);
});

test.each(["vote", "debate", "sequential"])("a %s ends in the schema, with no format of ours", async (topology) => {
  const { result, provider } = await ask(undefined, { topology });
  expect(result).toMatchObject({ status: "complete", object: topology === "vote" ? DOME : TUNNEL });
  for (const { prompt } of provider.calls) expect(prompt).not.toMatch(/"Answer: |changed_because/);
});

test("a vote counts equal objects, whatever the order of their keys", async () => {
  const { result, provider } = await ask(
    ({ model }) => (model === MEMBERS[0] ? '{"people":2,"tent":"dome"}' : undefined),
    { topology: "vote" },
  );
  expect([result.answer_source, provider.calls.length]).toEqual(["vote", 2]);
});

test("a deadlock gives a member's object, and says that a person is needed", async () => {
  const script = (call) =>
    asksForSchema(call) ? JSON.stringify({ ...DOME, people: 1 + MEMBERS.indexOf(call.model) }) : undefined;
  const { result } = await ask(script, { topology: "vote", review: false });
  expect(result).toMatchObject({ needs_human: true, object: { tent: "dome" }, answer_source: "unranked_member" });
});

test("a custom topology cannot return what does not fit", async () => {
  const { council } = await world();
  const topologies = { own: async () => ({ answer: BROKEN, object: DOME }) };
  const result = await council({ topologies }).ask("Which tent?", { topology: "own", schema: TENT });
  expect(result).toMatchObject({ status: "failed", answer: null, object: null });
});

test("members that look things up answer in the schema, and are not told to cite", async () => {
  const { result, provider } = await ask(lookingUp([["list_files", {}]]), { repo: "." });
  expect(result.object).toEqual(TUNNEL);
  expect(result.members[0].lookups).toHaveLength(1);
  for (const { prompt } of provider.calls) expect(prompt).not.toMatch(/cite it as|Keep the citations/);
});

test("a Standard Schema's own rules are enforced and repaired, and its output is returned", async () => {
  const schema = z.object({
    tent: z.string().transform((tent) => tent.toUpperCase()),
    people: z.number().refine(async (people) => people % 2 === 0, "must be even"),
  });
  const { result, provider, council } = await ask(
    ({ stage }) => (stage === "repair" ? '{"tent":"yurt","people":4}' : undefined),
    { schema },
  );
  expect(result.object).toEqual({ tent: "YURT", people: 4 });
  expect(provider.of("repair")[0].prompt).toContain("At /people: must be even");
  expect((await council().get(result.run_id)).object).toEqual({ tent: "yurt", people: 4 });
  // The members' verdicts were stored, so a redo without the schema object pays only for its chairman.
  provider.calls.length = 0;
  const redone = await council().resume(result.run_id, { chairman: "echo/bat" });
  expect(provider.calls.map(({ model }) => model)).toEqual(["echo/bat"]);
  expect(redone.notices.join()).toContain("against its JSON Schema alone");
});

test("a schema outside the strict subset is sent as it is, and a refusal of it costs the ballots nothing", async () => {
  const schema = { ...TENT, required: ["tent"] };
  const refuses = ({ body }) =>
    body.response_format?.json_schema.strict === false ? fails(400, "Invalid schema for response_format") : undefined;
  const { result, provider } = await ask(refuses, { schema });
  expect(result.status).toBe("complete");
  expect(provider.calls[0].body.response_format.json_schema.schema).toEqual(schema);
  for (const { body } of provider.of("review")) expect(body.response_format).toBeDefined();
});

test("a key that a model writes with escapes is withheld before the object is validated", async () => {
  const schema = { type: "object", properties: { a: { type: "string", pattern: "^a-test" } }, required: ["a"] };
  const escaped = `{"a": "\\u0061${API_KEY.slice(1)}"}`;
  const { result } = await ask(
    (call) => (asksForSchema(call) ? escaped : undefined),
    { schema },
    { gateways: { providers: { lab: { api_key: API_KEY } } } },
  );
  expect(result).toMatchObject({ status: "failed", object: null });
});

test("a pattern that never ends fails its reply, and not the process", async () => {
  const schema = { type: "string", pattern: "^(a+)+$" };
  const { result } = await ask(({ stage }) => (stage === "answer" ? `"${"a".repeat(60)}!"` : '"aa"'), {
    schema,
    models: [MEMBERS[0]],
  });
  expect(result.object).toBe("aa");
});

const nested = (depth) => (depth === 0 ? { type: "string" } : { type: "array", items: nested(depth - 1) });
test.each([
  [{ type: "text" }, /At \/type: expected one of object/],
  [{ properties: { a: { type: "string", required: true } } }, /At \/properties\/a\/required: expected a list/],
  [{ properties: { a: "string" } }, /At \/properties\/a: expected a schema/],
  [{ type: "string", pattern: "(" }, /At \/pattern/],
  [{ $ref: "http://127.0.0.1:9/schema.json" }, /Nothing is fetched/],
  [{ properties: { a: { $ref: "#/$defs/b" } } }, /"#\/\$defs\/b" leads to no part/],
  [{ anyOf: [{ $ref: "#" }] }, /in a circle/],
  [{ $dynamicRef: "#a" }, /not supported/],
  [DOME, /do not give a sample/],
  [{ name: "tent", schema: TENT }, /under its "schema" key/],
  [nested(70), /more than 64 levels/],
  [{ enum: ["x".repeat(70_000)] }, /limit of 64 kB/],
  [{ const: `ghp_${"a1B2".repeat(9)}` }, /looks like a secret/],
  [z.date(), /no form in JSON Schema/],
  ["tent.json", /expected a JSON Schema/],
])("a bad schema is refused before any call: %#", async (schema, message) => {
  const { council, provider } = await world();
  await expect(council().ask("Which tent?", { schema }).result).rejects.toThrow(message);
  expect(provider.calls).toEqual([]);
});

test("a recursive schema is accepted, and followed", async () => {
  const schema = {
    type: "object",
    properties: { next: { anyOf: [{ $ref: "#" }, { type: "null" }] } },
    required: ["next"],
  };
  const { result, provider } = await ask(
    ({ stage }) => (stage === "answer" ? '{"next":{"next":{}}}' : '{"next":{"next":null}}'),
    { schema, models: [MEMBERS[0]] },
  );
  expect([result.object, provider.calls.length]).toEqual([{ next: { next: null } }, 2]);
});

test("what cannot go with a schema is refused", async () => {
  const { cli, council, write, provider } = await world();
  const refusal = async (...args) => (await cli(["ask", "Which?", ...args])).stderr;
  expect(await refusal("--schema", write("a.json", "type: object"))).toMatch(/a\.json is not JSON/);
  expect(await refusal("--schema", '{"type":"object"}', "--verdict", "binary")).toMatch(/binary verdict/);
  const rows = write("rows.jsonl", '{"question":"Which?","gold":"a"}\n');
  await expect(evaluate(council(), rows, { schema: TENT })).rejects.toThrow("Leave out the schema");
  expect(provider.calls).toEqual([]);
});

test("HTTP and batches take a schema, and a batch's results belong to it", async () => {
  const { call, council, write, cwd, cli } = await startTestServer({ script: inSchema() });
  expect((await call("/v1/council/run", { prompt: "Which tent?", schema: TENT })).body.object).toEqual(TUNNEL);
  expect((await call("/v1/council/run", { prompt: "Which tent?", schema: { type: 3 } })).status).toBe(400);
  const [rows, out] = [write("rows.jsonl", '{"question":"Which tent?"}\n'), `${cwd}/out.jsonl`];
  expect((await cli(["batch", rows, "--out", out, "--schema", write("tent.json", JSON.stringify(TENT))])).code).toBe(0);
  expect(JSON.parse(readFileSync(out, "utf8")).object).toEqual(TUNNEL);
  await expect(batch(council(), rows, { out, schema: { type: "object" } })).rejects.toThrow(/out\.jsonl/);
});

test.each([
  [{ type: "object" }, '{"approve":true}', '{"reject":true}'],
  [{ enum: ["3.1", "3.10"] }, '"3.1"', '"3.10"'],
  [{ type: "string" }, '"mW"', '"MW"'],
  [{ type: "array" }, `["${"x".repeat(500)}", 1]`, `["${"x".repeat(500)}", 2]`],
])("a vote tells values apart that prose would not: %#", async (schema, minority, majority) => {
  const { result } = await ask(({ model }) => (model === MEMBERS[0] ? minority : majority), {
    schema,
    topology: "vote",
  });
  expect(result).toMatchObject({ answer: majority, status: "complete" });
});

const example = { type: "string", example: { id: "1" } };
test.each([
  [{ type: "string", pattern: String.raw`^[\w-.]+\-\d\_$` }, '"a.b-1_"', '"a b-1_"'],
  [{ type: "array", items: { enum: ["a"], nullable: true } }, "[null]", "[1]"],
  [{ type: "number", minimum: 0, exclusiveMinimum: true }, "1", "0"],
  [{ properties: { a: example, b: example } }, '{"a":"x"}', '{"a":1}'],
  [
    { $ref: "#/components/schemas/a", components: { schemas: { a: { type: "integer", nullable: true } } } },
    "null",
    "1.5",
  ],
  [z.object({ a: z.string().regex(/^[a-z]+$/i) }), '{"a":"Abc"}', '{"a":"1"}'],
])("a schema as other tools write it accepts and refuses what they would: %#", async (schema, good, bad) => {
  const { result, provider } = await ask(({ stage }) => (stage === "answer" ? bad : good), {
    schema,
    models: [MEMBERS[0]],
  });
  expect([result.answer, provider.calls.length]).toEqual([good, 2]);
});

test.each([
  ["Here it is:\n[1,2,3]", "[1,2,3]"],
  ['Per source [1], here it is:\n{"a":1}', '{"a":1}'],
  ['{"a":"x:\\"","a":1}', '{"a":1}'],
  ['{"id": 1234567890123456789, "at": ["1:2"]}', '{"id": 1234567890123456789, "at": ["1:2"]}'],
  ["I cannot say [1]", null],
  ['{"a":1}\n{"a":2}', null],
])("the JSON in %j", async (text, answer) => {
  expect((await ask(() => text, { schema: {}, models: [MEMBERS[0]] })).result.answer).toBe(answer);
});
