import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getLlama } from "node-llama-cpp";
import { afterAll, expect, test } from "vitest";
import { repacked } from "./setup.js";
import { SIZES, tinyModel, weightsOf } from "./tiny.js";

const scratch = mkdtempSync(join(tmpdir(), "council-repack-"));
const llama = await getLlama({ build: "never", gpu: false, maxThreads: 1 });
afterAll(() => llama.dispose().then(() => rmSync(scratch, { recursive: true })));
const pack = (files) => repacked(mkdtempSync(join(scratch, "model-")), files);

/** The Llama architecture by the publisher's conventions, in plain arithmetic: each next token's probability. */
function forwardPass(weights, tokens: number[]) {
  const { width, heads, groups, layers } = SIZES;
  const size = width / heads;
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  const row = ({ shape, values }, n) => values.slice(n * shape[1], (n + 1) * shape[1]);
  const of = (name) => weights[`${name}.weight`];
  const times = (name, x) => Array.from({ length: of(name).shape[0] }, (_, n) => dot(row(of(name), n), x));
  const norm = (name, x) => x.map((value, at) => (value * of(name).values[at]) / Math.sqrt(dot(x, x) / width + 1e-5));
  const plus = (a, b) => a.map((value, at) => value + b[at]);
  const softmax = (x) => x.map((value) => 1 / x.reduce((sum, other) => sum + Math.exp(other - value), 0));
  const head = (x, n) => x.slice(n * size, (n + 1) * size);
  const rotated = (x, place) =>
    x.map((value, at) => {
      const angle = place / 1000 ** ((2 * (at % (size / 2))) / size);
      return value * Math.cos(angle) + (at % size < size / 2 ? -x[at + size / 2] : x[at - size / 2]) * Math.sin(angle);
    });

  let states = tokens.map((token) => row(of("model.embed_tokens"), token));
  for (let n = 0; n < layers; n++) {
    const layer = `model.layers.${n}`;
    const project = (name) =>
      states.map((x) => times(`${layer}.self_attn.${name}_proj`, norm(`${layer}.input_layernorm`, x)));
    const [queries, keys, values] = [project("q").map(rotated), project("k").map(rotated), project("v")];
    states = states.map((x, place) => {
      const attended = Array.from({ length: heads }, (_, h) => {
        const group = Math.floor((h * groups) / heads);
        const shares = softmax(
          keys.slice(0, place + 1).map((key) => dot(head(queries[place], h), head(key, group)) / Math.sqrt(size)),
        );
        return shares.map((share, at) => head(values[at], group).map((value) => value * share)).reduce(plus);
      });
      const mixed = plus(x, times(`${layer}.self_attn.o_proj`, attended.flat()));
      const input = norm(`${layer}.post_attention_layernorm`, mixed);
      const up = times(`${layer}.mlp.up_proj`, input);
      const gated = times(`${layer}.mlp.gate_proj`, input).map((gate, at) => (gate / (1 + Math.exp(-gate))) * up[at]);
      return plus(mixed, times(`${layer}.mlp.down_proj`, gated));
    });
  }
  return softmax(times(of("lm_head") ? "lm_head" : "model.embed_tokens", norm("model.norm", states.at(-1))));
}

const { "lm_head.weight": _head, ...tied } = weightsOf();

test.each([
  ["BF16", {}],
  ["F16, in shards", { dtype: "F16", sharded: true }],
  ["F32, with tied embeddings", { dtype: "F32", weights: tied, config: { tie_word_embeddings: true } }],
])("repacked from %s, llama.cpp computes what the publisher's weights mean", async (_, options) => {
  const model = await llama.loadModel({ modelPath: (await pack(tinyModel(options))).path });
  const tokens = model.tokenize("the café, 42");
  expect(model.detokenize(tokens)).toBe("the café, 42");
  expect(tokens).toHaveLength(11);

  const sequence = (await model.createContext({ contextSize: 256 })).getSequence();
  const { value } = await sequence
    .evaluateWithMetadata(tokens, { probabilities: true }, { temperature: 1, topK: 0, topP: 1, yieldEogToken: true })
    .next();
  const expected = forwardPass(options.weights ?? weightsOf(), tokens);
  const distance = expected.reduce(
    (sum, share, token) => sum + Math.abs(share - (value.probabilities.get(token) ?? 0)),
    0,
  );
  expect(distance).toBeLessThan(0.03);
});

const { "model.norm.weight": _norm, ...withoutNorm } = weightsOf();
const cut = tinyModel();
cut["model.safetensors"] = cut["model.safetensors"].subarray(0, 50_000);

test.each([
  [/rope_scaling in config\.json/, tinyModel({ config: { rope_scaling: { rope_type: "llama3" } } })],
  [/attention_bias in config\.json/, tinyModel({ config: { attention_bias: true } })],
  [/pre_tokenizer.* in tokenizer\.json/, tinyModel({ tokenizer: { pre_tokenizer: { type: "Metaspace" } } })],
  [/post_processor.* in tokenizer\.json/, tinyModel({ tokenizer: { post_processor: { type: "TemplateProcessing" } } })],
  [/no chat template/, tinyModel({ chat: { chat_template: undefined } })],
  [/more tokens than/, tinyModel({ config: { vocab_size: 100 } })],
  [/gate_proj\.weight .* shape/, tinyModel({ config: { intermediate_size: 32 } })],
  [/model\.norm\.weight is missing/, tinyModel({ weights: withoutNorm })],
  [/layers\.1\..* has no place/, tinyModel({ config: { num_hidden_layers: 1 } })],
  [/is not BF16, F16 or F32/, tinyModel({ dtype: "I16" })],
  [/cut short/, cut],
  [/not a safetensors file/, { ...cut, "model.safetensors": Buffer.from("version https://git-lfs") }],
])("what has not been checked is refused: %s", async (message, files) => {
  await expect(pack(files)).rejects.toThrow(message);
});
