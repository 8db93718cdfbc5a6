/** Search, conversations and paging, on each database. */
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findMatch } from "../../src/core/search/match.js";
import { listIndexTerms, listQueryTerms } from "../../src/core/search/terms.js";
import { createLatch } from "../serve/support.js";
import { NO_POSTGRES, POSTGRES } from "../support/postgres.js";
import { ROOT, world } from "../support/world.js";
import { deliberation } from "../web/scripts.js";
import { type Engine, started, worldOn } from "./support.js";

const idsIn = ({ runs }) => runs.map(({ run_id }) => run_id);
const marked = ({ match }) => match.parts.flatMap(({ text, is_match }) => (is_match ? text : []));

describe("SQLite", () => suite("sqlite"));
describe.skipIf(NO_POSTGRES)(POSTGRES, () => suite("postgres"));

function suite(engine: Engine) {
  test("finds a run by any words of its question and answers, and shows where", async () => {
    const answer = "Crème brûlée in der Straße. 東京都の天気は晴れです。Use C++ or find_user.";
    const { council, provider } = await worldOn(engine);
    const made = council();
    await made.ask("Which tent, in C?");
    provider.script = ({ stage, model }) =>
      stage === "synthesis" ? answer : stage === "answer" && model === "acme/owl" ? "A narwhal." : undefined;
    const { run_id } = await made.ask(`Which kettle? ${"More words. ".repeat(2000)} Lastly, the zeppelin.`);

    const searches = {
      "CREME brulee": ["the answer", "Crème", "brûlée"],
      "strasse crème": ["the answer", "Crème", "Straße"],
      天気: ["the answer", "天気"],
      京都の天: ["the answer", "京都の天"],
      晴: ["the answer", "晴"],
      "c++": ["the answer", "C++"],
      find_user: ["the answer", "find", "user"],
      narw: ["the answer of acme/owl", "narw"],
      zeppelin: ["the question", "zeppelin"],
      ettl: ["the question", "ettl"],
      [run_id.slice(0, 8).toUpperCase()]: ["the run's id", run_id.slice(0, 8)],
    };
    for (const [search, [place, ...words]] of Object.entries(searches)) {
      const { runs } = await made.store.list({ search });
      expect(runs, search).toMatchObject([{ run_id, match: { place } }]);
      expect(marked(runs[0])).toEqual(words);
    }
    expect(idsIn(await made.store.list({ search: "zeppelin narwhal" }))).toEqual([run_id]);
    for (const search of ["zeppelin tent", "大阪", '"kettle" OR NOT* (tent) \\ \':*'])
      expect(idsIn(await made.store.list({ search }))).toEqual([]);
  });

  test("a run is found while it runs, by its answer once it has one, and not after it is deleted", async () => {
    const latch = createLatch();
    const { council, edit, state } = await worldOn(engine, {
      script: async ({ stage }) => (stage === "synthesis" ? latch.opened.then(() => "A quokka.") : undefined),
    });
    const made = council();
    const running = made.ask("Which wombat?");
    const id = await running.started;
    expect(idsIn(await made.store.list({ search: "wombat" }))).toEqual([id]);
    latch.open();
    await running;
    expect(idsIn(await made.store.list({ search: "quokka" }))).toEqual([id]);

    await made.store.delete(id);
    for (const table of ["run_search", "run_links", "unindexed_runs"])
      expect(await edit(`SELECT * FROM ${table}`)).toEqual([]);
    await made.store.close();
    if (engine === "sqlite")
      for (const name of readdirSync(state).filter((each) => each.startsWith("council.db")))
        expect(readFileSync(join(state, name), "latin1")).not.toMatch(/uokka|ombat/);
  });

  test("a search is paged, even after the run that a page begins from is deleted", async () => {
    const { store } = await worldOn(engine);
    const [one, other] = [store(), store()];
    for (let count = 1; count <= 250; count++) await one.enqueue([started(`r${count}`, count % 2 ? "Odd" : "Even")]);
    const [first, same] = await Promise.all([one, other].map((each) => each.list({ search: "odd", limit: 2 })));
    expect([idsIn(first), idsIn(same)]).toEqual(Array(2).fill(["r249", "r247"]));
    await one.delete("r247");
    expect(idsIn(await one.list({ search: "odd", limit: 2, before: first.next }))).toEqual(["r245", "r243"]);
    expect(idsIn(await one.list({ threads: true, limit: 1, before: first.next }))).toEqual(["r246"]);
  });

  test("a conversation has its turns in order, its versions and its branches, and outlasts a deleted run", async () => {
    const { council } = await worldOn(engine, {
      script: (call) => deliberation(call) ?? { cost: 0 },
      settings: { council: { stragglers: "wait" } },
    });
    // With one seed and one question, only the way that a run was made tells a version from a turn.
    const made = council({ seed: 1 });
    const first = await made.ask("Go on", { attachments: [{ name: "a.md", content: "x" }] });
    const ruled = await made.decide(first.run_id, "Simplicity wins.");
    const alone = await made.ask("Another matter");
    const second = await made.ask("Go on", { continue_run: ruled.run_id });
    const third = await made.ask("And then?", { continue_run: second.run_id });
    const branch = await made.ask("Or else?", { continue_run: first.run_id });

    const outline = async (id) =>
      (await made.thread(id)).turns.map(({ follows, versions }) => [
        follows,
        ...versions.map(({ result }) => result.run_id),
      ]);
    const whole = [
      [null, first.run_id, ruled.run_id],
      [1, second.run_id],
      [2, third.run_id],
      [1, branch.run_id],
    ];
    for (const { run_id } of [first, ruled, third]) expect(await outline(run_id)).toEqual(whole);
    expect((await made.thread("last")).turns[0].versions).toMatchObject([
      { ruling: null, files: ["a.md"] },
      { ruling: "Simplicity wins." },
    ]);
    expect((await made.store.list({ threads: true })).runs).toMatchObject([
      {
        run_id: branch.run_id,
        thread: { thread_id: first.run_id, question: "Go on", turns: 4, cost_usd: expect.closeTo(0.122) },
      },
      { run_id: alone.run_id, thread: { turns: 1 } },
    ]);

    await made.store.delete(second.run_id);
    await made.store.delete(first.run_id);
    expect(await outline(third.run_id)).toEqual([
      [null, ruled.run_id],
      [null, third.run_id],
      [1, branch.run_id],
    ]);
  });
}

test("the runs of format 1 are searched by their questions while the store is locked, and in full afterwards", async () => {
  const { council, state, cli } = await world();
  mkdirSync(state);
  const db = new DatabaseSync(join(state, "council.db"));
  db.exec(readFileSync(join(ROOT, "test/fixtures/format-1.sql"), "utf8"));
  db.exec("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
  const made = council();
  expect(await made.store.list({ search: "lemac" })).toMatchObject({
    runs: [],
    notice: expect.stringContaining("only the starts of questions"),
  });
  expect((await made.thread("finished")).turns).toHaveLength(1);
  db.exec("ROLLBACK");
  db.close();
  expect((await cli(["runs", "--search", "lemac"])).stdout).toMatch(
    /\nfinished .*\n {4}In the answer: The synthesis marked «LEMAC»\.\n$/,
  );
});

test.each([
  ["שָׁלוֹם", "שלום"],
  ["الـجَـمـيل", "الجميل"],
  ["hy\u00adphen", "hyphen"],
])("%s is found as %s", (text, query) => expect([...listIndexTerms(text)]).toEqual(listQueryTerms(query)));

test("any part of a text finds it, and the passage that is shown is the text's own", () => {
  const unit = fc.constantFrom(..."abÉéßøΣςİ 19+#_-東京のがカ한글😀مَה\n", "e\u0301", "ﬁ");
  const property = fc.property(
    fc.array(unit, { minLength: 1, maxLength: 35 }),
    fc.nat(30),
    fc.nat(8),
    (units, from, length) => {
      const [text, query] = [units.join(""), units.slice(from, from + length).join("")];
      const terms = listQueryTerms(query);
      const indexed = [...listIndexTerms(text, { withEndings: true })];
      for (const term of terms)
        expect(
          indexed.some((each) => each.startsWith(term)),
          term,
        ).toBe(true);
      if (terms.length === 0) return;
      const { parts } = findMatch([{ place: "", text }], terms);
      expect(parts.some(({ is_match }) => is_match)).toBe(true);
      expect(parts.map((part) => part.text).join("")).toBe(text.replace(/\s+/g, " ").normalize("NFC"));
    },
  );
  fc.assert(property, { seed: 19, numRuns: 3000 });
});
