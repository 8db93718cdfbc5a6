import type { Command } from "commander";

export interface SkillsInstallFlags {
  target?: string;
  user?: boolean;
  force?: boolean;
}

export function addSkillsCommand(program: Command): void {
  program
    .command("skills")
    .description("teach a coding agent when and how to use the council")
    .command("install")
    .description("write the skill to .claude/skills and .agents/skills in this folder")
    .option("--user", "write it to those folders in your home folder, for every project")
    .option("--target <folder>", "write it to this folder of skills instead, such as .github/skills")
    .option("--force", "replace a skill of the same name that differs")
    .action(async (flags: SkillsInstallFlags) => (await import("../actions/skills.js")).installSkillCommand(flags));
}
