import type { Command } from "commander";
import { choiceOption, defineCommand } from "../define.js";

export function addExportCommand(program: Command): void {
  defineCommand(program, "export <run>", "write a saved run as a document")
    .addOption(
      choiceOption("--format <format>", "the format (default: the extension of --out, or md)", ["md", "json", "html"]),
    )
    .option("--thread", "its whole conversation, as a decision record")
    .option("--json", "the same as --format json")
    .option("--out <file>", "write here, not to standard output")
    .action(async (run: string, flags) => (await import("../actions/export.js")).exportCommand(run, flags));
}
