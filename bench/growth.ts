/**
 * How the CPU time and memory of a run grow with its attachments, lookups, conversation and findings. Each size runs in
 * a process of its own, apart from the scripted provider.
 *   npm run build && npx tsx bench/growth.ts [JOB…]
 */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { seededRandom } from "../src/core/rules/random.js";
import { type Council, createCouncil, sqliteStore } from "../src/index.js";
import { blocksIn, healthyReply, lookingUp, type Script, startProvider } from "../test/support/provider.js";

const USUAL_COUNT = 10;
const REPEATS = 5;
const MEMBERS = ["owl", "hare", "tern", "newt"];

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const words = (seed: string, count: number): string =>
  range(count)
    .map((index) =>
      Math.floor(seededRandom(seed, index) * 36 ** 5)
        .toString(36)
        .replace(/\d/g, "e"),
    )
    .join(" ");
const codeLine = (index: number): string => `export const value${index} = compute(${index});`;

interface Job {
  script?(count: number): Script;
  /** Does what is not measured, and returns the run that is. */
  prepare(council: Council, count: number, cwd: string): Promise<() => PromiseLike<{ status: string }>>;
}

const JOBS: Record<string, Job> = {
  attachments: {
    async prepare(council, count, cwd) {
      for (const index of range(count)) writeFileSync(join(cwd, `note${index}.md`), words(`note ${index}`, 2500));
      return () => council.ask("What do these say?", { files: ["*.md"] });
    },
  },
  lookups: {
    script: (count) => lookingUp(range(count - 1).map((number) => ["clause", { number }])),
    prepare: async (council) => () => council.ask("What do the clauses say?", { tools: ["clause"] }),
  },
  turns: {
    script: () => (call) => (call.stage === "synthesis" ? words("answer", 330) : undefined),
    async prepare(council, count) {
      let last: string | undefined;
      for (const turn of range(count)) last = (await council.ask(`And part ${turn}?`, { continue_run: last })).run_id;
      return async () => {
        await council.thread(last);
        return council.ask("And the rest?", { continue_run: last });
      };
    },
  },
  // Half of each member's findings are everyone's, and the rest are put to the others to confirm.
  findings: {
    script: (count) => (call) => {
      if (call.stage === "synthesis") return JSON.stringify({ findings: [], dismissed: [] });
      const listed = blocksIn(call.prompt)["The findings"];
      const verdict = { reason: "It can happen.", quote: codeLine(0), verdict: "confirmed" };
      if (listed) return JSON.stringify({ checks: JSON.parse(listed).map(({ id }) => ({ id, ...verdict })) });
      const findings = range(count).map((index) => ({
        severity: "major",
        description: words(index % 2 ? `${call.model} ${index}` : `${index}`, 25),
        location: `app.ts:${1 + index}`,
      }));
      return JSON.stringify({ findings });
    },
    async prepare(council) {
      const files = [
        {
          path: "app.ts",
          content: range(10 * USUAL_COUNT)
            .map(codeLine)
            .join("\n"),
        },
      ];
      return async () => council.get((await council.verify({ files })).run_id);
    },
  },
};

/** The CPU time is the least of several runs. Their calls are the last that the provider receives. */
async function measure(name: string, count: number, url: string): Promise<object> {
  const cwd = mkdtempSync(join(tmpdir(), "council-bench-"));
  const seat = (model: string) => ({ model: `lab/${model}`, context_tokens: 2_000_000 });
  const store = sqliteStore(join(cwd, "state"));
  const council = createCouncil({
    cwd,
    store,
    env: { HOME: cwd },
    settings: {
      council: { stragglers: "wait" },
      tools: { max_steps: 10 * USUAL_COUNT },
      gateways: { default: "lab", providers: { lab: { type: "openrouter", base_url: url } } },
    },
    models: MEMBERS.map(seat),
    chairman: seat("camel"),
    tool_functions: {
      clause: {
        description: "Reads one clause.",
        parameters: { type: "object", properties: { number: { type: "integer" } } },
        run: ({ number }) => words(`clause ${number}`, 170),
      },
    },
    tools: [],
  });
  const run = await JOBS[name].prepare(council, count, cwd);
  const began = Date.now();
  const times: number[] = [];
  for (const _ of range(REPEATS)) {
    const before = process.cpuUsage();
    const result = await run();
    const { user, system } = process.cpuUsage(before);
    if (result.status !== "complete")
      throw new Error(`The run was not complete: ${JSON.stringify(result).slice(-2000)}`);
    times.push((user + system) / 1000);
  }
  await council.close();
  await store.close();
  rmSync(cwd, { recursive: true });
  return { began, cpu: Math.min(...times), memory: process.resourceUsage().maxRSS / 1024 };
}

/** The size of a job is the number of characters that its models read and write. */
async function measureApart(name: string, count: number): Promise<Record<string, number>> {
  const script = JOBS[name].script?.(count);
  const calls: { at: number; size: number }[] = [];
  const provider = await startProvider(async (call) => {
    const reply = (await script?.(call)) ?? healthyReply(call);
    calls.push({ at: call.at, size: call.prompt.length + JSON.stringify(reply).length });
    provider.calls.length = 0;
    return reply;
  });
  const args = [...process.execArgv, process.argv[1], "--measure", name, `${count}`, provider.url];
  const { began, ...cost } = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  await provider.close();
  return { ...cost, size: calls.reduce((sum, { at, size }) => sum + (at >= began ? size : 0), 0) / REPEATS };
}

const args = process.argv.slice(2);
if (args[0] === "--measure") console.log(JSON.stringify(await measure(args[1], Number(args[2]), args[3])));
else {
  const rows = [];
  for (const name of args.length > 0 ? args : Object.keys(JOBS)) {
    const [usual, large] = [await measureApart(name, USUAL_COUNT), await measureApart(name, 10 * USUAL_COUNT)];
    const growth = (field: string): string =>
      `${Math.round(usual[field])} to ${Math.round(large[field])}, ${(large[field] / usual[field]).toFixed(1)}×`;
    rows.push({ "10 to 100": name, characters: growth("size"), "CPU ms": growth("cpu"), "peak MB": growth("memory") });
  }
  console.table(rows);
}
