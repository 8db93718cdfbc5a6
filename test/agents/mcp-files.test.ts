import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inSchema, TENT, TUNNEL } from "../schema/support.js";
import { connect } from "../serve/mcp-client.js";
import { startTestServer } from "../serve/support.js";
import { blocksIn, lookingUp, toolResultsIn } from "../support/provider.js";
import { MEMBERS, world } from "../support/world.js";

const query = "Is this right?";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

function writeOutside({ home }, name = "other") {
  mkdirSync(join(home, name));
  writeFileSync(join(home, name, "notes.txt"), "Kept elsewhere.");
  return join(home, name);
}

test("files are read from the working folder, through the secrets guard", async () => {
  const made = await world();
  made.write("src/a.ts", `const token = "${TOKEN}";`);
  made.write("src/.env", "A=1");
  const absolute = made.write("b.md", "Some notes.");
  const { data } = await (await connect(made)).use("consult_council", { query, files: ["src/*", absolute] });
  expect(blocksIn(made.provider.calls[0].prompt)).toEqual({
    "File: src/a.ts": 'const token = "[secret withheld]";',
    "File: b.md": "Some notes.",
  });
  expect(data.flags).toContain("secrets_withheld");
});

test("a path that leaves the workspace, or that members could not look up, is refused before any call", async () => {
  const made = await world();
  const outside = writeOutside(made);
  symlinkSync(outside, join(made.cwd, "link"));
  symlinkSync(join(outside, "notes.txt"), join(made.cwd, "notes.txt"));
  for (const name of [".env", ".git/config", ".council/notes", "dist/a.js"]) made.write(name, "A=1");
  made.write(".gitignore", "dist/");
  const { use } = await connect(made);
  const leaving = [
    join(outside, "notes.txt"),
    "../other/notes.txt",
    "../other/*",
    "link/notes.txt",
    "link/*",
    "link",
    "notes.txt",
    "*/../../other",
    "../other/absent",
  ];
  for (const path of leaving)
    for (const input of [{ files: [path] }, { repo: path }])
      expect(await use("consult_council", { query, ...input }), path).toMatchObject({
        isError: true,
        text: expect.stringContaining("outside the workspace"),
      });
  for (const path of [".env", ".git/config", ".council/notes", "dist/a.js"])
    expect((await use("consult_council", { query, files: [path] })).text, path).toMatch(/so it is not read/);
  expect(made.provider.calls).toEqual([]);
});

test.each(["modern", "legacy"])("the client's roots may be read too (%s)", async (era) => {
  const made = await world({ script: lookingUp([["read_file", { path: "notes.txt" }]]) });
  const { use } = await connect(made, { era, roots: [writeOutside(made, "my work")] });
  expect((await use("consult_council", { query, files: ["notes.txt"], repo: "." })).data.status).toBe("complete");
  expect(made.provider.calls[0].prompt).toContain("Kept elsewhere.");
  expect(toolResultsIn(made.provider.of("answer").at(-1)).join()).toContain("Kept elsewhere.");
});

test("over HTTP no path is read", async () => {
  const made = await startTestServer();
  made.write("a.md", "Some notes.");
  const { use } = await connect(made, { url: made.url });
  for (const input of [{ files: ["a.md"] }, { repo: "." }, { repo: true }, { repo: made.cwd }])
    expect((await use("consult_council", { query, ...input })).isError).toBe(true);
  expect(made.provider.calls).toEqual([]);
});

test("numbers, booleans, lists and schemas that arrive as strings are understood", async () => {
  const made = await world({ script: inSchema() });
  made.write("a.md", "Some notes.");
  const { use } = await connect(made);
  const strings = { max_usd: "5", wait_seconds: " 30", include_details: "True", repo: "false", continue_run: "" };
  for (const lists of [
    { models: JSON.stringify(MEMBERS.slice(0, 2)), files: '["a.md"]' },
    { models: MEMBERS.slice(0, 2).join(", "), files: "a.md" },
  ]) {
    const { data, text } = await use("consult_council", {
      query: "42",
      schema: JSON.stringify(TENT),
      ...strings,
      ...lists,
    });
    expect(data, text).toMatchObject({ question: "42", object: TUNNEL, members: [{}, {}] });
    expect(text).toContain("The members' answers");
    expect(made.provider.calls.at(-1).prompt).toContain("Some notes.");
  }
  expect(await use("consult_council", { query, max_usd: "a lot" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("max_usd"),
  });
});

test("an object is given whole or not at all", async () => {
  const made = await world();
  const { use } = await connect(made);
  for (const [count, isWhole] of [
    [1000, true],
    [9000, false],
  ]) {
    const list = Array.from({ length: count }, (_, at) => `item ${at}`);
    made.provider.script = inSchema(({ stage }) => (stage === "review" ? undefined : JSON.stringify(list)));
    const { data } = await use("consult_council", { query, schema: { type: "array" } });
    expect(data).toMatchObject(
      isWhole ? { object: list } : { object: null, next_step: expect.stringContaining("get_run") },
    );
  }
});

test("a server that was started in the home folder reads only the roots, by either of their names", async () => {
  const made = await world();
  const [outside, link] = [writeOutside(made), join(made.home, "link")];
  const file = made.write("a.md", "Some notes.");
  symlinkSync(made.cwd, link);
  const args = ["mcp", "--config", join(made.cwd, "llm_council.yaml")];
  const { use } = await connect({ ...made, cwd: made.home }, { args, roots: [link] });
  expect((await use("consult_council", { query, files: [join(outside, "notes.txt")] })).text).toContain(
    "outside the workspace",
  );
  expect((await use("consult_council", { query, files: [file], repo: "null", models: "[]" })).data.status).toBe(
    "complete",
  );
  const identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
  for (const command of [["init"], ["add", "a.md"], [...identity, "commit", "-m", "Add notes"]])
    execFileSync("git", command, { cwd: made.cwd, env: made.env, stdio: "ignore" });
  made.provider.calls.length = 0;
  await use("verify", {});
  expect(made.provider.calls[0].prompt).toContain("Some notes.");
});
