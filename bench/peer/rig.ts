/** Starts either council's own `serve` on one settings file, and reads its process's counters. Linux only. */
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Agent, request } from "undici";
import { stringify } from "yaml";

export const OURS = [process.execPath, fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url))];
export const membersOf = (count) => Array.from({ length: count }, (_, index) => `member${index}/model-${index}`);

const scratch = mkdtempSync(join(tmpdir(), "council-bench-"));
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});
process.on("SIGINT", () => process.exit(130));

const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, connectTimeout: 120_000 });
const getJson = async (url, options = {}) => (await request(url, { dispatcher, ...options })).body.json();

const provider = fork(fileURLToPath(new URL("provider.ts", import.meta.url)));
const providerUrl = `http://127.0.0.1:${(await once(provider, "message"))[0]}`;

/** What the provider received while `work` ran. */
export async function received(work) {
  const before = await getJson(providerUrl);
  const value = await work();
  const after = await getJson(providerUrl);
  return { value, ...Object.fromEntries(Object.keys(after).map((key) => [key, after[key] - before[key]])) };
}

export function launch([program, ...first], args, council = {}) {
  const home = mkdtempSync(join(scratch, "home-"));
  const settings = {
    council: { models: membersOf(4), chairman: "chair/model", ...council },
    gateways: {
      default: "openrouter",
      providers: { openrouter: { enabled: true, base_url: `${providerUrl}/v1/chat/completions` } },
    },
    ...(program === OURS[0] && { server: { max_runs: 5000 } }),
  };
  writeFileSync(join(home, "llm_council.yaml"), stringify({ council: settings }));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    OPENROUTER_API_KEY: "a-benchmark-key",
    NODE_OPTIONS: process.env.BENCH_NODE_OPTIONS,
  };
  const child = spawn(program, [...first, ...args], { cwd: home, env, stdio: ["pipe", "pipe", "ignore"] });
  children.add(child);
  return child;
}

export async function serve(command, council = {}) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const child = launch(command, ["serve", "--host", "127.0.0.1", "--port", `${port}`], council);
  child.stdout.resume();

  const url = `http://127.0.0.1:${port}`;
  // On a connection of its own, as a monitor would ask.
  const monitor = new Agent();
  const health = () => getJson(`${url}/health`, { dispatcher: monitor });
  while (!(await health().catch(() => null))) {
    if (child.exitCode !== null) throw new Error(`${command.at(-1)} did not start`);
    await sleep(100);
  }
  let runs = 0;
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  const megabytes = (field) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(proc("status"))[1]) / 1024;
  return {
    health,
    /** One run. `treatment` tells the provider how to behave. */
    async ask(treatment = {}, { text = "", ...more } = {}) {
      const prompt = `Should we cache this table? <<${JSON.stringify({ run: runs++, ...treatment })}>>${text}`;
      const began = performance.now();
      const result = await getJson(`${url}/v1/council/run`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ prompt, ...more }),
      });
      const synthesis = result.answer_source === "synthesis" ? result.answer : result.stage3?.response;
      return { ms: performance.now() - began, synthesised: synthesis?.startsWith("The trade-off") ?? false };
    },
    cpuMs: () =>
      proc("stat")
        .split(") ")[1]
        .split(" ")
        .slice(11, 13)
        .reduce((sum, ticks) => sum + ticks * 10, 0),
    peakMb: () => megabytes("VmHWM"),
    residentMb: () => megabytes("VmRSS"),
    stop: () => child.kill() && once(child, "exit"),
  };
}

export async function inParallel(count, atOnce, job) {
  const results = [];
  let started = 0;
  await Promise.all(
    Array.from({ length: atOnce }, async () => {
      while (started++ < count) results.push(await job());
    }),
  );
  return results;
}

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
