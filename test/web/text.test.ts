import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { documents, FAULTS } from "../text/samples.js";
import { findLostPiece } from "../text/shown.js";
import { expectAccessible, expectText, inBrowser, region, visit } from "./browser.js";
import { readShown } from "./formulas.js";

/** A page whose members wrote these texts, and the first of which is the answer too. */
async function show(texts: string[]) {
  const server = await startTestServer({ script: ({ model }) => texts[Number(model.split("/")[1]) || 0] });
  const models = texts.map((_, at) => `text/${at}`);
  await server.council().ask("Show these", { models, review: false });
  const page = await visit(`${server.url}/runs/last`);
  await region(page, "Time and money").waitFor();
  const textOf = (at: number) =>
    page.locator(".member", { has: page.getByText(`text/${at}`, { exact: true }) }).locator(".prose");
  return { ...server, page, textOf };
}

inBrowser("what a model wrote", () => {
  const generated = fc.sample(documents, { seed: 19, numRuns: 100 });
  test.each([
    ["known faults", FAULTS.map(([text, pieces]) => ({ text, pieces }))],
    ...[0, 25, 50, 75].map((from) => [`generated texts from ${from}`, generated.slice(from, from + 25)]),
  ])("no character is lost from %s", async (_, samples) => {
    const { page, textOf } = await show(samples.map(({ text }) => text));
    await page.locator("math").first().waitFor();
    for (const [at, { text, pieces }] of samples.entries()) {
      const shown = await readShown(textOf(at));
      expect([findLostPiece(pieces, shown.text), shown.lost], text).toEqual([undefined, []]);
    }
  });

  test("mathematics is typeset, prices are not, and each block has its own direction, in the export too", async () => {
    const text = String.raw`For $5 and $10, $\pmb{x}^* = 50%$ in 3~5秒、上限は30~60秒.[^a]
A second line, with $\nosuch{1}$ and $a\phantom{b}$.

$$\frac{a}{b} = ${"c + ".repeat(80)} d$$

React هي مكتبة لبناء الواجهات

0. zero
1. one

[^a]: A note.`;
    const { page, cli, cwd } = await show([text, "Other"]);
    await cli(["export", "last", "--out", "run.html"]);
    expect(readFileSync(join(cwd, "run.html"), "utf8")).toContain("default-src 'none'");
    for (const tab of [page, await visit(pathToFileURL(join(cwd, "run.html")).href, { offline: true })]) {
      const answer = region(tab, "Answer");
      await answer.locator("mfrac").waitFor();
      expect(await readShown(answer)).toMatchObject({ typeset: 2, plain: 2, lost: [] });
      await expectText(answer, /For \$5 and \$10,.*3~5秒、上限は30~60秒\.a\nA second line, with \$\\nosuch\{1\}\$/s);
      expect(await answer.locator(".prose > p").evaluateAll((all) => all.map(({ dir }) => dir))).toEqual([
        "ltr",
        "",
        "rtl",
        "ltr",
      ]);
      expect(await answer.locator("li").evaluateAll((all) => all.map(({ value }) => value))).toEqual([0, 1]);
      await answer.getByRole("link", { name: "Note a" }).click();
      await expectText(tab.locator(":target"), "A note.");
      await expectAccessible(tab);
    }
  });

  test("the typesetter and the highlighter are loaded only for a text that needs them", async () => {
    const { page } = await show(["It costs $5 and $10.", "Plain"]);
    const scripts = await page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name).join()");
    expect(scripts).toContain("/assets/main");
    expect(scripts).not.toMatch(/typesetter|highlighter/);
  });
});
