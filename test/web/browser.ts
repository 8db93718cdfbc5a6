/** One real Chromium for a test file, and a fresh tab in it for each test. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, describe, expect, onTestFinished } from "vitest";

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

/** Skips where there is no browser, except in CI, where that must not pass for green. */
export function inBrowser(name: string, tests: () => void) {
  const skips = !executablePath && process.env.CI !== "true";
  if (skips) console.warn(`Skipped "${name}": there is no Chromium on PATH.`);
  describe.skipIf(skips)(name, tests);
}

let browser: Promise<Browser>;
afterAll(async () => (await browser)?.close());

/** A tab that fails its test on a script error, a breach of the policy, or a request to any other origin. */
export async function visit(url: string, options = {}): Promise<Page> {
  if (!executablePath) throw new Error("There is no Chromium on PATH.");
  browser ??= chromium.launch({ executablePath });
  const context = await (await browser).newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (/^http/.test(request.url()) && new URL(request.url()).origin !== new URL(url).origin)
      faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** Waits until the element shows this text, and says what it showed if it never does. */
export const expectText = (locator, text: string | RegExp) =>
  expect.poll(async () => (await locator.allInnerTexts()).join("\n"), { timeout: 60_000 }).toMatch(text);

/** The status of the conversation's last turn. */
export const expectStatus = (page: Page, status: string | RegExp) =>
  expectText(page.locator(".heading [role=status]").last(), status);

export async function ask(page: Page, question: string) {
  await page.getByLabel("Question", { exact: true }).fill(question);
  await button(page, "Ask the council").click();
}

/** No violation in either theme, and nothing off to the side on a phone. */
export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 375],
    ["light", 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate<{ violations }>("axe.run({ resultTypes: ['violations'] })");
    expect(
      violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`),
      ),
    ).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
  }
}
