import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numberedLines, repository } from "./support.js";

const UNSTAGED = { unstaged: true };

test("the working folder is read against the index, as git diff shows it", async () => {
  const base = {
    "a.js": numberedLines(80),
    "gone.js": "gone();\n",
    "run.sh": "ls\n",
    "same.js": "same();\n",
    end: "a\nb",
  };
  const { git, stage, write, cwd, council, json, sent } = await repository({ base });
  stage({ "staged.js": "staged();\n", "a.js": numberedLines(81) });
  write("a.js", numberedLines(81).replace("= 40;", "= -1;"));
  write("same.js", "same();\n");
  write("end", "a\nb\n");
  write("intended.js", "intended();\n");
  git("add", "--intent-to-add", "intended.js");
  rmSync(join(cwd, "gone.js"));
  chmodSync(join(cwd, "run.sh"), 0o755);
  const filesOf = async (options) =>
    (await council().previewVerify(options)).parts[0].files.map(({ content }) => content);
  expect(await filesOf(UNSTAGED)).toEqual(await filesOf({ diff: git("diff", "-U15") }));
  expect(await json(["gate", "--unstaged"])).toMatchObject({
    exit_code: 0,
    commit: null,
    coverage: { reviewed: ["a.js", "end", "gone.js", "intended.js", "run.sh"], omitted: [] },
  });
  expect(sent()).toContain("File: intended.js (added)");
  expect(sent()).not.toContain("staged()");
});

test("untracked files are reviewed and named, unless git ignores them or they hold credentials", async () => {
  const base = { ".gitignore": "dist/\n", "old.js": numberedLines(9), "prod.env": "A=UNSENT\n" };
  const { git, write, verify, sent, cwd } = await repository({ base });
  git("rm", "-q", "--cached", "llm_council.yaml");
  write("lib/new.js", "fresh();\n");
  write("dist/out.js", "UNSENT\n");
  write("local.env", "B=UNSENT\n");
  writeFileSync(Buffer.from(`${cwd}/caf\xe9.js`, "latin1"), "sip();\n");
  renameSync(join(cwd, "old.js"), join(cwd, "renamed.js"));
  renameSync(join(cwd, "prod.env"), join(cwd, "prod.txt"));
  const { coverage, notices } = await verify({ ...UNSTAGED, cwd: "lib" });
  expect(coverage).toEqual({
    reviewed: ["caf<0xE9>.js", "lib/new.js", "llm_council.yaml", "renamed.js"],
    omitted: [
      { path: "local.env", reason: "secret" },
      { path: "prod.txt", reason: "moved" },
    ],
  });
  expect(notices.join()).toMatch(/count as added: .*lib\/new.js/);
  for (const text of ["1 + fresh();", "1 + sip();", "renamed.js (was old.js)"]) expect(sent()).toContain(text);
  expect(sent()).not.toContain("UNSENT");
});

test("with a base it is everything since the merge base, and chosen paths narrow it", async () => {
  const { git, commit, stage, write, council } = await repository({
    base: { "old.js": numberedLines(40), "kept.js": "kept();\n" },
  });
  git("switch", "-qc", "topic");
  commit({ "one.js": "one();\n", "undone.js": "undone();\n", "old.js": null, "new.js": numberedLines(41) });
  stage({ "two.js": "two();\n", "undone.js": null });
  write("two.js", "three();\n");
  const filesOf = async (more) =>
    (await council().previewVerify({ ...UNSTAGED, base: "main", ...more })).parts[0].files;
  expect((await filesOf({})).map(({ name }) => name)).toEqual([
    "new.js (was old.js)",
    "one.js (added)",
    "two.js (added)",
  ]);
  expect(await filesOf({ paths: ["two.js", "kept.js"] })).toEqual([
    { name: "two.js (added)", content: "1 + three();" },
    { name: "kept.js (whole file)", content: "1 + kept();" },
  ]);
});

test("nothing in the repository runs, hides an edit or is written", async () => {
  const names = ["assumed.js", "filtered.js", "skipped.js", "timed.js"];
  const base = {
    ".gitattributes": "*.js filter=own diff=own\n",
    "removed.js": "check();\n",
    ...Object.fromEntries(names.map((name) => [name, "old();\n"])),
  };
  const { git, write, verify, sent, home, cwd } = await repository({ base });
  utimesSync(join(cwd, "timed.js"), 1000, 1000);
  git("add", "timed.js");
  git("update-index", "--assume-unchanged", "assumed.js");
  git("update-index", "--skip-worktree", "skipped.js", "removed.js");
  const program = write(".git/hooks/post-index-change", `#!/bin/sh\ntouch ${home}/ran\n`);
  chmodSync(program, 0o755);
  for (const key of ["diff.external", "diff.own.textconv", "filter.own.clean", "filter.own.process", "core.fsmonitor"])
    git("config", key, program);
  git("config", "core.trustctime", "false");
  for (const [index, name] of names.entries()) write(name, `ne${index}();\n`);
  utimesSync(join(cwd, "timed.js"), 1000, 1000);
  rmSync(join(cwd, "removed.js"));
  const listGitFolder = () =>
    readdirSync(join(cwd, ".git"), { recursive: true }).map((name) => [
      name,
      statSync(join(cwd, ".git", name)).mtimeMs,
    ]);
  const before = listGitFolder();
  await verify({ ...UNSTAGED, repo: true });
  for (const line of [...names.map((_, index) => `1 + ne${index}();`), "1 - check();"]) expect(sent()).toContain(line);
  expect([existsSync(join(home, "ran")), listGitFolder()]).toEqual([false, before]);
});

test("converted line endings, a filter's output and a sparse checkout are not changes", async () => {
  const base = {
    ".gitattributes": "*.bat text eol=crlf\n*.dat filter=upper\n",
    "a.bat": "a\nb\n",
    "b.bat": "b\n",
    "x.dat": "stored\n",
    "far/a.js": "far();\n",
  };
  const { git, write, council, cwd } = await repository({ base });
  git("config", "filter.upper.clean", "tr A-Z a-z | tr -d '!'");
  // Git may not record the new times of a file that was rewritten within one second, at the same size.
  write("x.dat", "STORED!\n");
  git("sparse-checkout", "set", "near");
  git("add", "x.dat");
  utimesSync(join(cwd, ".git/index"), new Date(), new Date(Date.now() + 1000));
  write("a.bat", "a\r\nc\r\n");
  write("b.bat", "b\r\n");
  expect((await council().previewVerify(UNSTAGED)).parts[0].files).toEqual([
    { name: "a.bat (modified)", content: "1   a\n2 - b\n2 + c" },
  ]);
});

test("a link is never followed", async () => {
  const { verify, sent, cwd, home } = await repository({ base: { "lib/a.js": "a();\n" } });
  mkdirSync(join(home, "private"));
  writeFileSync(join(home, "private/a.js"), "UNSENT\n");
  rmSync(join(cwd, "lib"), { recursive: true });
  symlinkSync("../private", join(cwd, "lib"));
  symlinkSync("../private/a.js", join(cwd, "b.js"));
  expect((await verify(UNSTAGED)).coverage.reviewed).toEqual(["b.js", "lib", "lib/a.js"]);
  expect(sent()).not.toContain("UNSENT");
});

test("a submodule with edits of its own is unclear, and a conflict or no change is refused", async () => {
  const { git, commit, write, verify } = await repository({ base: { "a.js": "a();\n" } });
  await expect(verify(UNSTAGED)).rejects.toThrow("nothing to review in the unstaged changes");
  write("inner/b.js", "b();\n");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Begin"],
  ])
    git("-C", "inner", ...args);
  commit();
  write("a.js", "edited();\n");
  expect((await verify(UNSTAGED)).exit_code).toBe(0);
  write("inner/b.js", "edited();\n");
  expect((await verify(UNSTAGED)).coverage.omitted).toEqual([{ path: "inner", reason: "submodule" }]);
  git("stash", "-q");
  commit({ "a.js": "other();\n" });
  expect(() => git("stash", "pop")).toThrow();
  await expect(verify(UNSTAGED)).rejects.toThrow("a.js has an unresolved conflict");
});

test("a credential file that is renamed and edited is not sent, whether or not the rename is staged", async () => {
  const { git, write, verify, sent, cwd } = await repository({ base: { "prod.env": "A=UNSENT\nB=2\n" } });
  const move = () => write("settings.txt", "A=UNSENT\nB=2\nC=3\n");
  const coverage = { reviewed: ["app.js"], omitted: [{ path: "settings.txt", reason: "moved" }] };
  write("app.js", "app();\n");
  git("mv", "prod.env", "settings.txt");
  move();
  expect((await verify(UNSTAGED)).coverage).toEqual(coverage);
  git("reset", "-q");
  expect((await verify({ ...UNSTAGED, cwd })).coverage).toEqual(coverage);
  expect((await verify({ ...UNSTAGED, base: "HEAD" })).coverage).toEqual(coverage);
  expect(sent()).not.toContain("UNSENT");
});

test("a long new file that quotes a deleted credential file is no rename of it", async () => {
  const { git, write, verify } = await repository({ base: { ".npmrc": "engine-strict=true\n" } });
  git("rm", "-q", ".npmrc");
  write("CONTRIBUTING.md", "To refuse older versions of Node, put this in your settings:\n\nengine-strict=true\n");
  expect((await verify(UNSTAGED)).coverage.reviewed).toEqual(["CONTRIBUTING.md"]);
});

test("a nested worktree is named in a notice, and another repository is unclear", async () => {
  const { git, write, verify } = await repository();
  git("worktree", "add", "-q", ".worktrees/topic");
  write("app.js", "app();\n");
  const { exit_code, notices } = await verify(UNSTAGED);
  expect([exit_code, notices.join()]).toEqual([0, expect.stringContaining("not reviewed: .worktrees/topic/")]);
  git("init", "-q", "inner");
  expect((await verify(UNSTAGED)).coverage.omitted).toEqual([{ path: "inner", reason: "submodule" }]);
});

test("a file that was committed with CRLF keeps it under autocrlf", async () => {
  const { git, write, verify, shown } = await repository({ base: { "a.js": "1\r\n2\r\n", "b.js": "1\n2\n" } });
  git("config", "core.autocrlf", "true");
  for (const name of ["a.js", "b.js"]) write(name, "1\r\n3\r\n");
  await verify(UNSTAGED);
  const edit = "1   1\n2 - 2\n2 + 3";
  expect(shown()).toEqual({ "File: a.js (modified)": edit, "File: b.js (modified)": edit });
});
