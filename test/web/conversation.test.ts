import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Marked } from "marked";
import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { fails } from "../support/provider.js";
import { ask, button, expectAccessible, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";
import { CHANGE, deliberation, QUESTION } from "./scripts.js";

const settings = { council: { stragglers: "wait" } };

async function decideOverThreeTurns() {
  const server = await startTestServer({ script: deliberation, settings });
  const council = server.council();
  const first = await council.ask(QUESTION, { attachments: [{ name: "load.md", content: "Not for colleagues" }] });
  const ruled = await council.decide(first.run_id, "Simplicity wins.");
  const second = await council.ask("## Turn 9\n\nAnd at ten times the load?", { continue_run: ruled.run_id });
  return { ...server, first, ruled, second };
}

test("a decision record is dated, and holds each turn's panel, files, answers, disagreements and ruling", async () => {
  const { cli, call, first, json } = await decideOverThreeTurns();
  const { stdout } = await cli(["export", first.run_id, "--thread"]);
  expect(stdout).toContain(`- **Dated:** ${first.started_at.slice(0, 10)}`);
  expect(stdout).toMatch(
    /Panel:\*\* acme\/owl, bolt\/hare, cove\/tern.*Files:\*\* load\.md.*Keep the queue.*Disagreements.*Take the better tooling.*went on from this version.*The ruling\*\*\n\n> Simplicity wins\..*As ruled.*ten times the load/s,
  );
  const outline = new Marked()
    .lexer(stdout)
    .flatMap(({ type, depth, text }) => (type === "heading" && depth < 4 ? text.split(", 20")[0] : []));
  expect(outline).toEqual([
    `Decision record: ${QUESTION}`,
    "Turn 1",
    "First answer",
    "With your ruling",
    "Turn 2",
    "Answer",
  ]);
  expect((await call("/v1/runs/last/export?thread=true")).text).toBe(stdout);
  expect(await json(["export", "last", "--thread"])).toEqual((await call("/v1/runs/last/thread")).body);
});

inBrowser("conversations", () => {
  test("a question and two follow-ups are one thread, one row of History, and keep their panel and files", async () => {
    const { url, provider } = await startTestServer();
    const page = await visit(url);
    await page.getByLabel("Attach files").setInputFiles({ name: "trip.md", mimeType: "", buffer: Buffer.from("Snow") });
    await button(page, "Remove cove/tern").click();
    for (const [at, question] of ["Which tent?", "And in winter?", "And for two?"].entries()) {
      await ask(page, question);
      await expectText(page.locator(".heading").nth(at), new RegExp(`complete.*${question}`, "s"));
      await expectText(region(page, "Follow up"), /Panel owl, hare\s+Chairman camel\s+Files trip\.md/);
    }
    expect(provider.of("answer").at(-1).prompt).toMatch(/Snow.*Which tent\?.*And in winter\?.*And for two\?/s);
    expect(provider.modelsOf("answer")).not.toContain("cove/tern");

    await page.reload();
    await expectText(
      page.locator("h1, .answer .prose"),
      /^Which tent\?\nThe synthesis.*\nAnd in winter\?\nThe synthesis.*\nAnd for two\?\nThe synthesis.*$/,
    );
    await region(page, "The members, turn 3").waitFor();
    expect(await region(page, "The members, turn 1").count()).toBe(0);
    await button(page, "Show the deliberation").first().click();
    await expectText(region(page, "The members, turn 1"), "An answer marked LWO");
    await expectAccessible(page);

    await page.getByRole("link", { name: "History" }).click();
    await expectText(page.getByRole("listitem"), /^Which tent\?\s+3 turns\. Latest: And for two\?\s+complete[^?]*$/);
  });

  test("a ruling is a version of its turn, which the first version leads to, in the export too", async () => {
    const { url, cli, cwd, first } = await decideOverThreeTurns();
    await cli(["export", first.run_id, "--thread", "--out", "all.html"]);
    expect(readFileSync(join(cwd, "all.html"), "utf8")).not.toContain("Not for colleagues");
    for (const address of [`${url}/runs/${first.run_id}`, pathToFileURL(join(cwd, "all.html")).href]) {
      const page = await visit(address);
      await expectText(region(page, "Disagreements, turn 1"), "You have ruled on this");
      expect(await page.locator("article").first().innerText()).not.toMatch(/(Yours|is yours) to decide(\.| \()/);
      await page
        .getByRole("link", { name: /You have ruled/ })
        .first()
        .click();
      await expectText(region(page, "Answer, turn 1"), "As ruled, stay with Postgres.");
      await button(page, "First answer").click();
      await expectText(region(page, "Answer, turn 1"), "Keep the queue in Postgres");
      await expectAccessible(page);
    }
  });

  test("an earlier turn can be followed up, and the whole conversation deleted", async () => {
    const { url, first, provider, call } = await decideOverThreeTurns();
    const page = await visit(`${url}/runs/${first.run_id}`);
    await button(page, "Follow up").click();
    await expectText(region(page, "Follow up"), "Follows turn 1, “First answer”");
    await ask(page, "What of SQS?");
    await expectText(page.locator(".heading").last(), /Turn 3\s+complete.*It follows turn 1, “First answer”\./s);
    expect(provider.of("answer").at(-1).prompt).not.toMatch(/As ruled|ten times/);
    await button(page, "Delete").click();
    await page.getByLabel("The whole conversation").check();
    await button(page, "Delete permanently").click();
    await expectText(page.getByRole("status"), "No run is saved yet");
    expect((await call("/v1/runs")).body.runs).toEqual([]);
  });

  test("a ruling that no chairman finished is not taken for the answer", async () => {
    const { url, council, provider } = await startTestServer({ script: deliberation, settings });
    const first = await council().ask(QUESTION);
    provider.script = () => fails(400);
    await council().decide(first.run_id, "Simplicity wins.");
    provider.script = deliberation;
    const page = await visit(`${url}/runs/last`);
    await expectText(page.locator(".verdict"), "Your ruling was not applied");
    await ask(page, "And then?");
    await expectStatus(page, "complete");
    expect(provider.of("answer").at(-1).prompt).toContain("Keep the queue in Postgres");
    await expectText(page.locator(".verdict").first(), "1 decision");
  });

  test("the foot names what is really sent, and the turn that a draft follows outlasts a reload", async () => {
    const { url, council, first, second, call } = await decideOverThreeTurns();
    const third = await council().ask("And this?", {
      continue_run: second.run_id,
      attachments: [{ name: "big.md", content: "word ".repeat(60_000) }],
    });
    await council().store.delete(first.run_id);
    const page = await visit(`${url}/runs/${second.run_id}`);
    await expectText(region(page, "Follow up"), /left out.*big\.md/s);
    await button(page, "Follow up").click();
    await page.reload();
    await expectText(region(page, "Follow up"), /Follows turn 2.*Files load\.md\s+Estimate/s);

    await council().ask("From another tab", { continue_run: third.run_id });
    await button(page, "Delete").click();
    await page.getByLabel("The whole conversation").check();
    await button(page, "Delete permanently").click();
    await page.getByRole("heading", { name: "History" }).waitFor();
    expect((await call("/v1/runs")).body.runs).toEqual([]);
  });

  test("the verdict gives no all-clear that its run does not", async () => {
    const { url, council, provider } = await startTestServer({ settings });
    const page = await visit(url);
    const expectVerdict = async (run, text) => {
      await page.goto(`${url}/runs/${(await run).run_id}`);
      await expectText(page.locator(".verdict"), text);
    };
    await expectVerdict(council().verify({ files: CHANGE }), /Still open\s+The verdict.*Whether it may pass/s);
    provider.script = ({ stage, model }) => (stage === "answer" ? `Answer: ${model.length}` : undefined);
    await expectVerdict(council().ask("How many?"), /2 different results\s+2 for 9; 1 for 8/);
    provider.script = ({ stage, model }) =>
      stage === "revise" && model === "acme/owl" ? fails(400) : `Answer: ${model.length}`;
    await expectVerdict(council().ask("How many?", { topology: "debate" }), /2 of 3 agree.*1 dropped out.*degraded/s);
    provider.script = ({ stage }) => `It suits.\n\nAnswer: ${stage === "synthesis" ? "Redis" : "Postgres"}`;
    await expectVerdict(
      council().ask("Which?", { topology: "debate" }),
      /3 of 3 agree\s+On “Postgres”.*The chairman differs/s,
    );
  });

  test("on a phone the verdict comes before a long answer, and leads to each part", async () => {
    const script = (call) => (call.stage === "synthesis" ? "A long paragraph.\n\n".repeat(200) : deliberation(call));
    const { url, council } = await startTestServer({ script, settings });
    await council().ask(QUESTION);
    const page = await visit(`${url}/runs/last`, { viewport: { width: 375, height: 700 } });
    const verdict = page.getByRole("navigation", { name: "The verdict" });
    await expectText(
      verdict,
      /Agreement\s+2 disagreements\s+.*put Response . first\s+Still open\s+1 question\s+Whether a burst.*Yours to decide\s+1 decision.*Cost\s+\$0\.0180/s,
    );
    await expectText(region(page, "Answer"), "To rule on it, write under “Your ruling”.");
    await button(page, "Hide the deliberation").click();
    for (const [name, section] of [
      ["Yours to decide", "Disagreements"],
      ["Cost", "Time and money"],
    ]) {
      await verdict.getByRole("link", { name }).click();
      await expect.poll(async () => Math.abs((await region(page, section).boundingBox()).y)).toBeLessThan(350);
    }
  });

  test("a vote shows its count, and a ruling on a tie leaves no false dissent", async () => {
    const answers = { "acme/owl": 3, "bolt/hare": 4, "cove/tern": 3 };
    const script = ({ stage, model, prompt }) =>
      stage === "answer"
        ? `Answer: ${answers[model]}`
        : stage === "synthesis" && prompt.includes("It is 3")
          ? "3"
          : stage === "review"
            ? "No ballot."
            : stage === "repair"
              ? "None."
              : undefined;
    const { url, council } = await startTestServer({ script, settings });
    await council().ask("How many?", { topology: "vote" });
    const page = await visit(`${url}/runs/last`);
    await expectText(page.locator(".verdict"), /A vote of 2 to 1\s+2 for 3; 1 for 4/);
    await expectText(region(page, "The vote"), /The count.*3\s+2 votes.*4\s+1 vote/s);
    await expectAccessible(page);

    const tie = await council().ask("How many?", { topology: "vote", models: ["acme/owl", "bolt/hare"] });
    await page.goto(`${url}/runs/${tie.run_id}`);
    await expectText(region(page, "Answer"), "under “Your ruling”");
    await page.getByLabel("Your ruling").fill("It is 3");
    await button(page, "Rule and redo the synthesis").click();
    await expectText(region(page, "Answer"), /The ruling\s+It is 3.*Synthesis/s);
    await expectStatus(page, /complete|degraded/);
    expect(await region(page, "Answer").innerText()).not.toContain("Dissent");
  });
});
