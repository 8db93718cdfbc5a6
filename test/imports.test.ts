import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, world } from "./support/world.js";

const HOOK = new URL("support/log-imports.js", import.meta.url);

/** The packages, and the files of ours, that a command loads. */
async function listImports(args: string[]) {
  const { cli, home } = await world();
  const log = join(home, "imports.log");
  const { code } = await cli(args, { env: { NODE_OPTIONS: `--import ${HOOK}`, IMPORT_LOG: log } });
  expect(code).toBe(0);
  const urls = readFileSync(log, "utf8").split("\n");
  const unique = (pattern) => [...new Set(urls.flatMap((url) => pattern.exec(url)?.[1] ?? []))].sort();
  return {
    packages: unique(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/),
    files: unique(/^(?!.*node_modules).*\/dist\/(.*)\.js$/),
  };
}

test("--help loads the argument parser and no command's work", async () => {
  const { packages, files } = await listImports(["--help"]);
  expect(packages).toEqual(["commander"]);
  expect(files).toEqual([
    "cli/define",
    "cli/main",
    "cli/program",
    "cli/terminal/printable",
    "config/version",
    "core/schema/constants",
    "core/schema/errors",
  ]);
});

test("a plain question loads no server, reader, tool, gate or vendor SDK", async () => {
  const { packages, files } = await listImports(["ask", "Which?"]);
  const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(packages.filter((name) => name in dependencies || name in peerDependencies)).toEqual([
    "commander",
    "dotenv",
    "eventsource-parser",
    "fastest-levenshtein",
    "jsonrepair",
    "marked",
    "p-queue",
    "string-width",
    "undici",
    "wrap-ansi",
    "yaml",
    "zod",
  ]);
  const unused = /^(server|batch|eval|providers\/local|tools\/\w+|gate\/(change|findings|prompts))\/|^store\/postgres$/;
  expect(files.filter((file) => unused.test(file))).toEqual([]);
});
