import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { createLatch, startTestServer } from "../serve/support.js";
import { fails } from "../support/provider.js";
import { button, expectAccessible, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";
import { deliberation, QUESTION } from "./scripts.js";

const card = (page, model: string) => page.locator(".member", { hasText: model });
const settings = { council: { stragglers: "wait" } };

inBrowser("asking and watching", () => {
  test("the form shows the plan and its cost, and the models get what was chosen", async () => {
    const price = { input: 1, output: 2 };
    const prices = {
      "acme/owl": price,
      "bolt/hare": price,
      "cove/tern": price,
      "dune/camel": price,
      "echo/bat": price,
    };
    const { url, provider } = await startTestServer({ settings: { prices } });
    const page = await visit(url);
    const plan = page.getByRole("complementary", { name: "The plan" });
    await expectText(plan, /Estimated cost\s+\$0\.0\d+.*Calls\s+7/s);

    await page.getByLabel("Question").fill("Which tent?");
    await page.getByLabel("Attach files").setInputFiles({ name: "a.png", mimeType: "", buffer: Buffer.from([137, 0]) });
    await expectText(page.getByRole("alert"), "a.png is not UTF-8 text");
    await page.getByLabel("Attach files").setInputFiles({ name: "trip.md", mimeType: "", buffer: Buffer.from("Snow") });
    await page.getByRole("radio", { name: "balanced" }).check();
    await button(page, "Remove cove/tern").click();
    await page.getByLabel("Chairman").fill("echo/bat");
    await expectText(plan, /Calls\s+5.*echo\/bat/s);
    await expectAccessible(page);
    expect(provider.calls).toEqual([]);

    await page.getByLabel("Question").press("Control+Enter");
    await expectStatus(page, "complete");
    await expectText(page.locator(".heading"), /balanced tier.*Which tent\?.*trip\.md/s);
    expect(provider.modelsOf("answer").sort()).toEqual(["acme/owl", "bolt/hare"]);
    expect(provider.of("answer")[0].prompt).toContain("Snow");
    expect(provider.modelsOf("synthesis")).toEqual(["echo/bat"]);

    await page.getByLabel("Question").fill("And in summer?");
    await button(page, "Change the council").click();
    await page.getByRole("radio", { name: "sequential" }).check();
    await button(page, "Close").click();
    await button(page, "Ask the council").click();
    await expectText(page.locator(".heading"), /complete.*sequential.*And in summer\?/s);
    await expectText(region(page, "The steps, turn 2"), /Step 1: draft.*Step 3: final/s);
    expect(provider.of("answer").at(-1).prompt).toContain("Which tent?");
  });

  test("with no model set up, it says what to do", async () => {
    const { url } = await startTestServer({ settings: { council: undefined, gateways: undefined }, listed: [] });
    const page = await visit(url);
    await expectText(page.getByRole("complementary"), /OPENROUTER_API_KEY.*ollama pull.*serve --local --tier quick/s);
    expect(await button(page, "Ask the council").isDisabled()).toBe(true);
  });

  test("members stream; a reload, a cancel and a resume each pick up where it was", async () => {
    const { url, provider, submit } = await startTestServer({ settings });
    provider.script = ({ model }) => (model === "acme/owl" ? { text: "Half a thought", cut: "hang" } : { cost: 0.25 });
    const page = await visit(`${url}/runs/${await submit()}`);
    for (const _ of ["at first", "after a reload"]) {
      await expectText(card(page, "acme/owl"), /writing\s+[\d.]+ s\s+Half a thought\s+Open/);
      await expectText(card(page, "bolt/hare"), /done\s+[\d.]+ s\s+\$0\.2500\s+An answer marked ERAH/);
      await page.reload();
    }
    await expectStatus(page, "running");
    await expectAccessible(page);

    await button(page, "Cancel the run").click();
    await expectStatus(page, "cancelled");
    await provider.until(() => provider.calls.find(({ model }) => model === "acme/owl").aborted);

    const review = createLatch();
    provider.script = review.at("review");
    await button(page, "Resume").click();
    await expectText(card(page, "acme/owl"), /reviewing.*An answer marked LWO/s);
    review.open();
    await expectStatus(page, "complete");
    expect(provider.modelsOf("answer").sort()).toEqual(["acme/owl", "acme/owl", "bolt/hare", "cove/tern"]);
    expect(await page.locator(".timeline tbody tr").count()).toBe(provider.calls.length);
  });

  test("a lost connection is shown, and restored without doubling the text", async () => {
    const server = await startTestServer({ script: () => ({ text: "Half a thought", cut: "hang" }) });
    const relay = await relayTo(server.url);
    const page = await visit(`${relay.url}/runs/${await server.submit()}`);
    await expectText(card(page, "acme/owl"), "Half a thought");
    relay.cut();
    await expectText(page.getByRole("alert"), "The connection is lost");
    await expectText(card(page, "acme/owl"), "Half a thought");
    relay.mend();
    await page.getByRole("alert").waitFor({ state: "detached" });
    expect(await card(page, "acme/owl").locator(".prose").innerText()).toBe("Half a thought");
    await button(page, "Cancel the run").click();
    await expectStatus(page, "cancelled");
  });

  test("a run whose process has gone is shown as interrupted, and resumes", async () => {
    const server = await startTestServer({ settings, script: ({ stage }) => ({ hang: stage === "synthesis" }) });
    const elsewhere = server.council().ask("Which tent?");
    const page = await visit(`${server.url}/runs/${await elsewhere.started}`);
    await expectText(region(page, "Answer"), "dune/camel is writing the synthesis");
    elsewhere.suspend();
    await expectStatus(page, "interrupted");
    server.provider.script = () => undefined;
    await button(page, "Resume").click();
    await expectStatus(page, "complete");
    await expectText(page.locator(".timeline"), /dune\/camel\s+cancelled/);
  });

  test("a fallback is stated above its answer, and the failed chairman's half is gone", async () => {
    const fallback = createLatch();
    const { url, submit } = await startTestServer({
      settings: { council: { chairman_fallback_mode: "on", chairman_fallback: ["echo/bat"] } },
      script: async (call) => {
        if (call.model === "dune/camel") return { text: "A false start", cut: "end" };
        if (call.model === "bolt/hare") return fails(404, "no such model");
        return call.model === "echo/bat" ? fallback.opened : deliberation(call);
      },
    });
    const page = await visit(`${url}/runs/${await submit({ prompt: QUESTION })}`);
    await expectText(region(page, "Answer"), "echo/bat is writing the synthesis");
    fallback.open();
    await expectText(
      region(page, "Answer"),
      /degraded.*bolt\/hare.*dune\/camel.*Synthesis by the fallback chairman echo\/bat\s+The synthesis marked TAB/s,
    );
    await expectText(card(page, "bolt/hare"), "no such model");
    expect(await page.locator("main").innerText()).not.toContain("A false start");
    await expectAccessible(page);
  });
});

/** A network between the browser and the server, which a test can cut. */
async function relayTo(url: string) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return void near.destroy();
    sockets.add(near);
    pipeline(near, connect(Number(new URL(url).port), "127.0.0.1"), near, () => {});
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    relay.close();
  });
  const mend = () => {
    isCut = false;
  };
  return { url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`, cut, mend };
}
