/** Refuses a user's JSON Schema that could not be validated against. The validator itself passes over most faults. */
import { dereference, type Schema } from "@cfworker/json-schema";
import { z } from "zod";
import { keepStart } from "../../core/rules/cut-text.js";
import { isRecord } from "../../core/rules/json.js";
import { isNestedDeeperThan } from "../../core/rules/json-answer.js";
import type { JsonSchema } from "../../core/schema/caller.js";
import { LIMITS } from "../../core/schema/constants.js";
import { CouncilError, getErrorMessage } from "../../core/schema/errors.js";
import { forEach, getKeywordForm, isUnicodePattern, normalizeSchema } from "./dialects.js";

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"] as const;
const count = z.int().nonnegative();
const names = z.array(z.string());
const pattern = z.string().refine(isUnicodePattern, "expected a regular expression that JavaScript reads");

/** What each keyword may hold, apart from those that hold schemas. */
const VALUE_KEYWORDS: Record<string, z.ZodType> = {
  type: z.union([z.enum(TYPES), z.array(z.enum(TYPES)).min(1)], `expected one of ${TYPES.join(", ")}, or a list`),
  enum: z.array(z.unknown()).min(1),
  const: z.unknown(),
  required: z.array(z.string(), "expected a list of the names of the required fields"),
  dependentRequired: z.record(z.string(), names),
  multipleOf: z.number().positive(),
  uniqueItems: z.boolean(),
  pattern,
  $dynamicRef: z.never("this is not supported, so use $ref"),
  ...forEach("$ref format", z.string()),
  ...forEach("minimum maximum exclusiveMinimum exclusiveMaximum", z.number()),
  ...forEach("minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties", count),
};

/** `name` begins each message. It returns a copy that holds only JSON, in the forms that the validator reads. */
export function checkJsonSchema(given: unknown, name = "The schema"): JsonSchema {
  const refuse = (problem: string): never => {
    throw new CouncilError("invalid_request", `${name} is not a valid JSON Schema. ${keepStart(problem, 500)}`);
  };
  if (!isRecord(given)) return refuse('Give an object, such as {"type": "object", "properties": {…}}.');
  if (isNestedDeeperThan(given, LIMITS.json_depth))
    throw new CouncilError(
      "too_large",
      `${name} is nested more than ${LIMITS.json_depth} levels deep. Move its inner parts to $defs, and refer to them with $ref.`,
    );
  const json = JSON.stringify(given);
  if (Buffer.byteLength(json) > LIMITS.schema_bytes)
    throw new CouncilError("too_large", `${name} is over the limit of 64 kB. Shorten it, or ask for less at once.`);

  const schema = normalizeSchema(JSON.parse(json)) as JsonSchema;
  const problem =
    findMistakenFile(schema) ?? findKeywordProblem(schema, "") ?? findReferenceProblem(structuredClone(schema));
  return problem ? refuse(problem) : schema;
}

/** Unknown keywords are allowed, so a sample of the answer would be a schema that everything fits. */
function findMistakenFile(schema: JsonSchema): string | undefined {
  const keys = Object.keys(schema).filter((key) => !["$schema", "title", "description"].includes(key));
  const isKeyword = (key: string): boolean =>
    Object.hasOwn(VALUE_KEYWORDS, key) || getKeywordForm(key, null) !== undefined;
  if (keys.length === 0 || keys.some(isKeyword)) return undefined;
  return isRecord(schema.schema)
    ? 'Give only what is under its "schema" key.'
    : 'It has no keyword such as "type" or "properties". Describe the answer, as in {"type": "object", "properties": {…}}, and do not give a sample of it.';
}

function findKeywordProblem(schema: unknown, path: string): string | undefined {
  if (typeof schema === "boolean") return undefined;
  if (!isRecord(schema)) return `At ${path}: expected a schema, such as {"type": "string"}.`;
  for (const [keyword, value] of Object.entries(schema)) {
    const at = `${path}/${keyword}`;
    const issue = Object.hasOwn(VALUE_KEYWORDS, keyword) && VALUE_KEYWORDS[keyword]?.safeParse(value).error?.issues[0];
    if (issue) return `At ${at}: ${issue.message.replace(/^Invalid input: /, "")}.`;
    const form = getKeywordForm(keyword, value);
    if (!form) continue;
    if (form === "list" && !(Array.isArray(value) && value.length > 0)) return `At ${at}: expected a list of schemas.`;
    if (form === "map" && !isRecord(value)) return `At ${at}: expected an object, with a schema for each name.`;
    for (const [key, inner] of form === "one" ? [[null, value]] : Object.entries(value as object)) {
      const badPattern = keyword === "patternProperties" && pattern.safeParse(key).error?.issues[0];
      if (badPattern) return `At ${at}/${key}: ${badPattern.message}.`;
      if (keyword === "dependencies" && names.safeParse(inner).success) continue;
      const problem = findKeywordProblem(inner, key === null ? at : `${at}/${key}`);
      if (problem) return problem;
    }
  }
  return undefined;
}

/** A reference must lead to a part of this schema, and must not lead back to itself without entering the value. */
function findReferenceProblem(root: Schema): string | undefined {
  const visited = new Map<Schema, "open" | "closed">();
  const visit = (schema: Schema | boolean | undefined, parts: ReturnType<typeof dereference>): void => {
    if (typeof schema !== "object" || visited.get(schema) === "closed") return;
    if (visited.has(schema)) throw new Error("Its references go round in a circle. Remove one of them.");
    visited.set(schema, "open");
    const { $ref, __absolute_ref__ = "", allOf = [], anyOf = [], oneOf = [], not, then } = schema;
    const target = parts[__absolute_ref__.replace(/#$/, "")];
    if ($ref !== undefined && target === undefined)
      throw new Error(`The reference "${$ref}" leads to no part of it. Nothing is fetched, so put that part in $defs.`);
    for (const next of [target, ...allOf, ...anyOf, ...oneOf, not, schema.if, then, schema.else]) visit(next, parts);
    visited.set(schema, "closed");
  };
  try {
    const parts = dereference(root);
    for (const part of Object.values(parts)) visit(part, parts);
    return undefined;
  } catch (error) {
    return getErrorMessage(error);
  }
}
