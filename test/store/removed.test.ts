/** Files that are removed or replaced while they are in use. */
import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, questionNumberIn, questions, readJsonLines } from "../eval/support.js";
import { spawnServer } from "../serve/support.js";
import { world } from "../support/world.js";

const remove = (name: string) => (state: string) => rmSync(join(state, name), { recursive: true });

/** Each accident, and whether the runs that were saved before it survive. */
const ACCIDENTS: [string, (state: string) => void, boolean][] = [
  ["the folder is removed", remove(""), false],
  ["the folder is moved", (state) => renameSync(state, `${state}-old`), false],
  ["the database is removed", remove("council.db"), false],
  ["the database is emptied", (state) => truncateSync(join(state, "council.db")), false],
  ["the log is removed", remove("council.db-wal"), true],
  ["the log is emptied", (state) => truncateSync(join(state, "council.db-wal")), true],
  ["the log's index is removed", remove("council.db-shm"), true],
  ["a backup takes the database's place", (state) => renameSync(`${state}-backup`, join(state, "council.db")), true],
];

test.each(ACCIDENTS)("a run is saved again if %s", async (_, accident, keepsEarlierRuns) => {
  const { cli, json, provider, state } = await world();
  const earlier = await json(["ask", "Earlier?"]);
  copyFileSync(join(state, "council.db"), `${state}-backup`);
  provider.script = ({ stage }) => void (stage === "synthesis" && accident(state));
  const { code, stdout, stderr } = await cli(["ask", "q", "--json"]);
  const result = JSON.parse(stdout);
  expect([code, result.status, result.flags.includes("not_saved")]).toEqual([0, "complete", false]);
  expect(stderr).toMatch(/council\.db was removed or replaced/);
  expect(await json(["show", "last"])).toEqual(result);
  expect((await json(["runs"])).some(({ run_id }) => run_id === earlier.run_id)).toBe(keepsEarlierRuns);
});

test("a resumed run is saved again whole", async () => {
  const { council, provider, state } = await world();
  const made = council();
  const runId = await made.enqueue("q");
  provider.script = ({ stage }) => void (stage === "synthesis" && remove("")(state));
  const result = await made.resume(runId);
  expect([result.status, await council().get(runId)]).toEqual(["complete", result]);
});

test.each(ACCIDENTS)("a resumed run's unsaved spend is kept, and counted once, if %s", async (_, accident) => {
  const { council, provider, state } = await world();
  const made = council();
  const runId = await made.enqueue("q");
  copyFileSync(join(state, "council.db"), `${state}-backup`);
  await made.store.unsavedSpend.add(runId, 0.25);
  provider.script = ({ stage }) => void (stage === "synthesis" && accident(state));
  expect((await made.resume(runId)).flags).not.toContain("not_saved");
  expect(await council().store.unsavedSpend.sum(runId)).toBe(0.25);
});

test("a run that cannot be saved again is flagged, and health says why", async () => {
  const { council, provider, state } = await world();
  provider.script = ({ stage }) => {
    if (stage !== "synthesis") return undefined;
    remove("")(state);
    writeFileSync(state, "a file where the folder was");
  };
  const made = council();
  expect(await made.ask("q")).toMatchObject({
    answer: "The synthesis marked LEMAC.",
    flags: expect.arrayContaining(["not_saved"]),
    notices: expect.arrayContaining([expect.stringMatching(/could not be saved.*council\.db/)]),
  });
  expect(await made.health()).toMatchObject({ ready: false, problems: [expect.stringContaining("council.db")] });
});

test("a server whose state folder is removed saves its runs, and its health and its log say so", async () => {
  const place = await world();
  const server = await spawnServer(place);
  remove("")(place.state);
  await place.provider.until(async () => (await server.call("/health")).body.store === "replaced");
  place.provider.script = ({ stage }) =>
    void (stage === "synthesis" && rmSync(place.state, { recursive: true, force: true }));
  const { body } = await server.call("/v1/council/run", { prompt: "q" });
  expect(await place.json(["show", body.run_id])).toMatchObject({ status: "complete", answer: body.answer });
  expect(server.output.stderr).toMatch(/"level":"warn".*removed or replaced/);
  expect((await server.call("/v1/council/health")).body.config_warnings).toEqual([expect.stringContaining("removed")]);
});

/** Runs a batch of four rows, one at a time, with an accident during the third. */
async function runBatchWith(accident: (out: string) => void) {
  const { cli, write, provider, cwd } = await world();
  write("in.jsonl", jsonLines(questions(4)));
  const out = join(cwd, "results/out.jsonl");
  mkdirSync(dirname(out));
  provider.script = ({ prompt }) => void (questionNumberIn(prompt) === 2 && accident(out));
  const run = () => cli(["batch", "in.jsonl", "--out", out, "--models", "acme/owl", "--concurrency", "1"]);
  return { ...(await run()), out, run, provider };
}

test.each([
  ["file", (out) => rmSync(out)],
  ["folder", (out) => rmSync(dirname(out), { recursive: true })],
])("a batch whose results %s is removed saves every row again", async (_, accident) => {
  const { code, stderr, out } = await runBatchWith(accident);
  expect([code, readJsonLines(out).map(({ id }) => id)]).toEqual([0, ["q0", "q1", "q2", "q3"]]);
  expect(stderr).toContain("saved again");
});

test("a batch whose results file is replaced stops, and keeps both files", async () => {
  const { code, stderr, out } = await runBatchWith((path) => {
    rmSync(path);
    writeFileSync(path, "mine");
  });
  const copy = join(
    dirname(out),
    readdirSync(dirname(out)).find((name) => name.endsWith(".recovered")),
  );
  expect([code, readFileSync(out, "utf8"), readJsonLines(copy).length]).toEqual([2, "mine", 3]);
  expect(stderr).toContain(copy);
});

test("a batch whose results file is emptied stops, and the next one repeats no call", async () => {
  const { code, stderr, out, run, provider } = await runBatchWith((path) => truncateSync(path));
  expect([code, stderr]).toEqual([2, expect.stringContaining("cut short")]);
  expect([(await run()).code, readJsonLines(out).length, provider.calls.length]).toEqual([0, 4, 4]);
});
