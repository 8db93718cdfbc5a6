import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { answersIn } from "./support/provider.js";
import { ROOT, world } from "./support/world.js";

async function example(name) {
  const { cwd, env, provider } = await world();
  const { stdout } = await promisify(execFile)(process.execPath, [join(ROOT, "examples", name)], { cwd, env });
  return { stdout, provider };
}

test("ask.js", async () => {
  expect((await example("ask.js")).stdout).toBe("synthesis by dune/camel:\nThe synthesis marked LEMAC.\n");
});

test("own-topology.js", async () => {
  const { stdout, provider } = await example("own-topology.js");
  expect(stdout).toBe("The synthesis marked LEMAC.\n");
  expect(provider.modelsOf("revise").sort()).toEqual(["acme/owl", "bolt/hare"]);
  expect(answersIn(provider.of("synthesis")[0].prompt)).toHaveLength(2);
});

test("own-prompt.yaml", async () => {
  const { cli, provider, write } = await world();
  const gateway = `gateways: { default: lab, providers: { lab: { base_url: "${provider.url}" } } }\n`;
  const config = write("own.yaml", readFileSync(join(ROOT, "examples/own-prompt.yaml"), "utf8") + gateway);
  expect((await cli(["ask", "q", "--config", config])).code).toBe(0);
  expect(provider.of("review")[0].prompt).toMatch(/^You are on call/);
  expect(provider.of("synthesis")[0].prompt).toMatch(/^Write a numbered runbook/);
});
