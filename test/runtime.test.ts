import { describe, expect, test } from "vitest";
import { createCouncil } from "../src/index.js";
import { sleep } from "./support/provider.js";
import { timed } from "./support/timed.js";
import { CHAIRMAN, MEMBERS, world } from "./support/world.js";

const owlAnswers = (calls) => calls.filter(({ model, stage }) => model === "acme/owl" && stage === "answer");
const onOwl =
  (reply) =>
  ({ model, stage }) =>
    model === "acme/owl" && stage === "answer" ? reply : undefined;

describe("time", () => {
  test("a transient error is retried twice, after the time that the provider asked for", async () => {
    const { ask, calls } = timed(onOwl({ status: 429, headers: { "retry-after": "7" } }));
    const result = await ask();
    expect(owlAnswers(calls).map(({ at }) => at)).toEqual([0, 8000, 16_000]);
    expect(result).toMatchObject({
      members: [{ status: "rate_limited" }, {}, {}],
      usage: { by_model: { "acme/owl": { calls: 3 } } },
    });
  });

  test.each([
    ["a wait that outlasts the timeout", { status: 429, headers: { "retry-after": "120" } }],
    ["a bad key", { status: 401 }],
    ["an empty reply", { text: "" }],
  ])("%s is not retried", async (_, reply) => {
    const { ask, calls } = timed(onOwl(reply));
    await ask();
    expect(owlAnswers(calls)).toHaveLength(1);
  });

  test("a stream that broke off is retried, and its first half is no part of the answer", async () => {
    let tries = 0;
    const { council } = await world({
      script: (call) => (onOwl(null)(call) === null && tries++ === 0 ? { text: "Half of", cut: "reset" } : undefined),
    });
    expect(await council().ask("q")).toMatchObject({
      status: "complete",
      members: [{ answer: "An answer marked LWO." }, {}, {}],
    });
  });

  test("the chairman has its own timeout, and the notice names the setting", async () => {
    const slowChairman = ({ stage }) => ({ ms: stage === "synthesis" ? 1000 : 100 });
    expect(await timed(slowChairman, { timeouts: { high: { per_model: 200, chairman: 5000 } } }).ask()).toMatchObject({
      answer_source: "synthesis",
    });
    const cut = await timed(slowChairman, { timeouts: { high: { per_model: 200, chairman: 500 } } }).ask();
    expect(cut).toMatchObject({
      answer_source: "top_ranked_member",
      duration_ms: 700,
      error_detail: expect.stringContaining("timeouts.high.chairman"),
    });
  });

  test("earlier stages end when a third of the run's time is left", async () => {
    const { ask, of } = timed(onOwl({ ms: Infinity }), { timeouts: { high: { total: 90_000 } } });
    const result = await ask();
    expect(of("synthesis")[0].at).toBe(60_000);
    expect(result.members[0].error_detail).toContain("timeouts.high.total");
  });

  test("a gateway gets no more calls at once than its concurrency allows", async () => {
    let [open, most] = [0, 0];
    const script = async () => {
      most = Math.max(most, ++open);
      await sleep(30);
      open--;
      return undefined;
    };
    const { council } = await world({ script, settings: { gateways: { providers: { lab: { concurrency: 2 } } } } });
    const shared = council();
    await Promise.all([shared.ask("one"), shared.ask("two")]);
    expect(most).toBe(2);
  });

  test("a timeout starts when the call leaves our own queue", async () => {
    const { council, provider } = await world({
      settings: {
        council: {
          models: [
            { model: "acme/owl", timeout: 1500 },
            { model: "bolt/hare", timeout: 1000 },
          ],
        },
        gateways: { providers: { lab: { concurrency: 1 } } },
      },
      script: ({ model }) => ({ hang: model === "acme/owl" }),
    });
    expect((await council().ask("q")).members).toMatchObject([{ status: "timeout" }, { status: "ok" }]);
    await provider.until(() => provider.calls[0].aborted);
  });
});

describe("money", () => {
  const prices = Object.fromEntries([...MEMBERS, CHAIRMAN].map((model) => [model, { input: 0, output: 100 }]));
  /** Every call costs all that it was allowed to. */
  const spendthrift = ({ body }) => ({ cost: body.max_tokens * 1e-4 });

  test("parallel calls cannot exceed the cap together, and enough is kept for the chairman", async () => {
    const { council, provider } = await world({ script: spendthrift, settings: { prices } });
    const result = await council().ask("q", { max_usd: 0.55 });
    expect(provider.calls.map(({ stage, body }) => `${stage} ${body.max_tokens}`)).toEqual([
      "answer 1024",
      "answer 1024",
      "answer 1024",
      "review 1024",
      "synthesis 1024",
    ]);
    expect(result).toMatchObject({
      status: "degraded",
      answer_source: "synthesis",
      usage: { total: { cost_usd: 0.512 } },
    });
    expect(result.reviews.filter(({ status }) => status === "spend_cap")).toHaveLength(2);
  });

  test("a call waits for the reservations ahead of it, which usually cost less", async () => {
    const { council } = await world({ settings: { prices, council: { max_usd: 0.45 } } });
    expect(await council().ask("q")).toMatchObject({
      status: "complete",
      flags: expect.arrayContaining(["output_capped"]),
      usage: { total: { cost_source: "estimated" } },
    });
  });

  test("a cap that pays for nothing makes no call", async () => {
    const { cli, provider } = await world({ settings: { prices } });
    expect(await cli(["ask", "q", "--max-usd", "0.001"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Raise --max-usd"),
    });
    expect(provider.calls).toEqual([]);
  });

  test("a model with no price is named, and an unknown cost is null", async () => {
    const { council } = await world({ settings: { prices: { "acme/owl": prices["acme/owl"] } } });
    const { notices, usage } = await council().ask("q", { max_usd: 5 });
    expect(notices[0]).toContain("No price is known for bolt/hare, cove/tern, dune/camel");
    expect(usage.total.cost_usd).toBeNull();
    expect(usage.total.known_cost_usd).toBe(usage.by_model["acme/owl"].cost_usd);
    expect(usage.total.known_cost_usd).toBeGreaterThan(0);
  });
});

describe("the library", () => {
  test("an observer that wants no deltas gets every other event, in order", async () => {
    const { council } = await world();
    const made = council();
    const run = made.ask("q");
    const collect = async (events) => {
      const seen = [];
      for await (const event of events) seen.push(event);
      return seen;
    };
    const [all, others] = await Promise.all([collect(run), collect(made.watch(await run.started, { deltas: false }))]);
    expect(others).toEqual(all.filter(({ type }) => type !== "call.delta"));
    expect(others.length).toBeLessThan(all.length);
  });

  test("leaving the loop cancels the run; an observer's leaving does not", async () => {
    const { council, provider } = await world({ script: ({ stage }) => ({ hang: stage === "synthesis" }) });
    const run = council().ask("q");
    for await (const _ of run.watch()) break;
    await provider.until(() => provider.of("synthesis").length === 1);
    for await (const _ of run) break;
    expect(await run).toMatchObject({
      status: "cancelled",
      answer_source: "top_ranked_member",
      error_status: "cancelled",
    });
    await provider.until(() => provider.of("synthesis")[0].aborted);
  });

  test("a signal that has already aborted spends nothing", async () => {
    const { council, provider } = await world();
    expect(await council().ask("q", { signal: AbortSignal.abort() })).toMatchObject({
      status: "cancelled",
      answer: null,
    });
    expect(provider.calls).toEqual([]);
  });

  test("a reader who comes after the end still gets every stored event", async () => {
    const { council } = await world();
    const run = council().ask("q");
    await run;
    const seqs = [];
    for await (const { seq } of run) if (seq) seqs.push(seq);
    expect(seqs).toEqual((await council().store.events(await run.started)).map(({ seq }) => seq));
  });

  test("bad options are refused, by await and by iteration alike", async () => {
    const { council } = await world();
    await expect(council().ask("q", { maxUsd: 1 } as never).result).rejects.toThrow("Did you mean max_usd?");
    await expect(council().ask(" ")[Symbol.asyncIterator]().next()).rejects.toThrow("The question is empty");
  });

  test("two councils in one process keep their own settings, and without a store nothing is resumable", async () => {
    const [one, two] = [await world(), await world({ settings: { council: { chairman: "echo/bat" } } })];
    const [first, second] = [one, two].map(({ cwd, env }) => createCouncil({ cwd, env }));
    const results = await Promise.all([first.ask("q"), second.ask("q")]);
    expect(results.map(({ answer_model }) => answer_model)).toEqual([CHAIRMAN, "echo/bat"]);
    expect([one.provider.calls.length, two.provider.calls.length]).toEqual([7, 7]);
    await expect(first.resume("last").result).rejects.toThrow("needs saved runs");
    await Promise.all([first.close(), second.close()]);
  });
});

test.each(["vote", "sequential"])(
  "one hung member does not sink a %s, though its timeout is two thirds of the run",
  async (topology) => {
    const { ask } = timed(({ model }) => (model === "acme/owl" ? { ms: Infinity } : { text: "Answer: 7" }));
    const { members, short_answer } = await ask({ topology, tier: "quick" });
    expect([short_answer, members[1].status]).toEqual(["7", "ok"]);
    if (topology === "vote") expect(members[2].status).toBe("ok");
  },
);
