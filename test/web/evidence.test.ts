/** Choosing a council, giving it files and tools, and seeing what it did with them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createLatch, serveIn, startTestServer } from "../serve/support.js";
import { lookingUp, toolResultsIn } from "../support/provider.js";
import { CHAIRMAN, MEMBERS, world } from "../support/world.js";
import { writePdf, writePng } from "../tools/sample-files.js";
import { ask, button, expectAccessible, expectStatus, expectText, inBrowser, region, visit } from "./browser.js";
import { CHANGE } from "./scripts.js";

/** The settings may offer tools only once their folder is trusted. */
async function startTrustedServer(options) {
  const testWorld = await world(options);
  await testWorld.cli(["trust"]);
  return { ...testWorld, ...(await serveIn(testWorld)) };
}

test("a server lists only the models and tools that it allows", async () => {
  const server = { allowed_models: ["acme/owl", "x/ant"], allowed_tools: ["compute"], repos: { backend: "code" } };
  const { call, cwd } = await startTrustedServer({ settings: { server } });
  expect((await call("/v1/council/models")).body.models.map(({ model }) => model)).toEqual(server.allowed_models);
  const { body, text } = await call("/v1/council/options");
  expect(body).toMatchObject({ tools: ["compute"], repos: ["backend"] });
  expect(text).not.toContain(cwd);
});

inBrowser("choosing and giving", () => {
  test("members are found among what the gateway serves, with prices, and kept under a name", async () => {
    const listed = [...MEMBERS, CHAIRMAN, "echo/bat-large", "echo/bat-small"];
    const { url, provider } = await startTestServer({
      listed,
      settings: { prices: { "echo/bat-small": { input: 0.25, output: 2 } } },
    });
    const page = await visit(url);
    await button(page, "Remove acme/owl").click();
    await page.getByLabel("Add a member").fill("SMALL echo");
    await expectText(
      page.getByRole("option"),
      /^echo\/bat-small\s+\$0\.25 in, \$2 out · lab\nollama\/echo\/bat-small\s+\$0 in/,
    );
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await page.getByLabel("Chairman").fill("large");
    await page.getByRole("option", { name: "echo/bat-large" }).first().click();
    await page.getByLabel("A name for this panel").fill("Bats");
    await button(page, "Keep this panel").click();

    const later = await page.context().newPage();
    await later.goto(url);
    await button(later, "Bats").click();
    await ask(later, "Which tent?");
    await expectStatus(later, "complete");
    expect(provider.modelsOf("answer").sort()).toEqual(["bolt/hare", "cove/tern", "echo/bat-small"]);
    expect(provider.modelsOf("synthesis")).toEqual(["echo/bat-large"]);
  });

  test("a pasted image and a dropped PDF reach the models, and a large picture is scaled down", async () => {
    const { url, provider } = await startTestServer();
    const page = await visit(url);
    const give = (type: string, name: string, bytes: Buffer | null) =>
      page.getByLabel("Question").evaluate(
        async (box, [type, name, bytes]) => {
          const canvas = new OffscreenCanvas(3000, 600);
          const noise = new ImageData(3000, 600);
          for (let at = 0, seed = 1; at < noise.data.length; at++, seed = (seed * 48271) % 2147483647)
            noise.data[at] = seed % 256;
          canvas.getContext("2d").putImageData(noise, 0, 0);
          const data = new DataTransfer();
          data.items.add(new File([bytes ? new Uint8Array(bytes) : await canvas.convertToBlob()], name));
          const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
          box.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
        },
        [type, name, bytes && [...bytes]],
      );
    await give("paste", "image.png", writePng(2, 2));
    await give("drop", "lease.pdf", writePdf(["The rent is due monthly."]));
    await button(page, "Remove image.png").waitFor();
    await give("paste", "image.png", null);
    await expectText(page.locator(".composer-form"), /lease\.pdf.*image \(2\)\.png was large/s);
    await expectAccessible(page);
    await ask(page, "What do these say?");
    await expectStatus(page, "complete");
    const sent = JSON.stringify(provider.of("answer")[0].body.messages);
    expect(sent).toContain("The rent is due monthly.");
    expect(sent).toContain(`data:image/png;base64,${writePng(2, 2).toString("base64")}`);
    expect(sent).toContain("data:image/jpeg;base64,");
  });
});

inBrowser("seeing the evidence", () => {
  test("lookups show as they happen, and a citation opens at its quotation", async () => {
    const answer = 'It retries [retry.ts: "MAX_TRIES = 5"], and never waits [retry.ts: "sleep(0)"].';
    const latch = createLatch();
    const reading = lookingUp([["read_file", { path: "retry.ts" }]], answer);
    const { url, write, cli, cwd, provider } = await startTrustedServer({
      settings: { server: { allowed_tools: ["compute"], repos: { backend: "code" } } },
      script: async (call) => {
        if (toolResultsIn(call).length > 0 || call.model === "cove/tern") await latch.opened;
        // One member takes the same words from a file that nobody read.
        if (call.model === "cove/tern" && call.stage === "answer") return 'So [other.ts: "MAX_TRIES = 5"].';
        return call.stage === "synthesis" ? answer : reading(call);
      },
    });
    write("code/retry.ts", "// Not for colleagues\nexport const MAX_TRIES = 5;\n");
    const page = await visit(url);
    await page.getByLabel("Run JavaScript").check();
    expect(await page.getByRole("checkbox").count()).toBe(1);
    await page.getByLabel("Repository").selectOption("backend");
    await ask(page, "Does it retry?");
    await expectText(page.getByRole("list", { name: "Lookups" }).first(), /read_file retry\.ts\s+done/);
    await expectStatus(page, "running");
    expect(JSON.stringify(provider.calls[0].body.tools)).toMatch(/javascript/i);
    latch.open();

    await expectText(page.locator(".verdict"), "1 quotation not found");
    const citations = region(page, "Answer").getByRole("link");
    await expectText(citations, /^\[retry\.ts: "MAX_TRIES = 5"\]✓\n\[retry\.ts: "sleep\(0\)"\]✗ not in the source$/);
    await expectText(region(page, "Follow up"), "Tools compute, backend");
    await citations.first().click();
    await expectText(page.getByRole("dialog"), /retry\.ts, line 2.*Not for colleagues\nexport const MAX_TRIES/s);
    await expectText(page.getByRole("dialog").locator("mark"), /^MAX_TRIES = 5;$/);
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await citations.last().click();
    await expectText(page.getByRole("dialog"), "These words are not in the source");

    await cli(["export", "last", "--out", "run.html"]);
    const exported = readFileSync(join(cwd, "run.html"), "utf8");
    expect([exported.includes("Not for colleagues"), exported.includes(cwd)]).toEqual([false, false]);
  });

  test("a gate's finding says who raised it, and who confirmed or refuted it", async () => {
    const finding = { severity: "critical", description: "`id` reaches __init__ as text.", location: "src/users.ts:2" };
    const script = ({ stage, model }) => {
      const verdict = model === "bolt/hare" ? "confirmed" : "refuted";
      if (stage === "confirm")
        return JSON.stringify({ checks: [{ id: "F1", reason: "So.", quote: "return db.query(", verdict }] });
      return JSON.stringify({ findings: model === "acme/owl" || stage === "synthesis" ? [finding] : [] });
    };
    const { url, council } = await startTestServer({ script, settings: { council: { stragglers: "wait" } } });
    await council().verify({ files: CHANGE });
    const page = await visit(`${url}/runs/last`);
    await expectText(
      region(page, "Findings"),
      /__init__.*Raised by acme\/owl\s+Confirmed by bolt\/hare\s+Refuted by cove\/tern/s,
    );
  });
});
