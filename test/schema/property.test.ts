/** The oracle is another validator than the product's. */
import Ajv from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createCouncil } from "../../src/index.js";
import { fails } from "../support/provider.js";
import { world } from "../support/world.js";
import { asksForSchema } from "./support.js";

const key = fc.constantFrom("a", "b", "text", "ranking", "a/b", "é");
/** A schema, with a value that fits it. */
const { example } = fc.letrec((tie) => ({
  example: fc.oneof({ maxDepth: 3 }, tie("scalar"), tie("list"), tie("object"), tie("object"), tie("either")),
  scalar: fc.oneof(
    fc
      .integer({ min: -9, max: 9 })
      .map((value) => ({ schema: { type: "integer", minimum: value, maximum: value + 2 }, value })),
    fc
      .stringMatching(/^[a-z]{1,6}$/)
      .map((value) => ({ schema: { type: "string", pattern: "^[a-z]+$", maxLength: 6 }, value })),
    fc.constantFrom("yes", 0, false).map((value) => ({ schema: { enum: [value, "other"] }, value })),
  ),
  list: tie("example").map(({ schema, value }) => ({
    schema: { type: "array", items: schema, minItems: 1, uniqueItems: true },
    value: [value],
  })),
  object: fc
    .tuple(fc.dictionary(key, tie("example"), { minKeys: 1, maxKeys: 3 }), fc.boolean())
    .map(([fields, isOpen]) => {
      const pick = (part) => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field[part]]));
      return {
        schema: {
          type: "object",
          properties: pick("schema"),
          required: Object.keys(fields),
          additionalProperties: isOpen,
        },
        value: pick("value"),
      };
    }),
  either: fc
    .tuple(tie("example"), tie("example"))
    .map(([one, other]) => ({ schema: { anyOf: [other.schema, one.schema] }, value: one.value })),
}));

const REPLIES = {
  fits: (json) => json,
  fenced: (json) => `Sure.\n\`\`\`json\n${json}\n\`\`\`\nDone.`,
  other: (_json, other) => other,
  nearly: (json) => json.replace(/-?\d+|"[a-z]+"(?!:)|false/, "99.5"),
  extra: (json) => json.replace("{", '{"extra":1,'),
  huge: (json) => json.replace(/-?\d+/, "1e999"),
  twice: (json, other) => `${json}\n${other}`,
  cut: (json) => ({ text: json.slice(0, -1), finish: "length" }),
  prose: () => "Answer: a dome.",
  empty: () => "",
  error: () => fails(400),
  outOfCredit: () => fails(402),
};

test("no object breaks its schema, whatever the schema, the topology and the faults", {
  timeout: 120_000,
}, async () => {
  const settings = { council: { chairman_fallback: ["echo/bat"], chairman_fallback_mode: "on" } };
  const { provider, cwd, env } = await world({ settings });
  const sources = new Set();
  const scenario = fc.record({
    example,
    other: fc.json({ maxDepth: 2 }),
    replies: fc.array(fc.constantFrom("fits", "fits", "fits", ...Object.keys(REPLIES)), {
      minLength: 7,
      maxLength: 12,
    }),
    topology: fc.constantFrom("fanout", "vote", "debate", "sequential"),
    on_partial: fc.constantFrom("synthesise", "synthesise", "return_raw"),
    check: fc.constantFrom(undefined, undefined, (text) => ({ pass: text.length % 2 === 0 })),
  });
  const property = fc.asyncProperty(scenario, async ({ example: { schema, value }, other, replies, ...options }) => {
    let turn = 0;
    provider.script = (call) =>
      asksForSchema(call) ? REPLIES[replies[turn++ % replies.length]](JSON.stringify(value), other) : undefined;
    const council = createCouncil({ cwd, env });
    const result = await council.ask("Which?", { schema, seed: 1, ...options });
    await council.close();
    sources.add(result.answer_source);
    if (result.status === "failed") return void expect([result.answer, result.object]).toEqual([null, null]);
    const stored = JSON.parse(JSON.stringify(result.object));
    expect(new Ajv().validate(schema, stored)).toBe(true);
    expect(JSON.stringify(JSON.parse(result.answer))).toBe(JSON.stringify(stored));
  });
  await fc.assert(property, { seed: 18, numRuns: Number(process.env.SCHEMA_RUNS ?? 300) });
  for (const source of ["synthesis", "top_ranked_member", "unranked_member", "sole_member", "vote", "draft", null])
    expect(sources).toContain(source);
});
