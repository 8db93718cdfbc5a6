import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { Marked } from "marked";
import { describe, expect, test } from "vitest";
import { ballotFor, blocksIn, fails } from "./support/provider.js";
import { world } from "./support/world.js";

function edit(state, sql, ...values) {
  const db = new DatabaseSync(join(state, "council.db"), { timeout: 5000 });
  db.prepare(sql).run(...values);
  db.close();
}

describe("resume", () => {
  const dispute = { topic: "the year", type: "factual", positions: { A: "1990", B: "1991" } };
  const eventful = (call) => {
    const { stage, model, prompt } = call;
    if (model === "fern/yak" || model === "dune/camel") return fails(stage === "synthesis" ? 404 : 413);
    if (stage === "review") return model === "acme/owl" ? "No ballot here." : ballotFor(call, { disputes: [dispute] });
    if (stage === "answer" && prompt.includes("Answer:")) return `Because.\nAnswer: ${model.length % 2}`;
    return stage === "revise" ? '{"text": "Now.", "short_answer": "1"}' : undefined;
  };

  test.each(["fanout", "vote", "sequential", "debate"])(
    "%s, cut after every event, gives the same result and repeats no finished call",
    async (topology) => {
      const { council, provider, state } = await world({
        script: eventful,
        settings: {
          council: {
            models: ["acme/owl", "bolt/hare", "cove/tern", "fern/yak"],
            chairman_fallback: ["echo/bat"],
            chairman_fallback_mode: "on",
            stragglers: "wait",
          },
        },
      });
      const made = council();
      const essence = ({ duration_ms, usage, members, ...rest }) => ({
        ...rest,
        members: members.map(({ latency_ms, ...member }) => member),
      });
      const whole = await made.ask("q", { topology, evidence: [{ source: "notes", content: "It was 1990." }] });
      const journal = await made.store.events(whole.run_id);
      const callsIn = (events) =>
        events
          .filter(({ type }) => type === "call.finished")
          .map(({ stage, model }) => `${stage} ${model}`)
          .sort();

      for (let kept = 1; kept < journal.length; kept++) {
        await made.store.delete(whole.run_id);
        edit(state, "DELETE FROM breakers");
        await (await made.store.create(journal.slice(0, kept))).release();
        provider.calls.length = 0;
        expect(essence(await made.resume("last"))).toEqual(essence(whole));
        expect(provider.calls.map(({ stage, model }) => `${stage} ${model}`).sort()).toEqual(
          callsIn(journal.slice(kept)),
        );
      }
    },
  );

  test("kill -9 during the synthesis, then resume last, costs one call", async () => {
    const { start, json, provider } = await world({
      script: ({ stage }) => (stage === "synthesis" ? { cut: "hang" } : undefined),
    });
    const { child, done } = start(["ask", "q"]);
    await provider.until(() => provider.of("synthesis").length === 1);
    expect(await json(["runs"])).toMatchObject([{ status: "running" }]);
    child.kill("SIGKILL");
    await done;
    expect(await json(["runs"])).toMatchObject([{ status: "interrupted" }]);

    provider.script = () => undefined;
    expect(await json(["resume", "last"])).toMatchObject({
      status: "complete",
      answer: "The synthesis marked LEMAC.",
      usage: { total: { calls: 8 } },
    });
    expect(await json(["resume", "last"])).toMatchObject({ status: "complete" });
    expect(provider.calls).toHaveLength(8);
  });

  test("an explicit resume takes the run at once, and the old lease holder can write no more", async () => {
    const { council, provider } = await world({ script: ({ stage }) => ({ hang: stage === "synthesis" }) });
    const first = council().ask("q");
    await provider.until(() => provider.of("synthesis").length === 1);
    provider.script = () => undefined;
    const second = council();
    await expect(second.resume("last", { force: false }).result).rejects.toThrow("held by another process");
    const result = await second.resume("last");
    expect(await first).toMatchObject({
      status: "cancelled",
      notices: expect.arrayContaining([expect.stringContaining("taken over")]),
    });
    expect(await second.get("last")).toEqual(result);
    expect((await second.store.events(result.run_id)).filter(({ type }) => type === "run.finished")).toHaveLength(1);
  });

  test("a custom topology's bug leaves what was paid for to be resumed", async () => {
    const { council, provider } = await world();
    const call = (run) =>
      run.call({ key: "one", stage: "answer", seat: run.plan.members[0], messages: [{ role: "user", content: "q" }] });
    const buggy = council({ topologies: { mine: (run) => call(run).then(() => Promise.reject(new Error("a bug"))) } });
    await expect(buggy.ask("q", { topology: "mine" }).result).rejects.toThrow("a bug");
    const mended = council({ topologies: { mine: async (run) => ({ answer: (await call(run)).text }) } });
    expect(await mended.resume("last")).toMatchObject({ answer: "An answer marked LWO." });
    expect(provider.calls).toHaveLength(1);
  });
});

describe("saved runs", () => {
  test("are listed newest first, found by prefix, exported and deleted", async () => {
    const { council, cli, json, cwd } = await world();
    const first = await council().ask("First \0 100%?", { run_id: "abc1" });
    await council().ask("Second?", { run_id: "abd2" });
    expect(await json(["runs"])).toMatchObject([
      { run_id: "abd2", status: "complete" },
      { run_id: "abc1", question: "First \0 100%?" },
    ]);
    expect(await json(["runs", "--search", "0%"])).toMatchObject([{ run_id: "abc1" }]);
    expect(await json(["show", "ABC"])).toEqual(first);
    expect(await cli(["show", "ab"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("could be abc1 or abd2"),
    });

    expect((await cli(["export", "last", "--format", "md"])).stdout).toMatch(
      /Second\?[\s\S]*## Synthesis by dune\/camel[\s\S]*Who ranked whom[\s\S]*LWO/,
    );
    await cli(["export", "abc", "--out", "run.json"]);
    expect(JSON.parse(readFileSync(join(cwd, "run.json"), "utf8"))).toEqual(first);
    await cli(["delete", "last"]);
    expect(await json(["runs"])).toMatchObject([{ run_id: "abc1" }]);
  });

  test("a Markdown export holds a model's markup as text", async () => {
    const markup = `Fine. <details open ontoggle="document.title='hit'">x</details> [more](javascript:void(0))`;
    const { cli } = await world({ script: ({ stage }) => (stage === "synthesis" ? markup : undefined) });
    await cli(["ask", "q"]);
    const html = new Marked().parse((await cli(["export", "last"])).stdout, { async: false });
    expect(html).toContain("Fine. &lt;details open");
    expect(html).not.toMatch(/<details|<a /);
  });

  test("one damaged run is named, left untouched, and hides no other", async () => {
    const { council, cli, state } = await world();
    for (const run_id of ["one", "two", "three"]) await council().ask("q", { run_id });
    edit(state, "UPDATE events SET body = '{oops' WHERE run_id = 'two' AND seq = 3");
    const { stdout, stderr, code } = await cli(["runs", "--json"]);
    expect([code, JSON.parse(stdout).map(({ run_id }) => run_id)]).toEqual([0, ["three", "one"]]);
    expect(stderr).toContain("Run two is damaged");
    expect((await cli(["show", "one"])).code).toBe(0);
    expect(await cli(["show", "two"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("its event 3 cannot be read"),
    });
    expect(await council().store.events("two", 3)).not.toEqual([]);
  });

  test("several processes start on one new store at once", async () => {
    const { cli, json, state } = await world();
    const ends = await Promise.all([1, 2, 3, 4].map((number) => cli(["ask", `q${number}`])));
    expect(ends.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect((await json(["runs"])).map(({ status }) => status)).toEqual(Array(4).fill("complete"));
    expect(
      readFileSync(join(state, "chairman/decisions.jsonl"), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).trigger),
    ).toEqual(Array(4).fill("none"));
  });
});

describe("a follow-up", () => {
  test("gives every stage the earlier questions and answers, and a blind chairman none of them", async () => {
    const { cli, json, provider, configure } = await world();
    const first = await json(["ask", "Which tent?"]);
    provider.calls.length = 0;
    expect(await json(["ask", "--continue", "And in winter?"])).toMatchObject({
      question: "And in winter?",
      parent_run_id: first.run_id,
    });
    expect(provider.of("answer")[0].body.messages.map(({ content }) => content)).toEqual([
      "Which tent?",
      first.answer,
      "And in winter?",
    ]);
    for (const { prompt } of [...provider.of("review"), ...provider.of("synthesis")]) {
      expect(blocksIn(prompt)).toMatchObject({ "Earlier question": "Which tent?", "Earlier answer": first.answer });
    }

    configure({ council: { blind_chairman: true } });
    provider.calls.length = 0;
    await cli(["ask", "And in spring?", "--continue"]);
    expect(provider.of("answer")[0].body.messages).toHaveLength(5);
    expect(provider.of("synthesis")[0].prompt).not.toMatch(/tent|winter|spring|LEMAC/);
  });

  test("history that does not fit is trimmed from its start, with a notice", async () => {
    const { council, provider } = await world({
      settings: { gateways: { providers: { lab: { context_tokens: 1000 } } } },
    });
    const history = ["old ".repeat(500), "old answer", "recent", "recent answer"].map((content, index) => ({
      role: index % 2 ? "assistant" : "user",
      content,
    }));
    const result = await council().ask("q", { history } as never);
    expect(provider.of("answer")[0].prompt).toBe("recent\n\nrecent answer\n\nq");
    expect(result.notices).toEqual([expect.stringContaining("The oldest 2 of 4 earlier messages were left out")]);
  });
});

test("what a cancel cut off is not held against the resumed run", async () => {
  const { council, provider } = await world({ script: () => ({ hang: true }) });
  const made = council();
  const run = made.ask("q", { topology: "vote", on_partial: "error" });
  await provider.until(() => provider.calls.length === 2);
  run.cancel();
  await run;
  provider.script = () => "Answer: 7";
  expect(await made.resume("last")).toMatchObject({
    status: "complete",
    members: [{ status: "ok" }, { status: "ok" }],
  });
});

test("resuming a run that has ended says so, and a redo takes the time and the cap that were advised", async () => {
  const prices = { "dune/camel": { input: 0, output: 1 }, "echo/bat": { input: 0, output: 100 } };
  const { cli, json, provider, configure } = await world({
    settings: { prices, timeouts: { high: { chairman: 50 } } },
    script: ({ stage }) => ({ delay: stage === "synthesis" ? 500 : 0 }),
  });
  expect(await json(["ask", "q", "--max-usd", "0.01"])).toMatchObject({ error_status: "timeout" });
  expect((await cli(["resume", "last"])).stderr).toMatch(/^! Run \w+ had already ended/);
  configure({ prices });
  expect(await json(["resume", "last", "--chairman", "echo/bat", "--max-usd", "1"])).toMatchObject({
    answer_model: "echo/bat",
  });
  expect(provider.calls.at(-1).body.max_tokens).toBe(8192);
});

test("a model that will not load neither ends a paid run nor, as a fallback chairman, stops a healthy one", async () => {
  const { council, write, provider } = await world({
    settings: { council: { chairman_fallback: ["local/./junk.gguf"], chairman_fallback_mode: "on" } },
  });
  write("junk.gguf", "not a model");
  const made = council();
  expect(await made.ask("q", { run_id: "paid" })).toMatchObject({ status: "complete" });
  await expect(made.resume("paid", { chairman: "local/./junk.gguf" }).result).rejects.toThrow("junk.gguf");
  expect(await made.store.find("last")).toMatchObject({ status: "interrupted" });
  expect(provider.calls).toHaveLength(7);
});

test("doctor is not ready when a run could not be saved", async () => {
  const { json, write } = await world();
  write(".council/council.db", "This is no database, though it is long enough to be read as one. ".repeat(20));
  expect(await json(["doctor"])).toMatchObject({ ready: false, problems: [expect.stringContaining("council.db")] });
});
