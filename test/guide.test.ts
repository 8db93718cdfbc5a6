/** Runs the guide's own commands, in order, with the guide's own settings and questions. */
import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { answersIn, ballotFor } from "./support/provider.js";
import { CLI, ROOT, world } from "./support/world.js";

const guide = readFileSync(join(ROOT, "docs/guide.md"), "utf8");
const blocksOf = (language: string) =>
  [...guide.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, own, text]) => (own === language ? text : []));

function script(call) {
  if (call.prompt.includes("Review this code change") || call.prompt.includes("Merge their findings"))
    return { text: '{"findings": []}', cost: 0 };
  if (call.prompt.includes("this ticket"))
    return { text: `Answer: ${/charged|invoice/.test(call.prompt) ? "billing" : "support"}`, cost: 0 };
  if (call.stage !== "review") return { cost: 0 };
  const positions = Object.fromEntries(
    answersIn(call.prompt).map(([letter, text]) => [letter, text.includes("LWO") ? "Speed" : "Simplicity"]),
  );
  return { text: ballotFor(call, { disputes: [{ topic: "What matters", type: "value", positions }] }), cost: 0 };
}

test("every command of the guide works", { timeout: 300_000 }, async () => {
  const { provider, write, cwd, env } = await world({ script, listed: ["owl", "hare", "tern", "camel"] });
  write("llm_council.yaml", blocksOf("yaml")[0].replace("http://127.0.0.1:8080/v1", provider.url));
  const [header, ...rows] = blocksOf("csv")[0].trim().split("\n");
  write(
    "questions.csv",
    [header, ...Array.from({ length: 30 }, (_, at) => rows[at % 2].replace("Which", `${at}. Which`))].join("\n"),
  );
  const command = write("../bin/llm-council", `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@" </dev/null\n`);
  chmodSync(command, 0o755);
  const run = async (line: string) => {
    const { stdout, stderr } = await promisify(execFile)("sh", ["-c", line], {
      cwd,
      env: { ...env, PATH: `${dirname(command)}:${env.PATH}` },
    });
    return stdout + stderr;
  };
  const commit = "git -c user.name=t -c user.email=t@example.invalid commit -qm";
  write("README.md", "We run 40 jobs a second.\n");
  write("queue.js", "export const retries = 3;\n");
  await run(
    `git init -qb main && git add README.md && ${commit} one && git checkout -qb work && git add queue.js && ${commit} two`,
  );

  const expected = [
    /ready/i,
    /README\.md/,
    /Yours to decide/,
    /An answer marked LWO/,
    /Settled by your ruling/,
    /Synthesis by lab\/camel/,
    /«queue»/,
    /decision\.md|^$/,
    /queue\.js/,
    /pass/i,
    /best member/,
    /billing/,
    /lab\/camel/,
    /panel\.json/,
    /billing/,
  ];
  const commands = blocksOf("sh").flatMap((block) => block.trim().split("\n"));
  expect(commands).toHaveLength(expected.length);
  for (const [at, line] of commands.entries()) expect(await run(line), line).toMatch(expected[at]);
  expect(readFileSync(join(cwd, "decision.md"), "utf8")).toMatch(
    /Turn 1.*We are four people.*Turn 2.*Which parts of our code/s,
  );
  expect(provider.calls.findLast(({ prompt }) => prompt.includes("Which parts")).prompt).toMatch(
    /40 jobs a second.*We are four people/s,
  );
});

test("eval says that a price which is set later does not reach its saved answers", async () => {
  const { cli, write, configure } = await world({ script: () => "Answer: 2" });
  write("questions.csv", "question,gold\nOne and one?,2\n");
  const evaluate = async () =>
    Object.values(await cli(["eval", "questions.csv", "--models", "acme/owl,bolt/hare"])).join();
  expect(await evaluate()).not.toContain("set later");
  const price = { input: 1, output: 2 };
  configure({ prices: { "acme/owl": price, "bolt/hare": price, "dune/camel": price } });
  expect(await evaluate()).toContain("A price that is set later does not reach them");
});
