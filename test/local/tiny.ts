/** A real Llama model with random weights, small enough to build in a test, as its publisher would lay it out. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const SIZES = { width: 64, inner: 96, heads: 4, groups: 2, layers: 2 };
const SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"];
const MERGES = ['" ,', '" :', 'Ġ "', '[ "', '" ]', '{ "', '" }', "t h", "th e", "Ġ a"];

/** Byte-level BPE spells each byte as a printable character. */
let unprintable = 256;
const BYTES = Array.from({ length: 256 }, (_, byte) =>
  String.fromCharCode((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : unprintable++),
);
const TOKENS = [...SPECIAL, ...BYTES, ...MERGES.map((merge) => merge.replace(" ", ""))];

/** By name, `{ shape, values }`. Every value is exact in BF16, F16 and F32. */
export function weightsOf(seed = 1) {
  let state = seed;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return ((state % 129) - 64) / 256;
  };
  const { width, inner, heads, groups, layers } = SIZES;
  const weights: Record<string, { shape: number[]; values: number[] }> = {};
  const add = (name, ...shape) => {
    const value = shape.length === 1 ? () => 1 + Math.round(random() * 64) / 64 : random;
    weights[`${name}.weight`] = { shape, values: Array.from({ length: shape[0] * (shape[1] ?? 1) }, value) };
  };
  add("model.embed_tokens", TOKENS.length, width);
  for (let n = 0; n < layers; n++) {
    const layer = `model.layers.${n}`;
    for (const norm of ["input_layernorm", "post_attention_layernorm"]) add(`${layer}.${norm}`, width);
    for (const name of ["q", "o"]) add(`${layer}.self_attn.${name}_proj`, width, width);
    for (const name of ["k", "v"]) add(`${layer}.self_attn.${name}_proj`, (width / heads) * groups, width);
    for (const name of ["gate", "up"]) add(`${layer}.mlp.${name}_proj`, inner, width);
    add(`${layer}.mlp.down_proj`, width, inner);
  }
  add("model.norm", width);
  add("lm_head", TOKENS.length, width);
  // It never favours a special token, so it talks until it is stopped.
  weights["lm_head.weight"].values.fill(0, 0, SPECIAL.length * width);
  return weights;
}

function encoded(values: number[], dtype: string) {
  const floats = Float32Array.from(values);
  if (dtype === "F32") return Buffer.from(floats.buffer);
  const f16 = (bits) => (bits << 1 === 0 ? 0 : ((bits >>> 31) << 15) | (((bits & 0x7fffffff) >>> 13) - (112 << 10)));
  return Buffer.from(
    Uint16Array.from(new Uint32Array(floats.buffer), dtype === "F16" ? f16 : (bits) => bits >>> 16).buffer,
  );
}

function safetensors(tensors, dtype: string) {
  const header = { __metadata__: { format: "pt" } };
  let at = 0;
  const data = tensors.map(([name, { shape, values }]) => {
    const bytes = encoded(values, dtype);
    header[name] = { dtype, shape, data_offsets: [at, at + bytes.length] };
    at += bytes.length;
    return bytes;
  });
  const json = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, ...data]);
}

/** The repository's files, by name. */
export function tinyModel({
  weights = weightsOf(),
  dtype = "BF16",
  sharded = false,
  config = {},
  tokenizer = {},
  chat = {},
} = {}) {
  const json = (value) => Buffer.from(JSON.stringify(value));
  const tensors = Object.entries(weights);
  return {
    "config.json": json({
      model_type: "llama",
      hidden_size: SIZES.width,
      intermediate_size: SIZES.inner,
      num_attention_heads: SIZES.heads,
      num_key_value_heads: SIZES.groups,
      num_hidden_layers: SIZES.layers,
      max_position_embeddings: 4096,
      rms_norm_eps: 1e-5,
      rope_theta: 1000,
      vocab_size: TOKENS.length,
      ...config,
    }),
    "tokenizer.json": json({
      added_tokens: SPECIAL.map((content, id) => ({ id, content, special: true })),
      pre_tokenizer: {
        type: "Sequence",
        pretokenizers: [
          { type: "Digits", individual_digits: true },
          { type: "ByteLevel", add_prefix_space: false, use_regex: true },
        ],
      },
      model: { type: "BPE", vocab: Object.fromEntries(TOKENS.map((token, id) => [token, id])), merges: MERGES },
      ...tokenizer,
    }),
    "tokenizer_config.json": json({
      bos_token: "<|im_start|>",
      eos_token: "<|im_end|>",
      chat_template:
        "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}",
      ...chat,
    }),
    ...(sharded
      ? {
          "model-00001-of-00002.safetensors": safetensors(tensors.slice(0, 7), dtype),
          "model-00002-of-00002.safetensors": safetensors(tensors.slice(7), dtype),
        }
      : { "model.safetensors": safetensors(tensors, dtype) }),
  } as Record<string, Buffer>;
}

export function saved(folder: string, files: Record<string, Buffer>) {
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  return folder;
}
