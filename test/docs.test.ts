/** The reference pages name exactly what the code has: no less, and no more. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { buildProgram } from "../src/cli/program.js";
import { ENV_PATH_VARIABLES, ENV_SETTINGS } from "../src/config/environment.js";
import { translatePythonVariable } from "../src/config/python-settings.js";
import { settingsSchema } from "../src/config/schema.js";
import { URL_VARIABLE_NAMES } from "../src/config/url-variables.js";
import { API_KEY_VARIABLES } from "../src/config/vendors.js";
import { FAILURE_STATUSES, RESULT_FLAGS, TIERS } from "../src/core/schema/constants.js";
import { createCouncil, resultSchema } from "../src/index.js";
import { ROOT } from "./support/world.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const distinct = (names) => [...new Set(names)].sort();

/** The names in the first column of a page's tables, under the headings that `wanted` accepts. */
function documented(page, wanted: RegExp) {
  const sections = read(`docs/${page}.md`)
    .split(/^## /m)
    .filter((section) => wanted.test(section.split("\n")[0]));
  const cells = sections.flatMap((section) => [...section.matchAll(/^\| (`[^|]+) \|/gm)].map(([, cell]) => cell));
  return distinct(cells.flatMap((cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, name]) => name)));
}

function pathsIn(schema, path = [], stop = (_schema, _path) => undefined) {
  const inner = schema.items ?? schema.anyOf?.find(({ type }) => type !== "null");
  if (inner && !schema.prefixItems) return pathsIn(inner, path, stop);
  const stopped = stop(schema, path);
  if (stopped) return stopped;
  if (schema.properties)
    return Object.entries(schema.properties).flatMap(([key, field]) => pathsIn(field, [...path, key], stop));
  return schema.additionalProperties?.properties
    ? pathsIn(schema.additionalProperties, [...path, "NAME"], stop)
    : [path.join(".")];
}

test("result fields, failures and flags", () => {
  const schema = z.toJSONSchema(resultSchema);
  const fields = pathsIn(schema, [], (_, path) =>
    path[0] === "usage" && path.length === 2 ? [path.join(".")] : undefined,
  );
  expect(documented("result", /^Fields/)).toEqual(distinct(fields));
  expect(documented("result", /^Usage/)).toEqual(distinct(pathsIn(schema.properties.usage.properties.total)));
  expect(documented("result", /^Failures/)).toEqual(distinct(FAILURE_STATUSES));
  expect(documented("result", /^Flags/)).toEqual(distinct(RESULT_FLAGS));
});

test("event types", () => {
  const types = [...read("src/core/schema/events.ts").matchAll(/\btype: "([^"]+)"/g)].map(([, type]) => type);
  expect(documented("result", /^Events/)).toEqual(distinct(types));
});

test("settings", () => {
  const seats = (schema, path) =>
    schema.properties?.reasoning_effort && [
      path.join("."),
      ...Object.keys(schema.properties).map((key) => `SEAT.${key}`),
    ];
  const paths = pathsIn(z.toJSONSchema(settingsSchema), [], seats).map((path) =>
    path.replace(new RegExp(`\\.(${TIERS.join("|")})\\.`), ".TIER."),
  );
  expect(documented("settings", /^(?!Environment)/)).toEqual(distinct(paths));
});

test("environment variables", () => {
  const own = [...Object.keys(ENV_SETTINGS), ...ENV_PATH_VARIABLES].map((name) => `LLM_COUNCIL_${name}`);
  expect(documented("settings", /^Environment/)).toEqual(
    distinct([
      ...API_KEY_VARIABLES,
      ...URL_VARIABLE_NAMES,
      ...own.map((name) => name.replace(/MODELS_\w+/, "MODELS_TIER")),
    ]),
  );
  // LLM_COUNCIL_STAGE is set for a command, not read.
  const known = [...own, "LLM_COUNCIL_MODELS_TIER", "LLM_COUNCIL_STAGE"];
  for (const page of PAGES)
    for (const name of read(page).match(/LLM_COUNCIL_[A-Z_]+/g) ?? [])
      if (!translatePythonVariable(name, "1")) expect(known, page).toContain(name);
});

test("commands, and the options of ask", () => {
  const { commands } = buildProgram();
  expect(documented("cli", /^Commands/)).toEqual(distinct(commands.map((command) => command.name())));
  const options = commands.find((command) => command.name() === "ask").options.map(({ long }) => long);
  expect(distinct([...documented("cli", /^Options/), "--config"])).toEqual(distinct(options));
});

test.each(PAGES)("%s has no dead link, unknown command or flag, or example of bad settings", (page) => {
  const text = read(page);
  for (const [, target, anchor] of text.matchAll(/\]\((?!https?:|javascript:)([^)#]*)(?:#([^)]+))?\)/g)) {
    const path = target ? join(dirname(page), target) : page;
    expect(existsSync(join(ROOT, path)), path).toBe(true);
    const slugs = () =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    if (anchor) expect(slugs(), path).toContain(anchor);
  }
  const { commands } = buildProgram();
  for (const [, name, rest] of text.matchAll(/(?:^|[`$|] ?)llm-council ([a-z-]+)([^`|\n#]*)/gm)) {
    const command = commands.find((each) => each.name() === name);
    const inner = command?.commands.find((each) => rest.startsWith(` ${each.name()}`));
    const flags = (inner ?? command)?.options.map(({ long }) => long);
    expect(flags, name).toEqual(expect.arrayContaining(rest.match(/--(?!help)[a-z-]+/g) ?? []));
  }
  for (const [, yaml] of text.matchAll(
    /^```yaml\n((?:council|tiers|gateways|sequential|evidence|server|prices):[\s\S]*?)^```/gm,
  )) {
    const env = Object.fromEntries([...yaml.matchAll(/\$\{(\w+)/g)].map(([, name]) => [name, "a-test-value"]));
    expect(createCouncil({ settings: parse(yaml), env }).internals.settings.warnings).toEqual([]);
  }
});
