import type { Command } from "commander";
import { RUN_ORIGINS } from "../../core/schema/constants.js";
import { choiceOption, defineCommand, parsePositiveInteger } from "../define.js";

export function addRunsCommand(program: Command): void {
  defineCommand(program, "runs", "list saved runs, newest first")
    .option("--limit <count>", "how many (default: 50)", parsePositiveInteger)
    .option("--search <text>", "only runs whose question, answers or id hold all of these words")
    .addOption(choiceOption("--origin <origin>", "only runs started this way (bulk is batch and eval)", RUN_ORIGINS))
    .option("--json", "print an array")
    .action(async (flags) => (await import("../actions/runs.js")).runsCommand(flags));
}
