/**
 * What the history page asks of a store of 100,000 runs, over HTTP, against a store of 100.
 * Usage: npx tsx bench/history.ts [RUNS]
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { createCouncil, sqliteStore } from "../src/index.js";
import { startServer } from "../src/server/http/server.js";
import { startProvider } from "../test/support/provider.js";

const SMALL = 100;
const LARGE = Number(process.argv[2] ?? 100_000);
const REPEATS = 51;
const QUESTION = "Should a team of four keep its job queue in Postgres, or add Redis? ".repeat(3);

const idOf = (place: number): string => place.toString(16).padStart(12, "0");

/** Copies the one saved run with its first and last events, which are all that the index reads. Each copy's answer has a word of its own. */
function multiply(folder: string, runs: number): void {
  const db = new DatabaseSync(join(folder, "council.db"));
  const [{ same }] = db
    .prepare("SELECT group_concat(name) AS same FROM pragma_table_info('runs') WHERE name NOT IN ('position', 'id')")
    .all();
  db.exec(`
    WITH RECURSIVE places(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM places WHERE n < ${runs})
    INSERT INTO runs (id, ${same}) SELECT printf('%012x', n), ${same} FROM places, runs;
    CREATE TEMP TABLE ends AS SELECT run_id, min(seq, 2) AS seq, body FROM events
      WHERE seq IN (1, (SELECT max(seq) FROM events));
    INSERT INTO events
    SELECT id, seq, replace(replace(body, run_id, id), 'The synthesis', 'Ticket' || position || 'x') FROM runs, ends WHERE position > 1;`);
  db.close();
}

async function measure(runs: number): Promise<Record<string, number>> {
  const home = mkdtempSync(join(tmpdir(), "council-bench-"));
  const provider = await startProvider();
  const store = sqliteStore(home);
  const env = { HOME: home, LLM_COUNCIL_OLLAMA_BASE_URL: provider.origin };
  const settings = { gateways: { default: "lab", providers: { lab: { base_url: provider.url } } } };
  const council = createCouncil({ cwd: home, env, store, settings, models: ["acme/owl", "bolt/hare", "cove/tern"] });
  await council.ask(QUESTION);
  multiply(home, runs);
  const began = performance.now();
  await store.list({ search: "postgres" });
  console.log(`${runs} runs were indexed in ${((performance.now() - began) / 1000).toFixed(1)} s.`);
  const server = await startServer(council, { host: "127.0.0.1", port: 0, logTo: { write() {} } });

  const queries: Record<string, [query: string, found: number]> = {
    "first page": ["", 25],
    "first page of conversations": ["threads=true", 25],
    "a page near the end": [`before=${idOf(50)}`, 25],
    "a common word": ["search=postgres", 25],
    "a rare word": ["search=ticket7x", 1],
    "no match": ["search=zebra", 0],
    "a status that none has": ["status=failed", 0],
  };
  const medians: Record<string, number> = {};
  for (const [name, [query, found]] of Object.entries(queries)) {
    const times: number[] = [];
    while (times.length < REPEATS) {
      const began = performance.now();
      const page = await (await fetch(`${server.url}/v1/runs?limit=25&${query}`)).json();
      times.push(performance.now() - began);
      if (page.runs.length !== found) throw new Error(`${name} gave ${page.runs.length} runs, not ${found}.`);
    }
    medians[name] = times.sort((a, b) => a - b)[REPEATS >> 1] as number;
  }
  await server.drain();
  await Promise.all([council.close(), provider.close()]);
  await store.close();
  rmSync(home, { recursive: true });
  return medians;
}

// The first pass only warms the server up.
await measure(SMALL);
const [small, large] = [await measure(SMALL), await measure(LARGE)];
console.table(
  Object.entries(large).map(([query, ms]) => ({
    query,
    [`${SMALL} runs, ms`]: small[query]?.toFixed(1),
    [`${LARGE} runs, ms`]: ms.toFixed(1),
    ratio: (ms / (small[query] as number)).toFixed(1),
  })),
);
