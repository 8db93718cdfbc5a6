/** Turns flags, files and standard input into a run's options. */

import { fstatSync } from "node:fs";
import type { RowFileOptions } from "../batch/input/columns.js";
import { splitList } from "../config/values.js";
import { isRecord } from "../core/rules/json.js";
import type { JsonSchema } from "../core/schema/caller.js";
import { LIMITS } from "../core/schema/constants.js";
import { CouncilError, getErrorMessage } from "../core/schema/errors.js";
import type { Calibration } from "../core/schema/request.js";
import type { RequestOptions } from "../council/options.js";
import { decodeText, inputTooLargeError, readTextFile, type TextDecoding } from "../tools/text-file.js";
import type { RequestFlags, RowFileFlags, SeatFlags } from "./define.js";
import { printWarning } from "./terminal/print.js";

export function seatOptionsFromFlags({
  tier,
  models,
  chairman,
  local,
}: SeatFlags): Pick<RequestOptions, "tier" | "chairman" | "local" | "models"> {
  return { tier, chairman, local, models: models === undefined ? undefined : splitList(models) };
}

export function requestOptionsFromFlags(flags: RequestFlags): RequestOptions {
  const { topology, verdict, stakes, seed, review, system } = flags;
  return {
    ...seatOptionsFromFlags(flags),
    topology: topology?.toLowerCase(),
    verdict,
    stakes,
    seed,
    review,
    system,
    schema: flags.schema === undefined ? undefined : readSchema(flags.schema),
    max_usd: flags.maxUsd,
    ...toolOptionsFromFlags(flags),
    check: flags.check,
    reuse: flags.reuse,
    check_timeout_ms: flags.checkTimeout && flags.checkTimeout * 1000,
    check_concurrency: flags.checkConcurrency,
    files: flags.file,
    evidence_files: flags.evidence,
    calibration: flags.calibration ? readCalibration(flags.calibration) : undefined,
  };
}

export function rowFileOptionsFromFlags({
  questionColumn,
  answerColumn,
  template,
  encoding,
}: RowFileFlags): RowFileOptions {
  return { question_column: questionColumn, answer_column: answerColumn, template, encoding };
}

function toolOptionsFromFlags({ repo, web, compute, tools }: RequestFlags): RequestOptions {
  if (tools === false) return { repo: repo ?? false, web: web ?? false, compute: compute ?? false, tools: [] };
  return { repo, web, compute, tools: tools?.flatMap(splitList) };
}

function readCalibration(path: string): Calibration {
  const text = readTextFile(path);
  try {
    return JSON.parse(text) as Calibration;
  } catch (cause) {
    throw new CouncilError(
      "invalid_request",
      `${path} is not a calibration. Make one with \`llm-council calibrate --save\`.`,
      { cause },
    );
  }
}

function readSchema(given: string): JsonSchema {
  const isInline = given.trimStart().startsWith("{");
  const text = isInline ? given : readTextFile(given);
  const refuse = (problem: string): never => {
    const remedy = 'Give a JSON Schema, such as {"type": "object", "properties": {…}}.';
    throw new CouncilError("invalid_request", `${isInline ? "--schema" : given} ${problem}. ${remedy}`);
  };
  let schema: unknown;
  try {
    schema = JSON.parse(text);
  } catch (error) {
    refuse(`is not JSON (${getErrorMessage(error)})`);
  }
  return isRecord(schema) ? schema : refuse("is not a JSON object");
}

const STDIN_WAIT_MS = 1000;

/**
 * What was piped in, or "" at a terminal. Programs that start us often leave a socket open that they
 * never write to, so when the input is `optional`, it stops waiting for a silent socket. It always
 * waits for a shell's pipe.
 */
export async function readStdin({
  optional,
  decode = decodeText,
}: {
  optional: boolean;
  decode?: TextDecoding;
}): Promise<string> {
  if (process.stdin.isTTY) return "";
  const chunks: Buffer[] = [];
  let bytes = 0;
  let gaveUp = false;
  const timer = setTimeout(() => {
    gaveUp = optional && fstatSync(0).isSocket();
    printWarning(gaveUp ? "Nothing came on standard input, so it was not read." : "Waiting for standard input to end.");
    if (gaveUp) process.stdin.destroy();
  }, STDIN_WAIT_MS);
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      clearTimeout(timer);
      bytes += chunk.length;
      if (bytes > LIMITS.input_bytes) throw inputTooLargeError("Standard input");
      chunks.push(chunk);
    }
  } catch (error) {
    if (!gaveUp) throw error;
  } finally {
    clearTimeout(timer);
  }
  return decode(Buffer.concat(chunks), "Standard input");
}
