/** Keeps a path that an agent names inside its workspace, under the rules that a member's own lookups follow. */
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { keepStart } from "../core/rules/cut-text.js";
import { CouncilError } from "../core/schema/errors.js";
import { type Refusal, Repository, toInside } from "./repo/repository.js";

export interface ConfinedPath {
  folder: string;
  /** From `folder`. It may end in a glob. */
  relativePath: string;
  path: string;
}

const MAX_PATH_LENGTH = 1024;

const REFUSALS: Record<Exclude<Refusal, "missing" | "outside">, string> = {
  private: "is private to git or the council",
  ignored: "is ignored by git",
  credential: "is a credential file",
  special: "is not an ordinary file",
};

/** A relative path is taken from the first folder that has it. */
export function confinePath(written: string, allFolders: readonly string[]): ConfinedPath {
  // Desktop clients start their servers at the top of the file system, which is nobody's workspace.
  const folders = [...new Set(allFolders)].filter((folder) => dirname(folder) !== folder && existsSync(folder));
  const refuse = (problem: string): never => {
    throw new CouncilError("invalid_request", `${keepStart(written, 300)} ${problem}`);
  };
  if (written.length > MAX_PATH_LENGTH || written.includes("\0"))
    refuse("is not a path. Name a file, a folder or a glob.");
  const candidates = folders.flatMap((folder) => {
    const path = resolve(folder, written);
    // A workspace may be reached by two names, as /tmp is on macOS.
    const inside = toInside(folder, path) ?? toInside(realpathSync.native(folder), resolveLinks(path));
    if (inside === null) return [];
    const names = inside.split("/");
    const repository = new Repository(folder);
    const found = repository.locate(inside);
    // A glob is missing as a whole, so the number of its names that exist says which folder it is meant for.
    const depth = names.findLastIndex((_, at) => repository.locate(names.slice(0, at + 1).join("/")) !== "missing");
    return found === "outside" ? [] : { folder, relativePath: inside || ".", found, depth };
  });
  const [best] = candidates.sort((a, b) => b.depth - a.depth);
  if (!best)
    return refuse(
      folders.length > 0
        ? `is outside the workspace (${folders.join(", ")}), so it is not read. Send its text instead.`
        : "cannot be read, since the client has named no workspace and the server was started in none. Send its text instead.",
    );
  const { folder, relativePath, found } = best;
  if (typeof found === "string" && found !== "missing")
    refuse(`${REFUSALS[found]}, so it is not read. Leave it out, or send the text that matters.`);
  return { folder, relativePath, path: join(folder, relativePath.replaceAll("/", sep)) };
}

/** As far as the path exists. */
function resolveLinks(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(resolveLinks(dirname(path)), basename(path));
}
