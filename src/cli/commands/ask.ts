import type { Command } from "commander";
import {
  defineCommand,
  type OutputFlags,
  type RequestFlags,
  schemaOption,
  withOutputFlags,
  withRequestFlags,
} from "../define.js";

export interface AskFlags extends RequestFlags, OutputFlags {
  continue?: string | true;
  dryRun?: boolean;
  yes?: boolean;
}

export function addAskCommand(program: Command): void {
  withOutputFlags(
    withRequestFlags(defineCommand(program, "ask [question...]", "put a question to the council; also reads a pipe")),
  )
    .addOption(schemaOption())
    .option("--continue [run]", "follow up an earlier run with its council (default: the last question)")
    .option("--reuse", "answer a request from a saved run that sent the very same one")
    .option("--dry-run", "show what would be sent and its cost, and call no model")
    .option("--yes", "at a terminal, do not ask before a costly run")
    .action(async (words: string[], flags: AskFlags) =>
      (await import("../actions/ask.js")).askCommand(program.args, words, flags),
    );
}
