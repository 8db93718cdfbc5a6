/** What the route files share. A route's schemas both check its requests and make the OpenAPI document. */
import type { HttpBindings } from "@hono/node-server";
import type { OpenAPIHono } from "@hono/zod-openapi";
import { z } from "zod";
import { didYouMean } from "../rules/nearest.js";
import { TOPOLOGIES } from "../schema/names.js";
import { requestSchema } from "../schema/request.js";
import { resultSchema } from "../schema/result.js";
import { errorSchema } from "./errors.js";

export type Env = { Bindings: HttpBindings };
export type App = OpenAPIHono<Env>;

interface Json<Schema> {
  description: string;
  content: { "application/json": { schema: Schema } };
}

export function json<Schema extends z.ZodType>(schema: Schema, description: string): Json<Schema> {
  return { description, content: { "application/json": { schema } } };
}

export function body<Schema extends z.ZodType>(schema: Schema, required = true): Json<Schema> & { required: boolean } {
  return { ...json(schema, ""), required };
}

export const ERRORS = {
  "4XX": json(errorSchema, "The request was refused, and nothing was spent."),
  503: json(errorSchema, "The server is shutting down, or cannot use its store."),
};

/** An unknown field is refused, since a misspelt limit that was ignored would cost money. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .slice(0, 10)
            .map((key) => key.slice(0, 100))
            .map((key) => `${key} is not a field of this request.${didYouMean(key, Object.keys(shape))}`)
            .join(" ")
        : undefined,
  });
}

export const someText = z.string().regex(/\S/, "expected some text");

// Whether models are downloaded is for the operator to say, with `serve --local`.
const { local: _local, ...options } = requestSchema.shape;
export const RUN_OPTIONS = { ...options, topology: z.enum([...TOPOLOGIES, "auto"]).optional() };

export const runRequest = fields({ prompt: someText.describe("The question."), ...RUN_OPTIONS }).meta({
  id: "RunRequest",
});
export const result = resultSchema.meta({ id: "Result" });
