/** The head of a GGUF file, version 3: its metadata, and where each tensor lies in what follows. */

type Value = string | boolean | string[] | { u32: number } | { f32: number } | { i32s: number[] };
export type Metadata = Record<string, Value>;

export const TENSOR_TYPES = {
  F32: { id: 0, width: 4 },
  F16: { id: 1, width: 2 },
  BF16: { id: 30, width: 2 },
} as const;

export interface TensorInfo {
  name: string;
  /** Outermost first, as safetensors has it. */
  shape: number[];
  type: keyof typeof TENSOR_TYPES;
}

const ALIGNMENT = 32;
const TYPE = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };

export const paddingAfter = (length: number): Buffer => Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);

export const bytesIn = ({ shape, type }: TensorInfo): number =>
  shape.reduce((product, length) => product * length, TENSOR_TYPES[type].width as number);

export function ggufHead(metadata: Metadata, tensors: readonly TensorInfo[]): Buffer {
  const entries = Object.entries(metadata);
  const parts = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(entries.length)];
  for (const [key, value] of entries) parts.push(text(key), Buffer.concat(typed(value)));
  let offset = 0;
  for (const tensor of tensors) {
    const { name, shape, type } = tensor;
    parts.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(TENSOR_TYPES[type].id), u64(offset));
    offset += bytesIn(tensor) + paddingAfter(bytesIn(tensor)).length;
  }
  const head = Buffer.concat(parts);
  return Buffer.concat([head, paddingAfter(head.length)]);
}

function typed(value: Value): Buffer[] {
  if (typeof value === "string") return [u32(TYPE.string), text(value)];
  if (typeof value === "boolean") return [u32(TYPE.bool), Buffer.of(Number(value))];
  if (Array.isArray(value)) return [u32(TYPE.array), u32(TYPE.string), u64(value.length), ...value.map(text)];
  if ("u32" in value) return [u32(TYPE.u32), u32(value.u32)];
  if ("f32" in value) return [u32(TYPE.f32), written(4, (bytes) => bytes.writeFloatLE(value.f32))];
  return [u32(TYPE.array), u32(TYPE.i32), u64(value.i32s.length), ...value.i32s.map(u32)];
}

function written(length: number, write: (bytes: Buffer) => void): Buffer<ArrayBuffer> {
  const bytes = Buffer.allocUnsafe(length);
  write(bytes);
  return bytes;
}

const u32 = (value: number): Buffer<ArrayBuffer> => written(4, (bytes) => bytes.writeUInt32LE(value));
const u64 = (value: number): Buffer<ArrayBuffer> => written(8, (bytes) => bytes.writeBigUInt64LE(BigInt(value)));
const text = (value: string): Buffer<ArrayBuffer> => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
