/** Reduces a tool's or a caller's JSON Schema, which may be anything, to a finite one that the JSON writer can follow. */
import { unescape as unescapeUri } from "node:querystring";
import { isRecord } from "../../core/rules/json.js";
import type { JsonSchema } from "./json-writer.js";

type RawSchema = Record<string, unknown>;

interface Place {
  root: RawSchema;
  /** The references that led here. */
  references: readonly string[];
  depth: number;
  /** How many times the arrays around it make the model write this value. */
  repeats: number;
  budget: { nodes: number };
}

const MAX_NODES = 5000;
const MAX_DEPTH = 32;
const MAX_VISITS_TO_REFERENCE = 2;
const MAX_REQUIRED_ITEMS = 100;
/** llama.cpp refuses a grammar with many more repetitions. */
const MAX_REQUIRED_CHARACTERS = 500;
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** A schema that no finite object fits gives the empty object, and the tool then says what it lacks. */
export function simplifyToolSchema(root: RawSchema): JsonSchema {
  return simplifySchema({ ...root, type: "object" }) ?? { type: "object" };
}

/** Undefined if no value fits, or none within the limits. */
export function simplifySchema(root: RawSchema): JsonSchema | undefined {
  return simplify(root, { root, references: [], depth: 0, repeats: 1, budget: { nodes: MAX_NODES } });
}

function simplify(given: unknown, outer: Place): JsonSchema | undefined {
  if (given === false || outer.depth > MAX_DEPTH || outer.budget.nodes-- <= 0) return undefined;
  const place = { ...outer, depth: outer.depth + 1 };
  const schema = isRecord(given) ? given : {};
  const { $ref, allOf, anyOf, oneOf, type } = schema;
  if (typeof $ref === "string") {
    if (place.references.filter((each) => each === $ref).length >= MAX_VISITS_TO_REFERENCE) return undefined;
    const merged = merge({ ...schema, $ref: undefined }, resolveReference($ref, place.root));
    return simplify(merged, { ...place, references: [...place.references, $ref] });
  }
  if (Array.isArray(allOf) && allOf.length > 0)
    return simplify(merge({ ...schema, allOf: allOf.slice(1) }, allOf[0]), place);
  const choices = [anyOf, oneOf].find(Array.isArray) ?? (Array.isArray(type) && type.map((each) => ({ type: each })));
  if (choices) {
    const common = { ...schema, anyOf: undefined, oneOf: undefined, type: Array.isArray(type) ? undefined : type };
    const alternatives = choices.flatMap((choice) => simplify(merge(common, choice), place) ?? []);
    return alternatives.length > 1 ? { anyOf: alternatives } : alternatives[0];
  }
  return simplifyValue(schema, place);
}

function simplifyValue(schema: RawSchema, place: Place): JsonSchema | undefined {
  const listed = schema.const === undefined ? schema.enum : [schema.const];
  if (Array.isArray(listed)) {
    const values = schema.type === "object" ? listed.filter(isRecord) : listed;
    return values.length > 0 ? { enum: values } : undefined;
  }
  const implied = schema.properties || schema.required ? "object" : schema.items ? "array" : "string";
  const type = TYPES.find((each) => each === schema.type) ?? implied;
  if (type === "object") return simplifyObject(schema, place);
  if (type === "array") return simplifyArray(schema, place);
  if (type === "number" || type === "integer") return simplifyNumber(type, schema);
  const minLength = Math.min(toCount(schema.minLength) ?? 0, MAX_REQUIRED_CHARACTERS);
  return type === "string" ? { type, minLength, maxLength: toCount(schema.maxLength) } : { type };
}

function simplifyObject(schema: RawSchema, place: Place): JsonSchema | undefined {
  const given = new Map(Object.entries(toRecord(schema.properties)));
  const required = toList(schema.required).filter((name) => typeof name === "string");
  // The writer keeps this order, and a model tends to begin with what is required.
  const properties = [...new Set([...required, ...given.keys()])].flatMap((name) => {
    const value = simplify(given.get(name) ?? schema.additionalProperties, place);
    return value ? [[name, value] as const] : [];
  });
  if (!required.every((name) => properties.some(([each]) => each === name))) return undefined;
  return { type: "object", properties: Object.fromEntries(properties), required };
}

function simplifyArray(schema: RawSchema, outer: Place): JsonSchema | undefined {
  const minItems = Math.min(toCount(schema.minItems) ?? 0, Math.ceil(MAX_REQUIRED_ITEMS / outer.repeats));
  const place = { ...outer, repeats: outer.repeats * Math.max(1, minItems) };
  // Older drafts give a tuple as a list in `items`.
  const [first, rest] = Array.isArray(schema.items)
    ? [schema.items, schema.additionalItems]
    : [toList(schema.prefixItems), schema.items];
  const all = [...first, rest].map((item) => simplify(item, place));
  const writable = all.includes(undefined) ? all.indexOf(undefined) : Infinity;
  const maxItems = Math.min(toCount(schema.maxItems) ?? Infinity, writable);
  if (maxItems < minItems) return undefined;
  const prefixItems = all.slice(0, Math.min(first.length, writable)) as JsonSchema[];
  return { type: "array", prefixItems, items: all.at(-1), minItems, maxItems };
}

function simplifyNumber(type: "number" | "integer", schema: RawSchema): JsonSchema | undefined {
  const findLowest = (inclusive: unknown, exclusive: unknown, sign: number): number => {
    const toBound = (value: unknown): number => (Number.isFinite(value) ? sign * (value as number) : -Infinity);
    // In draft 4, `true` makes the other bound exclusive.
    const [atLeast, above] = [toBound(inclusive), toBound(exclusive === true ? inclusive : exclusive)];
    return type === "integer" ? Math.max(Math.ceil(atLeast), Math.floor(above) + 1) : Math.max(atLeast, above + 1e-6);
  };
  const minimum = findLowest(schema.minimum, schema.exclusiveMinimum, 1);
  const maximum = -findLowest(schema.maximum, schema.exclusiveMaximum, -1);
  return minimum <= maximum ? { type, minimum, maximum } : undefined;
}

/** Only a pointer into the schema itself is followed. Any other reference admits anything. */
function resolveReference(reference: string, root: RawSchema): unknown {
  if (!/^#(\/|$)/.test(reference)) return {};
  const keys = unescapeUri(reference).split("/").slice(1);
  return keys.reduce<unknown>(
    (value, key) => (value as RawSchema | undefined)?.[key.replaceAll("~1", "/").replaceAll("~0", "~")],
    root,
  );
}

/** A schema that asks for what both do, as far as their properties go. */
function merge(outer: RawSchema, other: unknown): RawSchema {
  const inner = toRecord(other);
  const [ours, theirs] = [toRecord(outer.properties), toRecord(inner.properties)];
  const shared = Object.keys(ours).filter((name) => Object.hasOwn(theirs, name));
  const both = Object.fromEntries(shared.map((name) => [name, { allOf: [ours[name], theirs[name]] }]));
  const excludes = other === false || (outer.type === "object" && ![inner.type ?? "object"].flat().includes("object"));
  return {
    ...outer,
    ...inner,
    ...(outer.type === "object" && { type: "object" }),
    ...(excludes && { anyOf: [] }),
    ...(Boolean(outer.properties || inner.properties) && { properties: { ...ours, ...theirs, ...both } }),
    ...(Array.isArray(outer.required) && { required: [...outer.required, ...toList(inner.required)] }),
    allOf: [...toList(inner.allOf), ...toList(outer.allOf)],
  };
}

const toRecord = (value: unknown): RawSchema => (isRecord(value) ? value : {});
const toList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const toCount = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 ? Math.floor(value) : undefined;
