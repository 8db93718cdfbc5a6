/** Validates a value against a user's JSON Schema. */
import { type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { keepStart } from "../../core/rules/cut-text.js";
import type { JsonSchema } from "../../core/schema/caller.js";
import { getErrorMessage } from "../../core/schema/errors.js";
import { finishesWithin } from "../time-limit.js";

/** A schema's patterns and alternatives can take any time, and a server's other runs wait meanwhile. */
const TIME_LIMIT_MS = 1000;
/** An error with one of these keywords says only that the errors after it are inside a field or an item. */
const ENCLOSING_KEYWORDS = ["properties", "items", "prefixItems", "$ref", "allOf", "false"];

function getDraft({ $schema }: JsonSchema): SchemaDraft {
  return /draft-0[467]/.test(`${$schema}`) ? "7" : "2020-12";
}

/** `schema` comes from `checkJsonSchema`. The list is empty only when the value is known to fit. */
export function findSchemaProblems(schema: JsonSchema, value: unknown): string[] {
  let problems: string[] = [];
  const validate = (): void => {
    // The validator writes into the schema that it is given.
    const { errors } = new Validator(structuredClone(schema) as Schema, getDraft(schema), false).validate(value);
    const specific = errors.filter(({ keyword }) => !ENCLOSING_KEYWORDS.includes(keyword));
    problems = (specific.length > 0 ? specific : errors).map(
      ({ instanceLocation, error }) => `At ${decodeURI(instanceLocation).slice(1) || "/"}: ${error}`,
    );
  };
  try {
    if (finishesWithin(TIME_LIMIT_MS, validate)) return problems;
    return ["It could not be validated within a second, so the schema may need a simpler pattern."];
  } catch (error) {
    return [`It could not be validated: ${keepStart(getErrorMessage(error), 200)}`];
  }
}
