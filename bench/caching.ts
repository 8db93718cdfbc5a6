/**
 * What each job's input costs at a provider that caches prompts, as a share of its cost with no cache.
 * Usage: npx tsx bench/caching.ts
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createCouncil, sqliteStore } from "../src/index.js";
import { CACHING_JOBS, CLAUSE_TOOL, runCachingJob } from "../test/support/caching-jobs.js";
import { shareBilled } from "../test/support/prefix-cache.js";
import { startProvider } from "../test/support/provider.js";

async function measure(job: string, cache: "automatic" | "marked"): Promise<string> {
  const home = mkdtempSync(join(tmpdir(), "council-bench-"));
  const provider = await startProvider();
  const store = sqliteStore(home);
  const id = (name: string): string => (cache === "marked" ? `anthropic/claude-${name}` : `lab/${name}`);
  const council = createCouncil({
    cwd: home,
    env: { HOME: home, LLM_COUNCIL_OLLAMA_BASE_URL: provider.origin },
    store,
    settings: {
      council: { stragglers: "wait" },
      gateways: { default: "lab", providers: { lab: { type: "openrouter", base_url: provider.url } } },
    },
    models: ["owl", "hare", "tern", "newt"].map(id),
    chairman: id("camel"),
    tool_functions: { clause: CLAUSE_TOOL },
    tools: [],
  });
  const { calls, earlier } = await runCachingJob(job, council, provider);
  await Promise.all([council.close(), provider.close()]);
  await store.close();
  rmSync(home, { recursive: true });
  return `${(100 * shareBilled(calls, cache, earlier)).toFixed(1)}% in ${calls.length} calls`;
}

const rows = [];
for (const job of Object.keys(CACHING_JOBS))
  rows.push({ job, automatic: await measure(job, "automatic"), marked: await measure(job, "marked") });
console.table(rows);
