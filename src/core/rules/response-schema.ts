/** Builds the JSON Schemas of structured replies. */

import type { ResponseSchema } from "../schema/call.js";
import type { JsonSchema } from "../schema/caller.js";
import { isRecord } from "./json.js";

/** The JSON Schema of an object that has all these fields and no other. */
export const strictObjectSchema = (properties: object): JsonSchema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/**
 * A reply's schema in both its forms. `properties` carries the limits that keep a tiny model short. `strictProperties`
 * replaces any of them in the strict form, where dropping the limits is not enough.
 */
export function createResponseSchema(
  properties: object,
  {
    required = Object.keys(properties),
    strictProperties = {},
  }: { required?: string[]; strictProperties?: object } = {},
): ResponseSchema {
  return {
    schema: { ...strictObjectSchema(properties), required },
    strictSchema: toStrictSchema(strictObjectSchema({ ...properties, ...strictProperties })),
  };
}

/**
 * Keeps only what OpenAI, Anthropic and Gemini all accept: every value has a type, every field is required, and only
 * strings are listed. Limits on length and count are dropped, since they would cut a finding without a sign.
 */
function toStrictSchema({ type, properties, items, enum: values, description }: JsonSchema): JsonSchema {
  const described = description === undefined ? {} : { description };
  if (isRecord(properties)) {
    const fields = Object.entries(properties).map(([name, field]) => [name, toStrictSchema(field as JsonSchema)]);
    return { ...strictObjectSchema(Object.fromEntries(fields)), ...described };
  }
  if (isRecord(items)) return { type: "array", items: toStrictSchema(items), ...described };
  if (!Array.isArray(values)) return { type, ...described };
  if (values.every((value) => typeof value === "string")) return { type: "string", enum: values, ...described };
  return { type: values.every(Number.isInteger) ? "integer" : "number", ...described };
}

/** A caller's schema, for the providers. They take one only for an object, and hold a model to it only if it is strict. */
export function toCallerResponseSchema({ $schema: _dialect, ...schema }: JsonSchema): ResponseSchema {
  if (schema.type !== "object") return { schema, isCallers: true, isLenient: true };
  const closed = closeObjects(schema);
  return { schema: closed ?? schema, strictSchema: closed ?? schema, isCallers: true, isLenient: !closed };
}

const NON_STRICT_KEYWORD_PATTERN =
  /^(allOf|oneOf|not|if|prefixItems|contains|uniqueItems|propertyNames|(pattern|min|max)Properties|(unevaluated|dependen).*)$/;

/**
 * The schema with no room for other fields. Whatever fits that fits the original too. Null if it has an optional field,
 * a map, or anything else that the strict modes lack.
 */
function closeObjects(root: JsonSchema): JsonSchema | null {
  let isStrict = true;
  const closeEach = (schemas: unknown): JsonSchema =>
    Object.fromEntries(Object.entries(schemas as JsonSchema).map(([name, schema]) => [name, close(schema)]));
  const close = (given: unknown): JsonSchema => {
    const schema = isRecord(given) ? { ...given } : {};
    const types = [schema.type].flat();
    isStrict &&= Boolean(schema.type ?? schema.$ref ?? schema.anyOf);
    isStrict &&= !Object.keys(schema).some((keyword) => NON_STRICT_KEYWORD_PATTERN.test(keyword));
    for (const keyword of ["properties", "$defs", "definitions"])
      if (schema[keyword]) schema[keyword] = closeEach(schema[keyword]);
    if (Array.isArray(schema.anyOf)) schema.anyOf = schema.anyOf.map(close);
    if (types.includes("array")) schema.items = close(schema.items);
    if (!types.includes("object")) return schema;
    const [fields, required] = [Object.keys(schema.properties ?? {}), new Set(schema.required as string[])];
    isStrict &&= fields.length > 0 && fields.length === required.size && fields.every((name) => required.has(name));
    isStrict &&= !schema.additionalProperties;
    return { ...schema, additionalProperties: false };
  };
  const closed = close(root);
  return isStrict ? closed : null;
}
