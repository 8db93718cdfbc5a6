/**
 * Shows recorded replies in the terminal, the Markdown export and the page, and counts those that lose a character.
 * Usage: npm run build && npx tsx bench/faithful-text.ts REPLIES.jsonl CHROMIUM
 * Each line of the file has `texts`, a map from a model to its reply.
 */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { createCouncil, sqliteStore } from "../src/index.js";
import { startServer } from "../src/server/http/server.js";
import { startProvider } from "../test/support/provider.js";
import { findLostPiece, inTerminal, inViewer, listCharacters } from "../test/text/shown.js";
import { readShown } from "../test/web/formulas.js";

const [file = "", executablePath] = process.argv.slice(2);
const rows = readFileSync(file, "utf8").trim().split("\n");
const replies = rows.flatMap((row) => Object.values<string>(JSON.parse(row).texts)).filter((text) => text.trim());

const damaged = { terminal: 0, export: 0, page: 0 };
function check(surface: keyof typeof damaged, reply: string, shown: string, lostSigns: string[] = []): void {
  const lost = findLostPiece(listCharacters(reply), shown) ?? lostSigns[0];
  if (lost === undefined) return;
  damaged[surface]++;
  console.error(`The ${surface} loses ${lost} from reply ${replies.indexOf(reply)}.`);
}
for (const reply of replies) {
  check("terminal", reply, inTerminal(reply));
  check("export", reply, inViewer(reply));
}

const home = mkdtempSync(join(tmpdir(), "council-bench-"));
const provider = await startProvider(({ model }) => replies[Number(model.split("/")[1])] ?? "The end.");
const store = sqliteStore(home);
const env = { HOME: home, LLM_COUNCIL_OLLAMA_BASE_URL: provider.origin };
const settings = { gateways: { default: "lab", providers: { lab: { base_url: provider.url } } } };
const council = createCouncil({ cwd: home, env, store, settings, review: false, chairman: "reply/none" });
const server = await startServer(council, { host: "127.0.0.1", port: 0, logTo: { write() {} } });
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage();
const formulas = { typeset: 0, plain: 0 };
for (let from = 0; from < replies.length; from += 25) {
  const models = replies.slice(from, from + 25).map((_, at) => `reply/${from + at}`);
  const { run_id } = await council.ask("Show these.", { models });
  await page.goto(`${server.url}/runs/${run_id}`, { waitUntil: "networkidle" });
  for (const [at, model] of models.entries()) {
    const card = page.locator(".member", { has: page.getByText(model, { exact: true }) });
    const shown = await readShown(card.locator(".member-text"));
    check("page", replies[from + at] as string, shown.text, shown.lost);
    formulas.typeset += shown.typeset;
    formulas.plain += shown.plain;
  }
}
await Promise.all([browser.close(), server.drain(), provider.close()]);
await council.close();
await store.close();
rmSync(home, { recursive: true });
console.log({ replies: replies.length, damaged, formulas });
