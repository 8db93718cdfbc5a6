import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { CouncilError, getErrorMessage } from "../../core/schema/errors.js";
import type { SkillsInstallFlags } from "../commands/skills.js";
import { print } from "../terminal/print.js";

const SKILL_PATH = "llm-council/SKILL.md";
/** Claude Code reads the first. Codex, Cursor, Copilot and Gemini CLI read the second. */
const SKILL_FOLDERS = [".claude/skills", ".agents/skills"];

export function installSkillCommand({ target, user, force }: SkillsInstallFlags): void {
  if (target !== undefined && user)
    throw new CouncilError("invalid_request", "--target and --user each say where the skill goes. Give only one.");
  const skill = readFileSync(new URL(`../../../skills/${SKILL_PATH}`, import.meta.url), "utf8");
  const folders = target ? [target] : SKILL_FOLDERS.map((folder) => join(user ? homedir() : ".", folder));
  const paths = folders.map((folder) => join(folder, SKILL_PATH));
  try {
    const differing = paths.filter(
      (path) => statSync(path, { throwIfNoEntry: false }) && readFileSync(path, "utf8") !== skill,
    );
    if (differing.length > 0 && !force)
      throw new CouncilError(
        "conflict",
        `${differing[0]} differs from this version's skill, and may hold your own changes. Add --force to replace it.`,
      );
    for (const path of paths) {
      mkdirSync(dirname(path), { recursive: true });
      // A link that came with a checkout is replaced, and never written through.
      rmSync(path, { force: true });
      writeFileSync(path, skill);
      print(`Wrote ${path}`);
    }
  } catch (cause) {
    if (cause instanceof CouncilError) throw cause;
    const message = `The skill could not be written (${getErrorMessage(cause)}). Name another folder with --target.`;
    throw new CouncilError("invalid_request", message, { cause });
  }
}
