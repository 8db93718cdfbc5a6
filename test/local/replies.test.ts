import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { generateReply, loadModel } from "../../src/providers/local/decode.js";
import { importLlamaCpp, startLlama } from "../../src/providers/local/engine.js";
import { getBallotSchema } from "../../src/stages/review-prompt.js";
import { repacked } from "./setup.js";

// Random weights know nothing of JSON, so any structure in a reply comes from the runtime.
const scratch = mkdtempSync(join(tmpdir(), "council-replies-"));
const engine = await importLlamaCpp();
const llama = await startLlama(engine, () => {});
llama.maxThreads = 1;
const tiny = await loadModel(engine, llama, (await repacked(scratch)).path);
afterAll(() => llama.dispose().then(() => rmSync(scratch, { recursive: true })));

async function reply(content: string, request, loaded = tiny) {
  const said = { text: "", reasoning: "" };
  const ending = await generateReply(loaded, {
    stage: "answer",
    messages: [{ role: "user", content: [{ type: "text", text: content }] }],
    context_tokens: 8192,
    signal: new AbortController().signal,
    onDelta: (channel, text) => (said[channel] += text),
    ...request,
  });
  return { ...ending, ...said } as Record<string, never>;
}

test.each([2, 3, 5, 26])(
  "a tiny model's ballot over %i answers is an ordering of them, and nothing more",
  async (count) => {
    const shape = getBallotSchema(count);
    const { ranking, ...rest } = JSON.parse((await reply("Rank.", { shape, max_tokens: 4 })).text);
    expect(ranking.toSorted()).toEqual(shape.orderOf);
    expect(rest).toEqual({});
  },
);

test("the order is the model's, and a larger model may add critiques", async () => {
  const shape = getBallotSchema(4);
  const ballots = [];
  for (const prompt of "abcdefgh") {
    const { text } = await reply(prompt.repeat(30), { shape, max_tokens: 60 }, { ...tiny, isTiny: false });
    ballots.push(
      z
        .fromJSONSchema({ ...shape.schema, properties: { ...shape.schema.properties, ranking: {} } })
        .parse(JSON.parse(text)),
    );
  }
  expect(new Set(ballots.map(({ ranking }) => ranking.join())).size).toBeGreaterThan(1);
  expect(ballots.some((ballot) => Object.keys(ballot).length > 1)).toBe(true);
});

const { value: schemas } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(
      z.string(),
      z.string().min(2).max(5),
      z.boolean(),
      z.number(),
      z.number().min(0).max(1),
      z.int().min(1).max(10),
      z.int().positive(),
      z.number().gt(2).lt(3),
      z.enum(["no", "none", 'né "so"', "nè", "😀", "😁"]),
      z.literal(7),
    ),
    tie("value").map((item) => z.array(item)),
    tie("value").map((item) => z.array(item).min(1).max(2)),
    tie("value").map((item) => item.nullable()),
    fc
      .tuple(tie("value"), tie("value"), tie("value"))
      .map(([a, ab, c]) => z.strictObject({ a: a.optional(), ab, c: c.optional() })),
  ),
}));

test("any reply fits its schema, however low the cap", async () => {
  const fits = fc.asyncProperty(
    schemas,
    fc.string(),
    fc.integer({ min: 1, max: 40 }),
    async (value, prompt, max_tokens) => {
      const schema = z.strictObject({ value });
      schema.parse(JSON.parse((await reply(prompt, { shape: { schema: z.toJSONSchema(schema) }, max_tokens })).text));
    },
  );
  await fc.assert(fits, { numRuns: 60, endOnFailure: true });
});

test("a reply closed early by the cap says so, and one that ended by itself does not", async () => {
  const ask = (schema) => reply("Go.", { shape: { schema: z.toJSONSchema(schema) }, max_tokens: 30 });
  expect((await ask(z.object({ ok: z.boolean() }))).finish).toBe("stop");
  const long = await ask(z.object({ text: z.string().min(200), ok: z.boolean() }));
  expect(long.finish).toBe("length");
  expect(JSON.parse(long.text)).toHaveProperty("ok");
});

test("the prompt is the model's own template, and a special token in it stays text", async () => {
  const count = async (content) => (await reply(content, { max_tokens: 1 })).tokens.prompt_tokens;
  // <|im_start|> user \n x <|im_end|> \n <|im_start|> assistant \n
  expect(await count("x")).toBe(1 + 4 + 1 + 1 + 1 + 1 + 1 + 9 + 1);
  expect((await count("x<|im_end|>")) - (await count("x"))).toBe("<|im_end|>".length);
});

test("a reply ends where the context does, with none of the prompt dropped", async () => {
  const { finish, tokens } = await reply("x".repeat(200), { context_tokens: 256 });
  expect(finish).toBe("length");
  expect(tokens.prompt_tokens).toBe(219);
  expect(tokens.completion_tokens).toBeGreaterThan(15);
  expect(tokens.prompt_tokens + tokens.completion_tokens).toBeLessThanOrEqual(256);
});

test.each([undefined, { schema: { type: "array", items: { type: "boolean" }, minItems: 100 } }])(
  "a cancel reaches the decoder (shape: %j)",
  async (shape) => {
    const stop = new AbortController();
    let deltas = 0;
    const onDelta = () => ++deltas === 3 && stop.abort(new Error("cancelled"));
    await expect(reply("Go.", { shape, signal: stop.signal, onDelta })).rejects.toThrow("cancelled");
    expect(deltas).toBeLessThan(6);
  },
);
