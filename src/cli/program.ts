import { Command, CommanderError } from "commander";
import { VERSION } from "../config/version.js";
import { CouncilError } from "../core/schema/errors.js";
import { addAskCommand } from "./commands/ask.js";
import { addBatchCommand } from "./commands/batch.js";
import { addCalibrateCommand } from "./commands/calibrate.js";
import { addChairmanReportCommand } from "./commands/chairman-report.js";
import { addDecideCommand } from "./commands/decide.js";
import { addDeleteCommand } from "./commands/delete.js";
import { addDoctorCommand } from "./commands/doctor.js";
import { addEvalCommand } from "./commands/eval.js";
import { addExportCommand } from "./commands/export.js";
import { addGateCommand } from "./commands/gate.js";
import { addInitCommand } from "./commands/init.js";
import { addMcpCommand } from "./commands/mcp.js";
import { addModelsCommand } from "./commands/models.js";
import { addPlanCommand } from "./commands/plan.js";
import { addResumeCommand } from "./commands/resume.js";
import { addRunsCommand } from "./commands/runs.js";
import { addServeCommand } from "./commands/serve.js";
import { addShowCommand } from "./commands/show.js";
import { addSkillsCommand } from "./commands/skills.js";
import { addStatsCommand } from "./commands/stats.js";
import { addTrustCommand } from "./commands/trust.js";
import { addWorkerCommand } from "./commands/worker.js";
import { EXIT_CODES, GATE_ERROR_EXIT_CODE } from "./define.js";
import { stripControlCharacters } from "./terminal/printable.js";

/** In the order that `--help` lists them. */
const COMMANDS = [
  addAskCommand,
  addResumeCommand,
  addDecideCommand,
  addPlanCommand,
  addGateCommand,
  addRunsCommand,
  addShowCommand,
  addExportCommand,
  addDeleteCommand,
  addBatchCommand,
  addEvalCommand,
  addCalibrateCommand,
  addStatsCommand,
  addInitCommand,
  addTrustCommand,
  addDoctorCommand,
  addModelsCommand,
  addChairmanReportCommand,
  addServeCommand,
  addMcpCommand,
  addSkillsCommand,
  addWorkerCommand,
];

export function buildProgram(): Command {
  const program = new Command("llm-council")
    .description("Several language models answer, rank each other blind, and a chairman writes one answer.")
    .version(VERSION)
    .exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}

export async function runProgram(args: readonly string[]): Promise<typeof process.exitCode> {
  const errorExitCode = args[0] === "gate" ? GATE_ERROR_EXIT_CODE : EXIT_CODES.usage;
  try {
    // MCP clients start the bare command.
    const defaultArgs = process.stdin.isTTY ? ["--help"] : ["mcp"];
    await buildProgram().parseAsync(args.length > 0 ? args : defaultArgs, { from: "user" });
    return process.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT_CODES.ok : errorExitCode;
    if (!(error instanceof CouncilError)) throw error;
    process.stderr.write(`${stripControlCharacters(error.message)}\n`);
    return errorExitCode;
  }
}
