import type { Command } from "commander";
import { command, positiveInteger } from "../define.js";

export function addEvaluateCommands(program: Command): void {
  command(program, "stats", "each model's strength, failures, speed and cost, and the reviewers' biases")
    .option("--limit <count>", "how many of the newest runs to read (default: 1000)", positiveInteger)
    .option("--json", "print the statistics as JSON")
    .action(async (flags) => (await import("../actions/stats.js")).stats(flags));
}
