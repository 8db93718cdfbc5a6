import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { resultSchema } from "../src/index.js";
import { blocksIn, fails } from "./support/provider.js";
import { CHAIRMAN, MEMBERS, world } from "./support/world.js";

describe("ask", () => {
  test("runs three stages in 2N + 1 calls, and prints only the answer to a pipe", async () => {
    const { cli, provider } = await world();
    const { code, stdout, stderr } = await cli(["ask", "Which tent?"]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "The synthesis marked LEMAC.\n" });
    expect(stderr).toContain("Synthesis by dune/camel");
    expect(stderr).toMatch(/^1 +[A-C] {2}bolt\/hare +1\.00/m);
    expect(provider.modelsOf("answer").sort()).toEqual(MEMBERS);
    expect(provider.modelsOf("review").sort()).toEqual(MEMBERS);
    expect(provider.modelsOf("synthesis")).toEqual([CHAIRMAN]);
    expect(provider.calls).toHaveLength(7);
    for (const { body } of provider.of("answer"))
      expect(body.messages).toEqual([{ role: "user", content: "Which tent?" }]);
  });

  test("--json gives a result that fits the schema, with usage by stage and model", async () => {
    const { json } = await world({ script: () => ({ cost: 0.01 }) });
    const result = await json(["ask", "Which tent?"]);
    expect(resultSchema.strict().parse(result)).toMatchObject({
      status: "complete",
      answer_source: "synthesis",
      answer_model: CHAIRMAN,
      rankings: [
        { model: "bolt/hare", rank: 1, borda_score: 1, vote_count: 2 },
        { model: "acme/owl", rank: 2, borda_score: 0.5 },
        { model: "cove/tern", rank: 3, borda_score: 0 },
      ],
      usage: {
        total: { calls: 7, cost_usd: 0.07, cost_source: "reported" },
        by_stage: { answer: { calls: 3 }, review: { calls: 3 }, synthesis: { calls: 1 } },
        by_model: { "acme/owl": { calls: 2, cost_usd: 0.02 } },
      },
    });
    for (const review of result.reviews) expect(review.ranking).toEqual(["bolt/hare", "acme/owl", "cove/tern"]);
  });

  test("--events streams stored events in order, with deltas between", async () => {
    const { cli } = await world();
    const events = (await cli(["ask", "Which tent?", "--events"])).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([events[0].type, events.at(-1).type]).toEqual(["run.started", "run.finished"]);
    const seqs = events.flatMap(({ seq }) => seq ?? []);
    expect(seqs).toEqual(seqs.map((_, index) => index + 1));
    const deltas = events.filter(({ type, stage }) => type === "call.delta" && stage === "synthesis");
    expect(deltas.length).toBeGreaterThan(1);
    expect(deltas.map(({ text }) => text).join("")).toBe(events.at(-1).result.answer);
  });

  test("a pipe is the question, or an attachment to one; files are attached too", async () => {
    const { cli, provider, write } = await world();
    await cli(["ask", "--no-review"], { input: "Piped question?\n" });
    expect(provider.calls[0].prompt).toBe("Piped question?");

    provider.calls.length = 0;
    write("notes.txt", "\ufeffline one\n\tline two");
    await cli(["ask", "Sum up", "--file", "notes.txt"], { input: "a diff" });
    for (const { prompt } of provider.calls) {
      expect(blocksIn(prompt)).toMatchObject({
        "File: notes.txt": "line one\n\tline two",
        "File: standard input": "a diff",
      });
    }
  });

  test("a parent that leaves standard input open does not hang it", async () => {
    const { cli } = await world();
    expect((await cli(["ask", "Which tent?"], { input: null })).code).toBe(0);
  });

  test("exits 1 with no answer, and 3 when degraded under --strict", async () => {
    const { cli, provider } = await world({ script: () => fails(400, "no thanks") });
    const failed = await cli(["ask", "Which tent?"]);
    expect(failed).toMatchObject({ code: 1, stdout: "" });
    expect(failed.stderr).toContain("acme/owl gave no answer (invalid_request): HTTP 400: no thanks.");
    expect(provider.calls).toHaveLength(3);

    provider.script = ({ model }) => (model === "acme/owl" ? fails(400) : undefined);
    expect((await cli(["ask", "Which tent?"])).code).toBe(0);
    expect((await cli(["ask", "Which tent?", "--strict"])).code).toBe(3);
  });

  test("an interrupt reaches the sockets, exits 130, and can be resumed", async () => {
    const { start, json, provider } = await world({
      script: ({ stage }) => (stage === "review" ? { hang: true } : undefined),
    });
    const { child, done } = start(["ask", "Which tent?"]);
    await provider.until(() => provider.of("review").length === 3);
    child.kill("SIGINT");
    expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining("llm-council resume") });
    await provider.until(() => provider.of("review").every(({ aborted }) => aborted));
    expect(provider.of("synthesis")).toEqual([]);

    provider.script = () => undefined;
    expect(await json(["resume", "last"])).toMatchObject({ status: "complete", usage: { total: { calls: 10 } } });
    expect(provider.of("answer")).toHaveLength(3);
  });

  const tooMany = Array.from({ length: 27 }, (_, index) => `m/${index}`).join(",");
  test.each([
    [["ask"], "", "There is no question"],
    [["ask"], "x".repeat(2 * 1024 * 1024 + 1), "over the limit of 2 MB"],
    [["ask", "q", "--file", "half", "--file", "half"], "", "over the limit of 2 MB"],
    [["ask", "q", "--models", tooMany], "", "at most 26 members"],
    [["ask", "q", "--file", "missing.txt"], "", "Cannot read missing.txt: there is no such file"],
    [["ask", "q", "--file", "picture.png"], "", "picture.png is not UTF-8 text"],
    [["ask", "q", "--tier", "best"], "", "Choose from quick, balanced"],
    [["ask", "q", "--topology", "fanot"], "", "Did you mean fanout?"],
    [["ask", "q", "--max-usd", "cheap"], "", "an amount above 0"],
    [["ask", "q", "--continue", "abc"], "", 'No saved run has the id "abc"'],
  ])("bad usage %# exits 2 before any call", async (args, input, message) => {
    const { cli, provider, write } = await world();
    write("half", "x".repeat(1_100_000));
    write("picture.png", new Uint8Array([0x89, 0x50, 0, 1]));
    expect(await cli(args, { input })).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    expect(provider.calls).toEqual([]);
  });

  test("a model's escape codes never reach the terminal", async () => {
    const hostile = "\x1b]0;owned\x07\x1b[2J\x9b31m text";
    const { cli, json } = await world({
      script: ({ model, stage }) =>
        model === "acme/owl" ? fails(400, hostile) : stage === "review" ? undefined : hostile,
    });
    const { stdout, stderr } = await cli(["ask", "q", "--details"]);
    for (const char of "\x1b\x07\x9b") expect(stdout + stderr).not.toContain(char);
    expect((await json(["show", "last"])).answer).toBe(hostile);
  });

  test("the state folder is private and ignores itself; --no-save makes none", async () => {
    const { cli, state } = await world();
    await cli(["ask", "q", "--no-save"]);
    expect(statSync(state, { throwIfNoEntry: false })).toBeUndefined();
    await cli(["ask", "q"]);
    expect(statSync(state).mode & 0o077).toBe(0);
    expect(readFileSync(join(state, ".gitignore"), "utf8")).toBe("*\n");
  });
});
