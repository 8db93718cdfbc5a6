import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { button, expectAccessible, expectText, inBrowser, region, visit } from "./browser.js";
import { CHANGE, debate, deliberation, gate, QUESTION } from "./scripts.js";

async function finished(options: Parameters<typeof startTestServer>[0], request = {}, tab = {}) {
  const server = await startTestServer(options);
  const result = await server.result(await server.submit({ prompt: QUESTION, ...request }));
  const page = await visit(`${server.url}/runs/${result.run_id}`, tab);
  await region(page, "Time and money").waitFor();
  return { ...server, result, page };
}

const settings = { council: { stragglers: "wait" } };

inBrowser("reading and acting", () => {
  test("the answer, its citations and claims, the disputes, the ballots and the calls", async () => {
    const { page, result } = await finished({ script: deliberation, settings });
    const answer = region(page, "Answer");
    await expectText(answer, /Synthesis by dune\/camel\s+Keep the queue in Postgres/);
    expect(await answer.locator("mark").allTextContents()).toEqual(["50,000 (unsupported)"]);
    expect(await answer.locator(".citation").allInnerTexts()).toEqual(["Response A", "B", "C"]);
    expect(await answer.getByRole("row").count()).toBe(3);
    expect(await answer.locator(".hljs-keyword").first().innerText()).toBe("SELECT");
    await expectText(region(page, "Disagreements"), /Values.*Run one system.*Yours to decide.*Facts.*Unresolved/s);
    await expectText(region(page, "Critiques"), "alone in warning of vacuum");
    await expectText(page.locator(".timeline tfoot"), "$0.0280");

    const reviews = result.reviews.toSorted((a, b) => a.label.localeCompare(b.label));
    const places = result.rankings.flatMap(({ label }) =>
      reviews.map((review) => {
        const place = review.ranking_labels.indexOf(label) + 1;
        return review.label === label ? `(${place})` : `${place}`;
      }),
    );
    expect(await page.locator(".heat").allInnerTexts()).toEqual(places);
    await expectAccessible(page);

    await button(page, "Response A").press("Enter");
    const cited = result.members.find(({ label }) => label === "Response A");
    await expectText(page.getByRole("dialog"), cited.name);
    await expectText(page.getByRole("dialog"), cited.answer.slice(-30));
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await expectText(page.locator(":focus"), /^Response A$/);
  });

  test("a ruling, another chairman, a copy and a delete", async () => {
    const permissions = ["clipboard-read", "clipboard-write"];
    const { page, provider, call, result } = await finished({ script: deliberation, settings }, {}, { permissions });
    await page.getByLabel("Your ruling").fill("Simplicity wins.");
    await button(page, "Rule and redo the synthesis").click();
    await expectText(region(page, "Answer"), /The ruling\s+Simplicity wins\..*As ruled, stay with Postgres/s);
    await expectText(region(page, "Disagreements"), "Settled by your ruling: Simplicity wins.");

    await button(page, "Another chairman").click();
    await page.getByLabel("Chairman", { exact: true }).fill("echo/bat");
    await page.keyboard.press("Enter");
    await button(page, "Redo the synthesis").click();
    await expectText(region(page, "Answer"), "Synthesis by echo/bat");
    await expectText(page.locator(".timeline"), "reused");
    expect(provider.modelsOf("synthesis")).toEqual(["dune/camel", "dune/camel", "echo/bat"]);
    expect(provider.calls).toHaveLength(9);

    await button(page, "Copy the answer").click();
    await button(page, "Copied").waitFor();
    expect(await page.evaluate("navigator.clipboard.readText()")).toBe("As ruled, stay with Postgres.");

    const address = page.url();
    await button(page, "Delete").click();
    await button(page, "Delete permanently").click();
    await expectText(page.locator(".versions button"), /^First answer\nWith your ruling$/);
    const { runs } = (await call("/v1/runs")).body;
    expect(runs.map(({ run_id }) => run_id)).toEqual([expect.any(String), result.run_id]);
    await page.goto(address);
    await expectText(page.getByRole("alert"), "No saved run has the id");
  });

  test("a debate's positions move", async () => {
    const { page } = await finished({ script: debate }, { topology: "debate" });
    const camps = await page.locator(".movement p").allTextContents();
    expect(camps.filter((camp) => camp.startsWith("Round 1"))).toHaveLength(3);
    expect(camps).toContain("Round 2, Response A, Response B, Response C: Postgres");
    await expectText(region(page, "The debate"), "Changed because: The transaction argument holds.");
    await expectAccessible(page);
  });

  test("a gate's findings are grouped by file, with what was not reviewed", async () => {
    const { url, council } = await startTestServer({ script: gate });
    const { run_id } = await council().verify({ files: CHANGE });
    const page = await visit(`${url}/runs/last`);
    await expectText(region(page, "Answer"), "Verdict: fail");
    await expectText(
      region(page, "Findings"),
      /src\/users\.ts\s+2 findings\s+critical.*Not reviewed.*package-lock\.json/s,
    );
    await expectText(page.locator(".excerpt [data-at]").first(), "db.query");
    expect(page.url()).toBe(`${url}/runs/${run_id}`);
    await expectAccessible(page);
  });

  test("a model in a loop, or nested past the stack, is shown as it wrote", async () => {
    const loop = "_a*".repeat(1000);
    const replies = { "acme/owl": `**Bold**\n\n${loop}`, "bolt/hare": `${"> ".repeat(20_000)}deep` };
    const { page } = await finished({ script: ({ model }) => replies[model] }, { review: false });
    await expectText(page.locator(".member", { hasText: "acme/owl" }), `Bold\n\n${loop}`);
    await expectText(page.locator(".member", { hasText: "bolt/hare" }), "> > deep");
  });

  test("markup is inert text in the page and in the export, which is the same view", async () => {
    const markup = `Fine. <details open ontoggle="document.title='hit'">x</details> [more](javascript:void(0))`;
    const more = [
      "</script><!-- --><script>document.title='hit'</script>",
      "![pixel](http://127.0.0.1:9/p.png) <img src=x> [data](data:text/html,x) [own](/v1/runs) <javascript:void(0)>",
      "[safe](http://127.0.0.1:9/?a=1&amp;b=2) &lt;b&gt; &#65;",
    ];
    const text = [markup, ...more].join("\n\n");
    const attachments = [{ name: "notes.md", content: "Not for colleagues" }];
    const { page, cli, cwd } = await finished(
      { script: ({ stage }) => (stage === "review" ? undefined : text) },
      { prompt: "</title><b>Which</b> tent?", attachments, system: "Not for colleagues" },
    );
    expect((await cli(["export", "last", "--format", "html", "--out", "run.html"])).code).toBe(0);
    const file = join(cwd, "run.html");
    expect(readFileSync(file, "utf8")).not.toContain("Not for colleagues");
    const exportedRunElement = await visit(pathToFileURL(file).href, { offline: true });

    for (const tab of [page, exportedRunElement]) {
      await expectText(region(tab, "Answer"), markup);
      await expectText(region(tab, "Answer"), "safe <b> A");
      expect(await tab.locator(":is(.prose, h1) :is(details, img, script, b)").count()).toBe(0);
      const links = await tab.locator(".prose a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
      expect([...new Set(links)]).toEqual(["http://127.0.0.1:9/p.png", "http://127.0.0.1:9/?a=1&b=2"]);
      expect(await tab.title()).toBe("</title><b>Which</b> tent? · llm-council");
    }
    const view = (tab) => tab.locator(".run > :not(.actions)").allInnerTexts();
    expect(await view(exportedRunElement)).toEqual(await view(page));
    expect(await exportedRunElement.evaluate("getComputedStyle(document.querySelector('h1')).fontFamily")).toMatch(
      /Newsreader/,
    );

    await button(page, "Export").click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "This page, as one file").click(),
    ]);
    expect(readFileSync(await download.path(), "utf8") === readFileSync(file, "utf8")).toBe(true);
  });
});
