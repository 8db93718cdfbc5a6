import type { Command } from "commander";
import { command, type OutputFlags, type RequestFlags, withOutputFlags, withRequestFlags } from "../define.js";

export interface AskFlags extends RequestFlags, OutputFlags {
  continue?: string | true;
}

const actions = (): Promise<typeof import("../actions/ask.js")> => import("../actions/ask.js");

export function addAskCommands(program: Command): void {
  withOutputFlags(
    withRequestFlags(command(program, "ask [question...]", "put a question to the council; also reads a pipe")),
  )
    .option("--continue [run]", "follow up an earlier run (default: the last)")
    .action(async (words: string[], flags: AskFlags) => (await actions()).ask(words, flags));

  withOutputFlags(command(program, "resume <run>", "finish an interrupted or cancelled run"))
    .option("--chairman <model>", "redo only the synthesis, as a new run")
    .action(async (run: string, flags: OutputFlags) => (await actions()).resume(run, flags));

  withOutputFlags(command(program, "decide <run> <ruling>", "rule on what a run left to you, and redo the synthesis"))
    .option("--chairman <model>", "the model that writes the new synthesis")
    .action(async (run: string, ruling: string, flags: OutputFlags) => (await actions()).decide(run, ruling, flags));
}
