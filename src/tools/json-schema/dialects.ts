/** Rewrites what OpenAPI 3.0, draft 4 and other languages' patterns say in their own way, as the validator reads it. */
import { isRecord } from "../../core/rules/json.js";
import type { JsonSchema } from "../../core/schema/caller.js";

export function forEach<T>(keywords: string, value: T): Record<string, T> {
  return Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, value]));
}

/** How each keyword that holds schemas holds them. OpenAPI keeps its named ones in `components.schemas`. */
const SCHEMA_KEYWORDS: Record<string, "one" | "list" | "map"> = {
  ...forEach("not if then else items additionalItems unevaluatedItems contains components", "one" as const),
  ...forEach("additionalProperties unevaluatedProperties propertyNames", "one" as const),
  ...forEach("allOf anyOf oneOf prefixItems", "list" as const),
  ...forEach("properties patternProperties dependentSchemas dependencies $defs definitions schemas", "map" as const),
};

/** Undefined for a keyword that holds no schema. Older drafts give a tuple as a list in `items`. */
export function getKeywordForm(keyword: string, value: unknown): "one" | "list" | "map" | undefined {
  if (keyword === "items" && Array.isArray(value)) return "list";
  return Object.hasOwn(SCHEMA_KEYWORDS, keyword) ? SCHEMA_KEYWORDS[keyword] : undefined;
}

/** Whatever is not valid is left as it is, for the check to name. */
export function normalizeSchema(given: unknown): unknown {
  if (!isRecord(given)) return given;
  const entries = Object.entries(given).flatMap(([keyword, value]): [string, unknown][] => {
    const form = getKeywordForm(keyword, value);
    if (form === "one") return [[keyword, normalizeSchema(value)]];
    if (form === "list" && Array.isArray(value)) return [[keyword, value.map(normalizeSchema)]];
    if (form === "map" && isRecord(value)) {
      const toName = (name: string): string => (keyword === "patternProperties" ? toUnicodePattern(name) : name);
      const named = Object.entries(value).map(([name, inner]) => [toName(name), normalizeSchema(inner)]);
      return [[keyword, Object.fromEntries(named)]];
    }
    if (keyword === "pattern" && typeof value === "string") return [[keyword, toUnicodePattern(value)]];
    // The validator would take an object under these for a schema, and its `id` for a schema's.
    if (keyword === "example") return [["examples", [value]]];
    return keyword.startsWith("x-") && isRecord(value) ? [] : [[keyword, value]];
  });
  return allowNull(withNumericBounds(Object.fromEntries(entries)));
}

function withNumericBounds(schema: JsonSchema): JsonSchema {
  for (const [exclusive, inclusive] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (schema[exclusive] === true) schema[exclusive] = schema[inclusive] ?? true;
    if (schema[exclusive] === false) delete schema[exclusive];
  }
  return schema;
}

function allowNull({ nullable, ...schema }: JsonSchema): JsonSchema {
  if (nullable !== true) return schema;
  const isPlain = typeof schema.type === "string" && !["enum", "allOf", "anyOf", "oneOf"].some((key) => key in schema);
  return isPlain ? { ...schema, type: [schema.type, "null"] } : { anyOf: [schema, { type: "null" }] };
}

export function isUnicodePattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"));
  } catch {
    return false;
  }
}

/** With the u flag, JavaScript refuses a needless escape such as `\-`, and the dash in `[\w-.]`. */
function toUnicodePattern(source: string): string {
  if (isUnicodePattern(source)) return source;
  return source.replace(/\\([wds])-|-(?=\\[wds])|\\([ -~])/gi, (found, shorthand?: string, escaped = "") => {
    if (shorthand || found === "-") return `${found.slice(0, -1)}\\x2d`;
    return /[a-z\d]/i.test(escaped) ? found : `\\x${escaped.charCodeAt(0).toString(16)}`;
  });
}
