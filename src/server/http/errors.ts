/** One shape for every error, which is also the one that OpenAI's clients read. */

import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { CouncilError } from "../../core/schema/errors.js";
import { AdmissionError } from "../admission-error.js";
import { ConversationError } from "../chat/conversation.js";
import { NoAnswerError } from "../chat/reply.js";

const HTTP_STATUS_BY_CODE = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  model_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  too_large: 413,
  unsupported_media_type: 415,
  // The request is valid, but names what this server has no key, gateway or trust for.
  invalid_settings: 422,
  not_set_up: 422,
  untrusted: 422,
  busy: 429,
  daily_cap: 429,
  internal: 500,
  run_failed: 502,
  run_cancelled: 502,
  run_interrupted: 503,
  draining: 503,
  storage: 503,
} as const;
type HttpErrorCode = keyof typeof HTTP_STATUS_BY_CODE;

export const errorSchema = z
  .object({
    error: z.object({
      message: z.string().describe("The cause and the remedy."),
      code: z.enum(Object.keys(HTTP_STATUS_BY_CODE) as [HttpErrorCode]),
      type: z.enum(["invalid_request_error", "server_error"]),
      param: z.string().nullable().describe("The field that caused the error."),
      run_id: z.string().optional(),
    }),
  })
  .meta({ id: "Error" });

export class HttpError extends Error {
  readonly code: HttpErrorCode;
  readonly details: { param?: string; run_id?: string };

  constructor(code: HttpErrorCode, message: string, details: HttpError["details"] = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }

  get body(): z.infer<typeof errorSchema> {
    const type = HTTP_STATUS_BY_CODE[this.code] < 500 ? "invalid_request_error" : "server_error";
    return {
      error: { message: this.message, code: this.code, type, ...this.details, param: this.details.param ?? null },
    };
  }
}

/** Anything but a known refusal is a bug, whose details are for the log alone. */
export function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof NoAnswerError) {
    const { status, run_id } = error.result;
    return new HttpError(status === "cancelled" ? "run_cancelled" : "run_failed", error.message, { run_id });
  }
  if (error instanceof ConversationError)
    return new HttpError(error.code, error.message, { param: ["messages", error.index ?? []].flat().join(".") });
  if (error instanceof CouncilError || error instanceof AdmissionError) return new HttpError(error.code, error.message);
  if (error instanceof HTTPException && error.status === 415)
    return new HttpError("unsupported_media_type", "Send the body as JSON, with Content-Type: application/json.");
  if (error instanceof HTTPException && error.status === 400)
    return new HttpError("invalid_request", `${error.message}.`);
  return new HttpError("internal", "The server had an internal error. Its log has the details.");
}

export function errorResponse(c: Context, error: unknown): Response {
  const { code, body } = toHttpError(error);
  if (error instanceof AdmissionError && error.retryAfterSeconds)
    c.header("Retry-After", String(error.retryAfterSeconds));
  if (code === "unauthorized") c.header("WWW-Authenticate", "Bearer");
  // OpenAI's SDKs retry a 409, a 429 or a 5xx twice unless told not to, and each try would be a paid run.
  c.header("X-Should-Retry", String(code === "busy" || code === "draining"));
  return c.json(body, HTTP_STATUS_BY_CODE[code]);
}

export function validationError({ issues }: z.ZodError): HttpError {
  const problems = issues
    .slice(0, 10)
    .map(({ path, message }) => `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`);
  return new HttpError("invalid_request", problems.join("\n"), { param: issues[0]?.path.join(".") || undefined });
}
