import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { button, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";

inBrowser("saved runs on the page", () => {
  test("History passes over a batch's runs until it is asked for them", async () => {
    const { url, council, cli, write } = await startTestServer();
    await council().ask("My own question?");
    write("rows.jsonl", '{"question": "A row?"}\n');
    await cli(["batch", "rows.jsonl", "--out", "out.jsonl"]);
    const page = await visit(`${url}/runs`);
    const runs = page.getByRole("list", { name: "Runs" }).getByRole("link");
    await expectText(runs, /^My own question\?$/);
    await page.getByLabel("Origin").selectOption("bulk");
    await expectText(runs, /^A row\?$/);
  });

  test("a checked run shows each check's output as text, and that its answer failed", async () => {
    const { url, council } = await startTestServer();
    const check = () => ({ pass: false, output: "<b>expected 3</b>" });
    const { run_id } = await council().ask("Write it", { check });
    const page = await visit(`${url}/runs/${run_id}`);
    await expectText(region(page, "Answer"), /failed the check/);
    await expectText(region(page, "Checks"), /second try.*the synthesis: failed.*<b>expected 3<\/b>/s);
  });

  test("a follow-up shows and keeps the earlier council, and its steps say that they were not checked", async () => {
    const { url, council, provider } = await startTestServer();
    const models = [{ model: "x/ant", name: "sceptic", instructions: "Doubt everything." }, "x/bee"];
    const { run_id } = await council().ask("Write it", { models, chairman: "x/cow", topology: "sequential" });
    provider.calls.length = 0;
    const page = await visit(`${url}/?continue=${run_id}`);
    await expectText(region(page, "Follow up"), /Panel sceptic, bee\s+Chairman cow/);
    await button(page, "Change the council").click();
    await expectText(page.getByRole("list", { name: "Members" }), /x\/ant.*x\/bee/s);
    await expectText(page.getByLabel("The plan").locator("ol strong"), /^answer\nreview\nsynthesis$/i);
    await button(page, "Close").click();
    await page.getByLabel("Question").fill("Shorter, please");
    await button(page, "Ask the council").click();
    await expectStatus(page, "complete");
    await expectText(region(page, "The steps, turn 2"), /(not checked.*){3}/is);
    expect(provider.calls.map(({ model }) => model)).toEqual(["x/ant", "x/bee", "x/cow"]);
    expect(provider.calls[0].prompt).toContain("Doubt everything.");
  });
});
