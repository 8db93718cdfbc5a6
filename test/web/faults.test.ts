/** What must hold when a user is hasty, a reply is lost, or a run goes wrong. */
import { expect, test } from "vitest";
import { createLatch, startTestServer } from "../serve/support.js";
import { ballotFor, fails } from "../support/provider.js";
import { CHAIRMAN, MEMBERS, SERVER_TOKEN } from "../support/world.js";
import { ask, button, expectAccessible, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";

const settings = { council: { stragglers: "wait" } };
const PAID_CHECK = "Send each seat one tiny paid request";

test("the estimate for another chairman covers the rounds that a cancelled debate has yet to hold", async () => {
  const script =
    (hang) =>
    ({ stage, model }) =>
      stage === "synthesis"
        ? undefined
        : stage === "revise" && hang
          ? { hang }
          : `Answer: ${model === "acme/owl" ? 7 : 1}`;
  const { provider, submit, call, result } = await startTestServer({ script: script(true) });
  const run = await submit({ topology: "debate" });
  await provider.until(() => provider.of("revise").length === 3);
  await call(`/v1/runs/${run}/cancel`, {});
  const { body } = await call(`/v1/runs/${run}/estimate?chairman=echo/bat`);
  provider.calls.length = 0;
  provider.script = script(false);
  const redo = () =>
    call(`/v1/runs/${run}/resume`, { chairman: "echo/bat" }, { headers: { "idempotency-key": "once" } });
  const [first, second] = await Promise.all([redo(), redo()]);
  await result(first.body.run_id);
  expect([second.body.run_id, body.only_synthesis]).toEqual([first.body.run_id, false]);
  expect(provider.calls.length).toBeGreaterThan(body.calls.min);
  expect(provider.calls.length).toBeLessThanOrEqual(body.calls.max);

  const race = ["x/ant", "x/bee"].map((chairman) =>
    call(`/v1/runs/${run}/resume`, { chairman }, { headers: { "idempotency-key": "twice" } }),
  );
  expect((await Promise.all(race)).map(({ status }) => status).sort()).toEqual([202, 409]);
});

inBrowser("paying once", () => {
  test("a double click on Cancel leaves the run cancelled, and another chairman's true cost is shown", async () => {
    const prices = Object.fromEntries([...MEMBERS, CHAIRMAN, "echo/bat"].map((id) => [id, { input: 1, output: 2 }]));
    const { url, provider, submit } = await startTestServer({
      settings: { ...settings, prices },
      script: ({ model }) => ({ hang: model === "acme/owl" }),
    });
    const page = await visit(`${url}/runs/${await submit()}`);
    await expectText(page.locator(".member", { hasText: "cove/tern" }), "done");
    const { x, y } = await button(page, "Cancel the run").boundingBox();
    // The second click is made at the moment when Resume appears.
    await page.evaluate(
      `new MutationObserver((_, own) => { const under = document.elementFromPoint(${x + 9}, ${y + 9}); if (under.textContent === "Resume") { own.disconnect(); under.click(); } }).observe(document.body, { subtree: true, childList: true })`,
    );
    await page.mouse.click(x + 9, y + 9);
    await expectText(region(page, "Answer"), "“Resume” finishes it");
    await button(page, "Another chairman").click();
    await expectStatus(page, "cancelled");
    expect(provider.calls).toHaveLength(3);

    provider.script = () => undefined;
    await page.getByLabel("Chairman", { exact: true }).fill("echo/bat");
    await page.keyboard.press("Enter");
    await expectText(page.getByRole("dialog"), /their work is paid for too: 5( to \d+)? calls, for about \$0\.0/);
    await button(page, "Redo the synthesis").click();
    await expectText(region(page, "Answer"), "Synthesis by echo/bat");
    expect(provider.calls).toHaveLength(3 + 5);
    await button(page, "Another chairman").click();
    await page.getByLabel("Chairman", { exact: true }).fill(CHAIRMAN);
    await expectText(page.getByRole("dialog"), "only the synthesis is paid for: 1 call");
    await expectAccessible(page);
  });

  test("asking again after a lost reply, and a reload, finds the run that was started", async () => {
    const { url, call } = await startTestServer();
    const page = await visit(url);
    await page.route("**/v1/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await ask(page, "Which tent?");
    await expectText(page.getByRole("alert"), "pays only once");
    await page.reload();
    await page.getByRole("radio", { name: "fanout", checked: true }).waitFor();
    await button(page, "Ask the council").click();
    await expectStatus(page, "complete");
    expect((await call("/v1/runs")).body.runs).toHaveLength(1);

    await page.getByRole("link", { name: "Ask", exact: true }).click();
    await ask(page, "Which tent?");
    await expectStatus(page, "complete");
    expect((await call("/v1/runs")).body.runs).toHaveLength(2);
  });
});

inBrowser("keeping what the user gave", () => {
  test("the settings' topology, and the other seats' names, instructions and limits, outlast a removed member", async () => {
    const models = [
      { model: "acme/owl", name: "sceptic", instructions: "Doubt everything.", max_tokens: 777 },
      "bolt/hare",
      "cove/tern",
    ];
    const { url, provider, call } = await startTestServer({ settings: { council: { models, topology: "debate" } } });
    const page = await visit(url);
    await page.getByRole("radio", { name: "debate", checked: true }).waitFor();
    await button(page, "Remove cove/tern").click();
    await ask(page, "Which tent?");
    await expectStatus(page, /complete|degraded/);
    expect((await call("/v1/runs/last")).body).toMatchObject({
      topology: "debate",
      members: [{ name: "sceptic" }, { name: "bolt/hare" }],
    });
    const { prompt, body } = provider.calls.find(({ model }) => model === "acme/owl");
    expect([prompt.includes("Doubt everything."), body.max_tokens]).toEqual([true, 777]);
  });

  test("a draft outlasts Health and Back, a good file a bad one, and a failed run can be asked again", async () => {
    const { url, provider } = await startTestServer({ script: () => fails(404, "no such model") });
    const page = await visit(url);
    await ask(page, "  ");
    await expectText(page.getByRole("alert"), /^Write a question first\.$/);
    const file = (name, bytes) => ({ name, mimeType: "", buffer: Buffer.from(bytes) });
    await page
      .getByLabel("Attach files")
      .setInputFiles([file("a.bin", [137, 0]), file("trip.md", "Snow"), file("b.bin", [0, 200])]);
    await expectText(page.getByRole("alert"), /a\.bin is not.*b\.bin is not/s);
    await ask(page, "");
    await expectText(page.getByRole("alert"), /^Write a question first\.$/);
    await page.getByLabel("Question").fill("Which tent?");
    await page.getByRole("link", { name: "Health" }).click();
    await page.goBack();
    await button(page, "Ask the council").click();
    await expectStatus(page, "failed");
    expect(await page.locator("main").innerText()).not.toContain("llm-council ");
    await expectAccessible(page);

    provider.script = () => undefined;
    await button(page, "Ask again").click();
    await button(page, "Ask the council").click();
    await expectStatus(page, "complete");
    expect(provider.of("answer").at(-1).prompt).toMatch(/Snow.*Which tent\?/s);
  });
});

inBrowser("saying what happened", () => {
  test("a run that is cancelled with two of four ballots in shows them as partial", async () => {
    const script = ({ stage, model }) => ({ hang: stage === "review" && model.startsWith("x/") });
    const { url, submit } = await startTestServer({ settings, script });
    const page = await visit(`${url}/runs/${await submit({ models: ["acme/owl", "bolt/hare", "x/ant", "x/bee"] })}`);
    await expectText(page.locator(".progress"), /review\s+2 of 4 ended/i);
    await button(page, "Cancel the run").click();
    await expectText(region(page, "Answer"), "on 2 of 4 ballots");
    await expectText(region(page, "Who ranked whom"), /Only 2 of 4 ballots.*partial.*cancelled/s);
    expect(await page.locator(".heatmap tbody tr").count()).toBe(4);
  });

  test("a review in prose and a sequence's critics can be read, and a notice names its button", async () => {
    const script = (call) =>
      call.stage === "review"
        ? "The first **ignores** the wind."
        : call.stage === "repair"
          ? ballotFor(call)
          : call.stage === "synthesis"
            ? fails(400)
            : undefined;
    const { url, council, provider, cli } = await startTestServer({ settings, script });
    await council().ask("Which tent?");
    const page = await visit(`${url}/runs/last`);
    await expectText(region(page, "Reviews in prose"), "The first ignores the wind.");
    await expectText(region(page, "Answer"), "To redo the synthesis alone, choose “Another chairman”");
    expect(await page.locator("main").innerText()).not.toContain("llm-council ");
    await expectAccessible(page);

    provider.script = () => undefined;
    await council().ask("Write it", { topology: "sequential" });
    await page.goto(`${url}/runs/last`);
    await expectText(page.locator(".member", { hasText: "bolt/hare" }), /it raised these issues:\s+A flaw\./);
    expect((await cli(["export", "last"])).stdout).toMatch(/### Response .: bolt\/hare\n\nAs a critic of the draft/);
  });

  test("Health warns of open breakers, and shows its newest result with its time", async () => {
    const { url, provider, council } = await startTestServer();
    const page = await visit(`${url}/status`);
    const probes = createLatch();
    provider.script = probes.at("probe");
    await button(page, PAID_CHECK).click();
    await expectText(page.getByRole("status"), "Asking 4 seats");
    probes.open();
    await expectText(page.locator("main"), /\nReady\s+By the paid check, on .*\d+:\d+:\d+/);
    provider.script = () => fails(401, "bad key");
    await button(page, PAID_CHECK).click();
    await expectText(page.locator("main"), /Not ready\s+By the paid check.*bad key/s);
    await page.reload();
    await expectText(page.locator("main"), /Not ready\s+By the paid check.*bad key/s);

    provider.script = () => undefined;
    await page.clock.install();
    await page.reload();
    await button(page, PAID_CHECK).click();
    await expectText(page.locator("main"), /\nReady\s+By the paid check/);
    const { store } = council();
    for (const model of MEMBERS) await store.updateBreaker(model, (state) => ({ ...state, opened_at: Date.now() }));
    await page.clock.fastForward(20_000);
    await expectText(
      page.locator("main"),
      /Not ready\s+By the free check.*breaker is open.*“Send each seat one tiny paid request”.*tries it now/s,
    );
    await expectAccessible(page);
  });

  test("a token with curly quotes, /history and an unknown address each get a sentence", async () => {
    const { url, call } = await startTestServer({ env: { LLM_COUNCIL_API_TOKEN: SERVER_TOKEN } });
    const page = await visit(`${url}/history`);
    await page.getByLabel("API token").fill(`“${SERVER_TOKEN}”`);
    await page.keyboard.press("Enter");
    await expectText(page.getByRole("alert"), "Paste it again, without quotation marks");
    await page.getByLabel("API token").fill(SERVER_TOKEN);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "History" }).waitFor();
    expect((await page.goto(`${url}/setings`)).status()).toBe(404);
    await expectText(page.locator("h1"), "There is no such page");
    for (const path of ["/v1/runs", "/metrics"])
      expect((await call(path, undefined, { headers: { accept: "text/html" } })).status).toBe(401);
  });
});

inBrowser("History", () => {
  test("finds a word of an answer, two words apart, and a word late in a long question", async () => {
    const { url, council } = await startTestServer();
    await council().ask("Which stove?", { chairman: "x/tac" });
    await council().ask(`Which tent? ${"More words. ".repeat(400)}For Zürich.`);
    const page = await visit(`${url}/runs`);
    for (const [search, found] of Object.entries({ lemac: "LEMAC", "stove which": "Which\nstove", zurich: "Zürich" })) {
      await page.getByRole("searchbox").fill(search);
      await expectText(page.getByRole("listitem").locator("mark"), new RegExp(`^${found}$`));
    }
    await expectAccessible(page);
  });

  test("its filters, page and scroll outlast a delete and Back, and a running row updates", async () => {
    const latch = createLatch();
    const { url, council, submit } = await startTestServer({ script: latch.at("synthesis") });
    const library = council();
    for (let count = 1; count <= 27; count++) await library.enqueue(`Question ${count}`);
    const page = await visit(`${url}/runs?search=question`);
    const runs = page.getByRole("list", { name: "Runs" }).getByRole("link");
    await page.getByRole("link", { name: "Older" }).click();
    await expectText(runs, /^Question 2\nQuestion 1$/);
    const last = new URL(page.url()).searchParams.get("before");
    await library.store.delete(last);
    await page.reload();
    await expectText(runs, /^Question 2\nQuestion 1$/);

    await page.getByRole("link", { name: "Newest" }).click();
    const expectReturn = async () => {
      await expect.poll(() => page.evaluate("scrollY")).toBeGreaterThan(500);
      expect(await page.getByRole("searchbox").inputValue()).toBe("question");
    };
    await runs.getByText("Question 5", { exact: true }).click();
    await expectStatus(page, "queued");
    await page.goBack();
    await expectReturn();
    await runs.getByText("Question 5", { exact: true }).click();
    await button(page, "Cancel the run").click();
    await button(page, "Delete").click();
    await button(page, "Delete permanently").click();
    await expectReturn();

    await submit();
    await page.goto(`${url}/runs`);
    await expectText(page.getByRole("listitem").first(), "running");
    latch.open();
    await expectText(page.getByRole("listitem").first(), "complete");
  });
});
