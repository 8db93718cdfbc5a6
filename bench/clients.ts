/**
 * Runs the clients that need Python against `serve`, with scripted models.
 * Usage: tsx bench/clients.ts BIN AIDER, where the folder BIN has `python` with the openai package, and `llm`.
 */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { visiting } from "../test/agents/support.js";
import { inSchema } from "../test/schema/support.js";
import { startProvider } from "../test/support/provider.js";

const [bin = "", aider = ""] = process.argv.slice(2).map((path) => resolve(path));
const home = mkdtempSync(join(tmpdir(), "clients-"));
const EDIT = "tent.py\n```\n<<<<<<< SEARCH\nPEOPLE = 2\n=======\nPEOPLE = 3\n>>>>>>> REPLACE\n```";
// The scripted chairman writes an edit only if aider's format reached it as instructions.
const editing = ({ stage, body }) =>
  stage === "synthesis" && body.messages[0].content.includes("<<<<<<< SEARCH") ? EDIT : undefined;
const provider = await startProvider(inSchema((call) => visiting()(call) ?? editing(call)));
const proxies = { HTTPS_PROXY: provider.origin, HTTP_PROXY: provider.origin, NO_PROXY: "127.0.0.1" };
const env = {
  PATH: process.env.PATH,
  HOME: home,
  LLM_USER_PATH: home,
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  ...proxies,
};
const write = (name: string, content: unknown): void => writeFileSync(join(home, name), JSON.stringify(content));
write("llm_council.yaml", {
  council: { models: ["acme/owl", "bolt/hare", "cove/tern"], chairman: "dune/camel" },
  gateways: { default: "lab", providers: { lab: { base_url: provider.url } } },
});
const server = spawn(process.execPath, [resolve("dist/cli/main.js"), "serve", "--port", "0"], {
  cwd: home,
  env,
  stdio: ["ignore", "pipe", "ignore"],
});
const url = `${/http:\S+/.exec(String(await once(server.stdout, "data")))?.[0]}/v1`;
write("extra-openai-models.yaml", [
  { model_id: "council", model_name: "council", api_base: url, supports_schema: true, supports_tools: true },
]);

async function check(
  name: string,
  [program, ...args]: string[],
  wanted: RegExp,
  calls: number,
  read = (out: string) => out,
): Promise<void> {
  provider.calls.length = 0;
  const running = promisify(execFile)(program, args, { cwd: home, env });
  running.child.stdin?.end();
  const output = await running.then(
    ({ stdout }) => read(stdout),
    (error) => `${error}`,
  );
  const isRight = wanted.test(output) && provider.calls.length === calls;
  console.log(
    `${isRight ? "ok    " : "FAILED"} ${name}: ${provider.calls.length} calls${isRight ? "" : `\n${output}`}`,
  );
  if (!isRight) process.exitCode = 1;
}

const JOBS = {
  text: { wanted: /^The synthesis marked LEMAC\.\n$/, calls: 7, flags: [] },
  schema: { wanted: /^\{"tent":"tunnel","people":3\}\n$/, calls: 7, flags: ["--schema", "tent, people int"] },
  tools: {
    wanted: /Seen: sun in Oslo, sun in Lima, sun in Pune, sun in Cork\./,
    calls: 11,
    flags: [
      "--chain-limit",
      "9",
      "--functions",
      'def weather(city: str) -> str:\n    "The forecast."\n    return f"sun in {city}"',
    ],
  },
};
for (const mode of ["plain", "streamed"])
  for (const [job, { wanted, calls, flags }] of Object.entries(JOBS)) {
    await check(
      `openai, ${mode}, ${job}`,
      [join(bin, "python"), resolve("bench/clients.py"), url, mode, job],
      wanted,
      calls,
    );
    const stream = mode === "plain" ? ["--no-stream"] : [];
    await check(
      `llm, ${mode}, ${job}`,
      [join(bin, "llm"), "-m", "council", ...stream, ...flags, "Which tent?"],
      wanted,
      calls,
    );
  }

const OFFLINE =
  "--no-git --no-check-update --no-analytics --no-show-model-warnings --no-show-release-notes --no-auto-lint";
for (const stream of ["--no-stream", "--stream"]) {
  writeFileSync(join(home, "tent.py"), "PEOPLE = 2\n");
  const model = ["--model", "openai/council", "--openai-api-base", url, "--openai-api-key", "unused"];
  const task = ["--edit-format", "diff", "--yes-always", "--message", "Make room for three.", "tent.py"];
  await check(`aider ${stream}`, [aider, ...OFFLINE.split(" "), stream, ...model, ...task], /^PEOPLE = 3\n$/, 7, () =>
    readFileSync(join(home, "tent.py"), "utf8"),
  );
}

server.kill();
await Promise.all([once(server, "close"), provider.close()]);
rmSync(home, { recursive: true });
