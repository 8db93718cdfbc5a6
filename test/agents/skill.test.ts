import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { buildProgram } from "../../src/cli/program.js";
import { gateResultSchema, resultSchema } from "../../src/index.js";
import { MCP_TOOLS } from "../../src/server/mcp/tools.js";
import { ROOT, world } from "../support/world.js";

const SKILL = readFileSync(join(ROOT, "skills/llm-council/SKILL.md"), "utf8");

test("it is installed where agents look, and a changed copy is replaced only when forced", async () => {
  const { cli, cwd, home, write } = await world();
  const read = (...folder) => readFileSync(join(...folder, "llm-council/SKILL.md"), "utf8");
  for (const _ of [1, 2]) expect((await cli(["skills", "install"])).code).toBe(0);
  expect([read(cwd, ".claude/skills"), read(cwd, ".agents/skills")]).toEqual([SKILL, SKILL]);
  expect(existsSync(join(home, ".claude"))).toBe(false);

  write("own/llm-council/SKILL.md", "Mine.");
  expect(await cli(["skills", "install", "--target", "own"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--force"),
  });
  expect(read(cwd, "own")).toBe("Mine.");
  await cli(["skills", "install", "--target", "own", "--force"]);
  await cli(["skills", "install", "--user"]);
  expect([read(cwd, "own"), read(home, ".agents/skills")]).toEqual([SKILL, SKILL]);
});

test("it follows the Agent Skills format, and names only flags, tools and fields that exist", () => {
  const { name, description } = parse(SKILL.split("---\n")[1]);
  expect([name, description.length <= 1024]).toEqual(["llm-council", true]);
  const flags = buildProgram().commands.flatMap(({ options }) => options.map(({ long }) => long));
  expect(flags).toEqual(expect.arrayContaining(SKILL.match(/--[a-z][a-z-]+/g)));
  const known = [resultSchema, gateResultSchema, MCP_TOOLS.consult_council.inputSchema.out].flatMap(({ shape }) =>
    Object.keys(shape),
  );
  const names = [...SKILL.matchAll(/`([a-z]+_[a-z_]+)`/g)].map(([, word]) => word);
  expect([...known, ...Object.keys(MCP_TOOLS)]).toEqual(expect.arrayContaining(names));
});
