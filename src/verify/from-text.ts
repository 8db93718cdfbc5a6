/** A change given as text: a unified diff, or whole files. Neither needs a repository. */
import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { parsePatch, type StructuredPatch } from "diff";
import { CouncilError, messageOf } from "../schema/errors.js";
import {
  CHANGE_LIMITS,
  type Change,
  type ChangedFile,
  changeTooLarge,
  isWithin,
  leftOutNotice,
  pathsOf,
} from "./change.js";
import { type Reason, Rules, reasonForBinary } from "./omissions.js";
import type { ChangeOptions } from "./options.js";
import type { Omission } from "./result.js";
import { repositoryAt, rulesAt } from "./revisions.js";

interface Given extends ChangedFile {
  /** Why it cannot be read, whatever its name. */
  lacks?: Reason;
}

const LONGEST_PATH = 1024;

export async function changeFromText({ diff, files = [], paths = [], cwd }: ChangeOptions): Promise<Change> {
  const bytes = files.reduce((sum, { content }) => sum + Buffer.byteLength(content), Buffer.byteLength(diff ?? ""));
  if (bytes > CHANGE_LIMITS.bytes) throw changeTooLarge();
  const all = diff === undefined ? files.map(wholeFile) : filesIn(diff);
  const touched = all.flatMap(pathsOf);
  if (touched.some((path) => path.length > LONGEST_PATH))
    throw new CouncilError("too_large", `A path in the change is longer than ${LONGEST_PATH} characters. Shorten it.`);
  const git = cwd === undefined ? null : await repositoryAt(cwd).catch(() => null);
  // HEAD may hold the change already, so a rule file that the change touches is not heeded.
  const rules = git ? await rulesAt(git, "HEAD", touched, touched) : new Rules();

  const chosen = paths.map((path) => posix.normalize(`${path}/`).replace(/^\.\/$|\/$/, ""));
  const given = chosen.length === 0 ? all : all.filter((file) => chosen.some((path) => isWithin(file, path)));
  const omitted = new Map<string, Omission>();
  for (const file of given) {
    const reason = rules.forFile(file) ?? file.lacks;
    if (reason) omitted.set(file.path, { path: file.path, reason });
  }
  // A series of patches may give one path both ways, and then neither account of it is whole.
  for (const file of given)
    if (omitted.has(file.path) && !rules.forFile(file) && !file.lacks)
      omitted.set(file.path, { path: file.path, reason: "no_diff" });
  return {
    title: diff === undefined ? "the given files" : "the given diff",
    root: git ? realpathSync.native(git.folder) : (cwd ?? null),
    files: given.filter(({ path }) => !omitted.has(path)),
    omitted: [...omitted.values()],
    touched,
    notices: leftOutNotice(all.length - given.length),
  };
}

function wholeFile({ path, content }: { path: string; content: string }): Given {
  const lines = content === "" ? [] : content.replace(/\n$/, "").split("\n");
  return {
    path: posix.normalize(path),
    status: "whole file",
    hunks: [{ oldStart: 1, newStart: 1, lines: lines.map((line) => `+${line}`) }],
    lacks: content.includes("\0") ? reasonForBinary(path, content) : undefined,
  };
}

function filesIn(diff: string): Given[] {
  const text = tidied(diff);
  if (/^diff --(cc|combined) /m.test(text))
    throw notADiff(
      "it is a merge's combined diff, which leaves changes out. Use --snapshot, or `git diff MERGE^ MERGE`",
    );
  const only = /^Only in .*/m.exec(text)?.[0];
  if (only) throw notADiff(`it says "${only}" without showing the file. Make it with \`diff -ruN\``);

  let patches: StructuredPatch[];
  try {
    patches = parsePatch(text).filter(({ isGit, newFileName, hunks }) => isGit || newFileName || hunks.length > 0);
  } catch (error) {
    // The parser quotes the line that it stopped at, which may hold a secret.
    throw notADiff(`${messageOf(error).replace(/(invalid line).*/s, "an $1")}. It may be cut short; make it again`);
  }
  if (patches.length === 0 && text.trim()) throw notADiff("it names no file. Pipe in what `git diff` prints");
  return patches.map(fileOf);
}

/** Undoes what a terminal, a mailer or Windows did to a diff, and gives a header to each change that the parser would skip. */
function tidied(diff: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are git's colours
  const plain = /^\x1b\[[\d;]*m(diff|commit) /m.test(diff) ? diff.replace(/\x1b\[[\d;]*m/g, "") : diff;
  return plain
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .replace(/\n-- \n(?=\d+\.\d+.*\n)/g, "\n\n")
    .replace(/\nGIT binary patch\n/g, "\nBinary files differ\n")
    .replace(/^(?:index .*\n)?Binary files (.{1,500}?) and (.{1,500}) differ$/gm, (said, before, after) =>
      said.startsWith("index ") ? said : `diff --git a/${unprefixed(before)} b/${unprefixed(after)}\n${said}`,
    )
    .replace(/^Submodule (.{1,500}) [\da-f]{4,64}\.\..*$/gm, "diff --git a/$1 b/$1\nnew mode 160000")
    .replace(/^diff --git (?!"?a\/)(?:[iwco]\/(.{1,500}) [iwco]\/\1|(.{1,500}) \2)$/gm, "diff --git a/$1$2 b/$1$2");
}

const unprefixed = (name: string): string => name.replace(/^[ab]\//, "");

function fileOf(patch: StructuredPatch): Given {
  const { oldFileName, newFileName, oldMode, newMode, hunks } = patch;
  if (!oldFileName || !newFileName) throw notADiff("a change in it has no file's name. Make it with `git diff`");
  if (hunks.some(({ oldStart }) => Number.isNaN(oldStart)))
    throw notADiff(`a hunk of ${newFileName} has no line numbers`);
  const [before, after] = [oldFileName, newFileName].map((name) => (name === "/dev/null" ? undefined : name));
  const hasPrefixes = before !== after && [before, after].every((name) => !name || /^[abiwco]\//.test(name));
  const [old, now] = [before, after].map((name) => name && posix.normalize(hasPrefixes ? name.slice(2) : name));
  const path = now ?? old ?? newFileName;
  const isBare = hunks.length === 0 && !(patch.isRename || patch.isCopy || patch.isCreate || patch.isDelete || newMode);
  const isSubmodule = [oldMode, newMode].includes("160000") || /^[+-]Subproject commit /.test(hunks[0]?.lines[0] ?? "");
  return {
    path,
    from: old === path ? undefined : old,
    status: patch.isCreate || !old ? "added" : patch.isDelete || !now ? "deleted" : "modified",
    oldMode,
    newMode,
    hunks,
    lacks: patch.isBinary ? reasonForBinary(path) : isSubmodule ? "submodule" : isBare ? "no_diff" : undefined,
  };
}

function notADiff(problem: string): CouncilError {
  return new CouncilError("invalid_request", `The diff cannot be read: ${problem}.`);
}
