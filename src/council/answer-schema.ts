/** Turns a caller's schema into the JSON Schema that is saved with the run, and the validator that cannot be. */
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonSchema } from "../core/schema/caller.js";
import { CouncilError, getErrorMessage } from "../core/schema/errors.js";
import type { RunRequest } from "../core/schema/request.js";
import type { Result } from "../core/schema/result.js";
import type { RunDependencies } from "../runtime/run.js";

/** A result whose `object` has the type of its schema's output. */
export type TypedResult<Output> = Omit<Result, "object"> & { object: Output | null };

export function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  return Object(schema) === schema && "~standard" in (schema as object);
}

/** Throws unless the schema is valid, and within the limits. */
export async function resolveAnswerSchema(schema: RunRequest["schema"]): Promise<JsonSchema | undefined> {
  if (!schema) return undefined;
  const { checkJsonSchema } = await import("../tools/json-schema/check-schema.js");
  return checkJsonSchema(isStandardSchema(schema) ? toJsonSchema(schema) : schema);
}

function toJsonSchema(schema: StandardSchemaV1): JsonSchema {
  const { vendor, jsonSchema } = schema["~standard"] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  if (!jsonSchema)
    throw new CouncilError(
      "invalid_request",
      `This ${vendor} schema cannot describe itself as JSON Schema, which the models need. Use a library with Standard JSON Schema, such as Zod 4.2 or later, or pass the JSON Schema itself.`,
    );
  try {
    return jsonSchema.input({ target: "draft-2020-12" });
  } catch (cause) {
    const message = `This ${vendor} schema has no form in JSON Schema (${getErrorMessage(cause)}). Use only types that JSON has.`;
    throw new CouncilError("invalid_request", message, { cause });
  }
}

/** A Standard Schema may hold rules that JSON Schema cannot express, such as Zod's refinements. */
export function createObjectValidator(schema: RunRequest["schema"]): RunDependencies["validateObject"] {
  if (!isStandardSchema(schema)) return undefined;
  return async (value) => {
    const { issues } = await schema["~standard"].validate(value);
    const problems = issues?.map(({ path = [], message }) => {
      const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
      return `At /${keys.join("/")}: ${message}`;
    });
    return problems?.length === 0 ? ["The schema refused it."] : (problems ?? []);
  };
}

/** The saved object is the JSON that was written. A program gets its schema's output, with defaults and transforms. */
export async function withSchemaOutput(result: Result, schema: RunRequest["schema"]): Promise<Result> {
  if (!isStandardSchema(schema) || result.answer === null || result.tool_calls) return result;
  const parsed = await schema["~standard"].validate(structuredClone(result.object));
  if (!parsed.issues) return { ...result, object: parsed.value };
  const notice = `The saved answer does not fit the schema that was given now: ${parsed.issues[0]?.message}`;
  return { ...result, status: "failed", answer: null, object: null, notices: [...result.notices, notice] };
}
