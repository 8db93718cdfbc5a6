/** One seeded day: two servers on one store admit many runs under one cap, and one of them may be killed. */
import assert from "node:assert/strict";
import { DailyCapError } from "../../src/council/daily-cap.js";
import { createCouncil } from "../../src/index.js";
import { sdkModel } from "../support/sdk-model.js";
import { VirtualClock } from "../support/virtual-clock.js";
import { never } from "./database.js";
import { createDraws, createScript, meteredUsd, PRICE } from "./models.js";

export async function playDay(seed: number, database) {
  const { random, pick } = createDraws(seed);
  const models = ["acme/owl", "bolt/hare", "cove/tern", "dune/camel"];
  const capUsd = pick([0.05, 0.3, 1, 3]);
  const settings = {
    council: { models: models.slice(0, pick([2, 3])), chairman: "dune/camel" },
    prices: Object.fromEntries(models.map((model) => [model, PRICE])),
    server: { daily_max_usd: capUsd },
  };
  const clock = new VirtualClock();
  const calls = [];
  const faultRate = pick([0, 0.1, 0.4]);
  const script = createScript({ random, pick }, calls, () => faultRate);

  const servers = [0, 1].map(() => {
    const server = { isDead: false, store: undefined, council: undefined };
    // A dead process has no timers.
    const ownClock = { now: clock.now, after: (ms, act) => clock.after(ms, () => server.isDead || act()) };
    server.store = database.open(ownClock, () => server.isDead);
    const model_objects = models.map((model) => sdkModel(model, ownClock, script));
    server.council = createCouncil({
      settings,
      env: {},
      clock: ownClock,
      fetch: never,
      store: server.store,
      model_objects,
    });
    server.council.internals.beginServing();
    return server;
  });
  const [lasting, mortal] = servers;
  const after = (ms) => new Promise<void>((wake) => clock.after(ms, wake));
  const killed = after(pick([Infinity, random() * 30_000])).then(() => {
    mortal.isDead = true;
  });
  const storeFault = pick([null, null, null, "locked"]);
  if (storeFault)
    clock.after(random() * 30_000, () => Object.assign(database, { lockedUntil: clock.now() + random() * 40_000 }));

  const request = async (index) => {
    await after(pick([0, 0, random() * 300_000]));
    const [run_id, server] = [`day-${seed}-${index}`, mortal.isDead ? lasting : pick(servers)];
    const options = {
      run_id,
      seed,
      topology: pick(["fanout", "fanout", "vote", "debate"]),
      unattended: pick([true, undefined]),
    };
    const run = server.council.ask(`Which of ${run_id}?`, options);
    try {
      let result = await Promise.race([run, server === mortal ? killed : never()]);
      const wasKilled = !result;
      result ??= await lasting.council.resume(run_id);
      if (result.synthesis_source && random() < 0.2)
        await lasting.council.resume(run_id, { chairman: "acme/owl" }).catch(({ message }) => message);
      if (random() < 0.3) await lasting.store.delete(run_id);
      return { run_id, outcome: wasKilled ? "resumed" : "finished", result };
    } catch (error) {
      if (error instanceof DailyCapError) return { run_id, outcome: "refused" };
      // The server died before it had saved the run, or the store stayed locked.
      if (mortal.isDead && ["not_found", "storage"].includes(error.code)) return { run_id, outcome: "not resumed" };
      // Nothing can be reserved while the store is locked.
      if (error.code === "storage" && database.lockedUntil > clock.now()) return { run_id, outcome: "refused" };
      throw error;
    }
  };
  const runs = await clock.run(Promise.all(Array.from({ length: pick([4, 8, 16]) }, (_, index) => request(index))));
  for (const { store } of servers) void store.close();
  return { capUsd, calls, runs, ledgerUsd: database.readLedgerUsd() };
}

export function checkDay({ capUsd, calls, runs, ledgerUsd }) {
  assert.ok(meteredUsd(calls) <= ledgerUsd + 1e-9, `billed ${meteredUsd(calls)}, and the ledger has ${ledgerUsd}`);
  assert.ok(meteredUsd(calls) <= capUsd, `billed ${meteredUsd(calls)} under a daily cap of ${capUsd}`);
  for (const { run_id, outcome, result } of runs) {
    const own = calls.filter(({ prompt }) => prompt.includes(`${run_id}?`));
    if (outcome === "refused") assert.deepEqual(own, [], "a refused run made a call");
    if (outcome === "finished")
      assert.ok(result.status !== "cancelled" && own.length > 0, "an admitted run was stopped");
  }
}
