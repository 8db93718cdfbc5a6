/** What the command files share. They are all loaded for `--help`, so each imports its real work lazily. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { TIERS } from "../core/schema/constants.js";

export const EXIT_CODES = { ok: 0, noAnswer: 1, usage: 2, degraded: 3, interrupted: 130 } as const;

/** `gate` keeps 2 for "unclear", which some pipelines let through, so a refusal or a crash exits 3. */
export const GATE_ERROR_EXIT_CODE = 3;

export interface CommonFlags {
  config?: string;
  json?: boolean;
}

export interface SeatFlags extends CommonFlags {
  tier?: (typeof TIERS)[number];
  models?: string;
  chairman?: string;
  local?: boolean;
}

export interface RequestFlags extends SeatFlags {
  system?: string;
  schema?: string;
  file?: string[];
  evidence?: string[];
  repo?: string;
  web?: boolean;
  compute?: boolean;
  /** False with `--no-tools`. */
  tools?: string[] | false;
  /** False with `--no-check`. */
  check?: string | false;
  checkTimeout?: number;
  reuse?: boolean;
  checkConcurrency?: number;
  topology?: string;
  review?: boolean;
  verdict?: "binary" | "synthesis";
  stakes?: "normal" | "high";
  calibration?: string;
  maxUsd?: number;
  seed?: number;
  save: boolean;
}

export interface OutputFlags extends CommonFlags {
  details?: boolean;
  events?: boolean;
  strict?: boolean;
}

/** A command that takes `--config`. Its action sets `process.exitCode` if that is not 0. */
export function defineCommand(program: Command, usage: string, description: string): Command {
  return program.command(usage).description(description).option("--config <file>", "the settings file to use");
}

export function choiceOption(flags: string, description: string, values: readonly string[]): Option {
  return new Option(flags, `${description}: ${values.join(", ")}`).argParser((written) => {
    if (values.includes(written.toLowerCase())) return written.toLowerCase();
    throw new InvalidArgumentError(`Choose from ${values.join(", ")}.`);
  });
}

export function numberParser(isValid: (value: number) => boolean, expected: string): (written: string) => number {
  return (written) => {
    if (written.trim() && Number.isFinite(Number(written)) && isValid(Number(written))) return Number(written);
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };
}

export const parsePositiveInteger = numberParser(
  (value) => Number.isInteger(value) && value > 0,
  "a whole number above 0",
);

export const parseDollars = numberParser((value) => value > 0, "an amount above 0, such as 0.50");

export const collectRepeatedFlag = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function withSeatFlags(cmd: Command): Command {
  return cmd
    .addOption(choiceOption("--tier <tier>", "the tier, which sets the models and timeouts", TIERS))
    .option("--models <a,b>", "the members, separated by commas")
    .option("--chairman <model>", "the model that writes the synthesis")
    .option("--local", "use embedded models, downloading them if necessary");
}

export function withRequestFlags(cmd: Command): Command {
  return withSeatFlags(cmd)
    .option("--system <text>", "standing instructions for the members and the chairman")
    .option("-f, --file <file>", "attach a file, folder, glob or address (repeatable)", collectRepeatedFlag)
    .option("--evidence <file>", "a source that may settle factual disputes (repeatable)", collectRepeatedFlag)
    .option("--repo <folder>", "let members list, search and read this folder")
    .option("--web", "let members search the web and fetch pages")
    .option("--compute", "let members run JavaScript in a sandbox")
    .option(
      "--tools <name>",
      "let members call this MCP server from the settings (repeatable)",
      (name, earlier?: string[] | false) => [...(earlier || []), name],
    )
    .option("--no-tools", "leave out the tools that the settings turn on")
    .option("--check <command>", "check each answer with this command, which may run a model's code; exit 0 passes")
    .option("--no-check", "leave out the check that the settings give")
    .option(
      "--check-timeout <seconds>",
      "how long one check may take (default: 120)",
      numberParser((value) => value > 0 && value <= 86_400, "a number of seconds, up to a day"),
    )
    .option("--check-concurrency <checks>", "how many checks may run at once (default: 1)", parsePositiveInteger)
    .option("--topology <name>", "fanout, vote, sequential, debate, cascade or auto")
    .option("--review", "run the peer review, although the settings or the earlier run skip it")
    .option("--no-review", "skip the peer review")
    .addOption(choiceOption("--verdict <kind>", "what the chairman gives", ["synthesis", "binary"]))
    .addOption(choiceOption("--stakes <level>", "high double-checks an early agreement", ["normal", "high"]))
    .option("--calibration <file>", "whom to trust, from calibrate or eval --save; a vote unless --topology is given")
    .option("--max-usd <dollars>", "never spend more than this", parseDollars)
    .option(
      "--seed <number>",
      "make the shuffle of the seats repeatable",
      numberParser(Number.isSafeInteger, "a whole number"),
    )
    .option("--no-save", "write nothing to disk");
}

export function schemaOption(): Option {
  return new Option("--schema <file>", "answer in JSON that fits this JSON Schema, given as a file or inline");
}

export function withOutputFlags(cmd: Command): Command {
  return cmd
    .option("--details", "also print every answer and critique")
    .option("--json", "print the result as JSON")
    .addOption(new Option("--events", "print each event as a line of JSON").conflicts("json"))
    .option("--strict", "exit 3 when the run is degraded");
}

export interface RowFileFlags {
  questionColumn?: string;
  answerColumn?: string;
  template?: string;
  encoding?: string;
}

export function withRowFileFlags(cmd: Command, { hasAnswers }: { hasAnswers: boolean }): Command {
  cmd.option("--question-column <name>", "the column that holds the question (default: question or prompt)");
  if (hasAnswers)
    cmd.option("--answer-column <name>", "the column that holds the right answer (default: gold or answer)");
  return cmd
    .option("--template <text>", 'build each question from its row, as in "Which team should get {Subject}?"')
    .option("--encoding <name>", "the file's encoding, such as windows-1252 (default: utf-8)");
}

export interface BulkRunFlags extends RequestFlags, RowFileFlags {
  concurrency?: number;
}

export function withBulkRunFlags(cmd: Command, file: { hasAnswers: boolean }): Command {
  const cap = withRequestFlags(cmd).options.find(({ long }) => long === "--max-usd");
  if (cap) cap.description = "never spend more than this on all the rows together";
  return withRowFileFlags(cmd, file).option(
    "--concurrency <rows>",
    "how many rows run at once (default: 8, or what the gateways allow)",
    parsePositiveInteger,
  );
}

export const parsePort = numberParser(
  (value) => Number.isInteger(value) && value >= 0 && value < 2 ** 16,
  "a port from 0 to 65535",
);
