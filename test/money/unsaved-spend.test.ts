/** Calls that a locked store could not record count against every cap, however the run goes on. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { startOfUtcDay } from "../../src/store/spend-table.js";
import { spawnServer } from "../serve/support.js";
import { world } from "../support/world.js";
import { createMeter } from "./support.js";

/** Locks the store at the first answer, and calls `stop` when the chairman's first request has arrived, or a later one. */
async function lockedUntilSynthesis(settings = {}, nth = 1) {
  const meter = createMeter();
  const testWorld = await world({
    settings: { prices: meter.prices, timeouts: { high: { total: 12_000 } }, tiers: { default: "high" }, ...settings },
  });
  const { provider, state } = testWorld;
  let lock: InstanceType<typeof DatabaseSync>;
  let hasStopped = false;
  provider.script = (call) => {
    const cost = meter.bill(call).usd;
    if (!lock) {
      lock = new DatabaseSync(join(state, "council.db"), { timeout: 10_000 });
      lock.exec("BEGIN IMMEDIATE");
    }
    return { cost, hang: call.stage === "synthesis" && !hasStopped && provider.of("synthesis").length >= nth };
  };
  const stopAndUnlock = async (stop) => {
    await provider.until(() => provider.of("synthesis").length >= nth);
    await stop();
    hasStopped = true;
    lock.close();
  };
  return { ...testWorld, meter, stopAndUnlock };
}

const kill = ({ child, done }) => child.kill("SIGKILL") && done;

test.each([
  ["cancelled", ["cancel"]],
  ["resumed", ["resume"]],
  ["cancelled and then resumed", ["cancel", "resume"]],
])("the day's ledger counts them once when the run is %s", async (_, steps) => {
  const testWorld = await lockedUntilSynthesis({ server: { daily_max_usd: 2 } });
  const server = await spawnServer(testWorld);
  const runId = await server.submit();
  await testWorld.stopAndUnlock(() => kill(server));
  const council = testWorld.council();
  const unsavedUsd = await council.store.unsavedSpend.sum(runId);
  for (const step of steps) await council[step](runId);

  const spentUsd = await council.store.spend.readSpentUsd(startOfUtcDay(Date.now()));
  expect(unsavedUsd).toBeGreaterThan(0);
  expect(spentUsd).toBeGreaterThanOrEqual(testWorld.meter.usd);
  expect(spentUsd).toBeCloseTo((await council.get(runId)).usage.total.max_cost_usd + unsavedUsd);
});

test.each([
  ["part of", 1],
  ["none of", 2],
])("a batch that is run again counts them when %s a row's run was saved", async (_, nth) => {
  const { start, cli, write, meter, stopAndUnlock } = await lockedUntilSynthesis({}, nth);
  const rows = Array.from({ length: 8 }, (_, id) => `${JSON.stringify({ id, question: `Which ${id}?` })}\n`).join("");
  const args = ["batch", write("questions.jsonl", rows), "--out", "out.jsonl", "--max-usd", "3", "--concurrency", "1"];
  const first = start(args);
  await stopAndUnlock(() => kill(first));
  const billedBefore = meter.usd;
  await cli(args);
  expect(meter.usd).toBeGreaterThan(billedBefore);
  expect(meter.usd).toBeLessThanOrEqual(3);
});

test("a run's cap counts them after a paused process finds that it has lost the run", async () => {
  const { start, council, meter, stopAndUnlock } = await lockedUntilSynthesis();
  const made = council();
  await made.store.check();
  const { child, done } = start(["ask", "q", "--max-usd", "0.8"]);
  await stopAndUnlock(() => child.kill("SIGSTOP"));
  const { run_id } = await made.store.find("last");
  await made.resume(run_id, { signal: AbortSignal.abort() });
  child.kill("SIGCONT");
  await done;
  expect((await made.resume(run_id)).notices.join()).toContain("calls that the store could not record");
  expect(meter.usd).toBeLessThanOrEqual(0.8);
});

test("a removed folder gets them back whole, whatever the resume has reserved in the meantime", async () => {
  const { council, provider, state } = await world();
  const made = council();
  const runId = await made.enqueue("q");
  const { unsavedSpend } = made.store;
  await unsavedSpend.add(runId, 0.25);
  let removeReservation: () => Promise<void>;
  provider.script = async ({ stage }) => {
    if (stage !== "synthesis") return;
    rmSync(state, { recursive: true });
    await made.store.check();
    removeReservation = await unsavedSpend.add(runId, 0.1);
  };
  await made.resume(runId);
  await removeReservation();
  expect(await unsavedSpend.sum(runId)).toBe(0.25);
});
