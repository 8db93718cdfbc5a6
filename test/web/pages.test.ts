import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { SERVER_TOKEN } from "../support/world.js";
import { button, expectAccessible, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";
import { deliberation } from "./scripts.js";

const env = { LLM_COUNCIL_API_TOKEN: SERVER_TOKEN };

test("the page needs no token, is under 200 kB compressed, and has a strict policy", async () => {
  const { call } = await startTestServer({ env });
  const page = await call("/");
  const policy = page.headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; .*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|http/);

  const assets = await Promise.all(page.text.match(/\/assets\/[^"]+/g).map((path) => call(path)));
  expect(assets.map(({ headers }) => [headers.get("content-encoding"), headers.get("cache-control")])).toEqual(
    Array(2).fill(["gzip", "public, max-age=31536000, immutable"]),
  );
  const bytes = assets.reduce((sum, { text }) => sum + gzipSync(text, { level: 9 }).length, page.text.length);
  expect(bytes).toBeLessThan(200_000);
  // A file that the script imports at once would be a part of the first load too.
  expect(assets.at(-1).text).not.toMatch(/\bfrom ?"\.\//);
  expect((await call("/assets/..%2Findex.js")).status).toBe(404);
  expect((await call("/v1/runs")).status).toBe(401);
});

inBrowser("the other pages", () => {
  test("history pages and searches, and keeps both in its URL", async () => {
    const { url, council } = await startTestServer();
    const library = council();
    await library.ask("Which 100% wool socks?");
    for (let count = 1; count <= 26; count++) await library.enqueue(`Question ${count}`);
    const page = await visit(`${url}/runs`);
    const runs = page.getByRole("list", { name: "Runs" }).getByRole("link");
    await expectText(runs, /^Question 26\n.*\nQuestion 2$/s);
    await expectAccessible(page);
    await page.getByRole("link", { name: "Older" }).click();
    await expectText(runs, /^Question 1\nWhich 100% wool socks\?$/);

    await page.getByRole("searchbox").pressSequentially("0% WOOL");
    await expectText(runs, /^Which 100% wool socks\?$/);
    await runs.click();
    await expectStatus(page, "complete");
    await page.goBack();
    expect(await page.getByRole("searchbox").inputValue()).toBe("0% WOOL");
    await page.getByLabel("Status").selectOption("failed");
    await expectText(page.getByRole("status"), "No run matches");
  });

  test("health and the models' figures", async () => {
    const { url, council, provider } = await startTestServer({
      script: deliberation,
      settings: { tiers: { defualt: "quick" } },
      listed: ["acme/owl-2", "bolt/hare", "cove/tern", "dune/camel"],
    });
    await council().ask("Which queue?");
    const page = await visit(`${url}/status`);
    await expectText(page.locator("main"), /Not ready.*Did you mean acme\/owl-2.*Warnings.*defualt/s);
    await expectText(region(page, "Seats"), /bolt\/hare\s+member\s+lab\s+listed\s+closed/);
    await expectText(region(page, "The chairman report"), /Attempts\s+1\s+Failures\s+0/);
    await expectAccessible(page);
    expect(provider.of("probe")).toEqual([]);
    await button(page, "Send each seat one tiny paid request").click();
    await expectText(page.getByRole("status"), /^Ready$/);
    expect(provider.of("probe")).toHaveLength(4);

    await page.getByRole("link", { name: "Models" }).click();
    await expectText(region(page, "Strength").locator("tbody tr").first(), /acme\/owl.*%.*\$0\.0060/s);
    await expectAccessible(page);
  });

  test("behind a token, it asks for it once and then works", async () => {
    const { url } = await startTestServer({ env });
    const page = await visit(url, { colorScheme: "light" });
    await page.getByLabel("API token").fill("guess");
    await page.keyboard.press("Enter");
    await expectText(page.getByRole("alert"), "That is not this server's token");
    await expectAccessible(page);
    await page.getByLabel("API token").fill(SERVER_TOKEN);
    await page.keyboard.press("Enter");
    await page.getByLabel("Question").fill("Which tent?");
    await button(page, "Ask the council").click();
    await expectStatus(page, "complete");

    await button(page, "Switch between light and dark").click();
    await page.reload();
    await expectStatus(page, "complete");
    expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
    expect(await page.evaluate("location.href + JSON.stringify(localStorage)")).not.toContain(SERVER_TOKEN);
  });
});
