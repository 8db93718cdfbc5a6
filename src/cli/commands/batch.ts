import type { Command } from "commander";
import { defineCommand, schemaOption, withBulkRunFlags } from "../define.js";

export function addBatchCommand(program: Command): void {
  withBulkRunFlags(
    defineCommand(program, "batch <file>", "put each question of a JSON Lines or CSV file to the council"),
    { hasAnswers: false },
  )
    .requiredOption("--out <file>", "JSON Lines, or CSV if it ends in .csv; run again to finish it")
    .addOption(schemaOption())
    .option("--reuse", "answer a request from a saved run that sent the very same one")
    .option("--json", "print the summary as JSON")
    .action(async (file: string, flags) => (await import("../actions/batch.js")).batchCommand(file, flags));
}
