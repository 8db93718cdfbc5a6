/**
 * Gives damaged files to each reader of the files that users bring, and shows how its time grows with a file's size.
 *   npm run build && npx tsx bench/readers.ts
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRows } from "../src/batch/input/rows.js";
import { seededRandom } from "../src/core/rules/random.js";
import { CouncilError } from "../src/core/schema/errors.js";
import { parseUnifiedDiff } from "../src/gate/change/unified-diff.js";
import { parsePage } from "../src/tools/attachments/page.js";
import { parsePdf } from "../src/tools/attachments/pdf.js";
import { readDocument } from "../src/tools/attachments/read-document.js";
import { parseWord } from "../src/tools/attachments/word.js";
import { paragraph, writePdf, writePng, writeWord } from "../test/tools/sample-files.js";

const DAMAGED_FILES = 100;
const USUAL_LINES = 1000;
const CRASH_OR_LIMIT_PATTERN = /stopped without a result|takes more than the limit/;
const folder = mkdtempSync(join(tmpdir(), "council-bench-"));

const lines = (count: number, write: (text: string) => string): string[] =>
  Array.from({ length: count }, (_, index) => write(`The tenant shall keep garden ${index} in good order.`));
const attach = (bytes: Buffer) => readDocument({ name: "file", bytes, contentType: undefined });
const readTable = (name: string) => async (bytes: Buffer) => {
  writeFileSync(join(folder, name), bytes);
  for await (const _ of readRows(join(folder, name), (_row, id) => ({ id, question: "" })));
};

/** `parse` is what `read` runs in a process of its own. It is timed alone, since starting that would hide its growth. */
const READERS = {
  text: { write: (count) => lines(count, String).join("\n"), read: attach },
  diff: {
    write: (count) =>
      lines(
        count,
        (text) =>
          `diff --git a/${text.match(/\d+/)} b/${text.match(/\d+/)}\n--- a/${text.match(/\d+/)}\n+++ b/${text.match(/\d+/)}\n@@ -1 +1 @@\n-old\n+${text}\n`,
      ).join(""),
    read: async (bytes) => parseUnifiedDiff(bytes.toString()),
  },
  CSV: {
    write: (count) => `question,gold\n${lines(count, (text) => `"${text}",yes\n`).join("")}`,
    read: readTable("rows.csv"),
  },
  "JSON Lines": {
    write: (count) => lines(count, (question) => JSON.stringify({ question })).join("\n"),
    read: readTable("rows.jsonl"),
  },
  "web page": {
    write: (count) =>
      `<html><body><article>${lines(count, (text) => `<p>${text}</p>`).join("")}</article></body></html>`,
    read: (bytes) => readDocument({ name: "file", bytes, contentType: "text/html" }),
    parse: parsePage,
  },
  PDF: { write: (count) => writePdf(lines(count / 10, String)), read: attach, parse: parsePdf },
  Word: { write: (count) => writeWord(lines(count, paragraph).join("")), read: attach, parse: parseWord },
  // Only an image's header is read.
  image: { write: (count) => writePng(count / 10, 10), read: attach },
};

/** Overwrites a few bytes, and sometimes cuts the file short. */
function damage(file: Buffer, seed: number): Buffer {
  const draw = (purpose: string, below: number): number => Math.floor(seededRandom(seed, purpose) * below);
  const bytes = Buffer.from(seed % 3 ? file : file.subarray(0, 1 + draw("length", file.length)));
  for (let count = 0; count <= seed % 8; count++)
    bytes[draw(`place ${count}`, bytes.length)] = draw(`byte ${count}`, seed % 2 ? 128 : 256);
  return bytes;
}

async function leastMs(work: () => Promise<unknown>): Promise<number> {
  let least = Infinity;
  for (let repeat = 0; repeat < 3; repeat++) {
    const began = performance.now();
    await work();
    least = Math.min(least, performance.now() - began);
  }
  return least;
}

const rows = [];
for (const [reader, { write, read, parse }] of Object.entries(READERS)) {
  // A reader that refused everything would otherwise pass.
  await read(Buffer.from(write(20)));
  const outcomes = { read: 0, refused: 0, failed: 0 };
  for (let seed = 0; seed < DAMAGED_FILES; seed++) {
    try {
      await read(damage(Buffer.from(write(20)), seed));
      outcomes.read++;
    } catch (error) {
      const isRefusal = error instanceof CouncilError && !CRASH_OR_LIMIT_PATTERN.test(error.message);
      outcomes[isRefusal ? "refused" : "failed"]++;
      if (!isRefusal) console.log(`${reader} failed on seed ${seed}: ${error}`);
    }
  }
  const time = (count: number): Promise<number> => {
    const bytes = Buffer.from(write(count));
    return leastMs(() => (parse ? parse({ name: "file", bytes: Buffer.from(bytes) }) : read(bytes)));
  };
  const [usual, large] = [await time(USUAL_LINES), await time(10 * USUAL_LINES)];
  rows.push({
    reader,
    ...outcomes,
    "growth for 10× the file": Number((large / usual).toFixed(1)),
    ms: Math.round(large),
  });
}
console.table(rows);
rmSync(folder, { recursive: true });
process.exitCode = rows.some(({ failed }) => failed > 0) ? 1 : 0;
