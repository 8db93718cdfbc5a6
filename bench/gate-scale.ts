/**
 * How the time and memory to prepare a change grow with its size. Each size runs in a process of its own.
 *   npx tsx bench/gate-scale.ts
 */
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createCouncil } from "../src/index.js";

const LINES_A_FILE = 100;
const REPEATS = 5;

async function measure(cwd: string): Promise<object> {
  const models = ["ollama/a", "ollama/b"].map((model) => ({ model, context_tokens: 128_000 }));
  const council = createCouncil({ cwd, config: false, env: {}, models });
  await council.previewVerify({ paths: ["src0/file0.ts"] });
  const before = process.resourceUsage().maxRSS;
  const times: number[] = [];
  let facts = {};
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const began = performance.now();
    const { coverage, parts } = await council.previewVerify();
    times.push(performance.now() - began);
    if (repeat === 0)
      facts = {
        files: coverage.reviewed.length,
        parts: parts.length,
        added_mb: Math.round((process.resourceUsage().maxRSS - before) / 1024),
      };
  }
  await council.close();
  return { ...facts, best_ms: Math.round(Math.min(...times)) };
}

/** Two commits, the second of which rewrites half of each file: 50 lines removed and 50 added. */
function repositoryOf(files: number): string {
  const cwd = mkdtempSync(join(tmpdir(), "gate-scale-"));
  const git = (...args: string[]): Buffer =>
    execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", ...args], { cwd });
  git("init", "-q");
  for (const version of [0, 1]) {
    for (let file = 0; file < files; file++) {
      const lines = Array.from(
        { length: LINES_A_FILE },
        (_, line) => `export const v${line} = compute(${file}, ${(line % 2) * version});\n`,
      );
      mkdirSync(join(cwd, `src${file % 20}`), { recursive: true });
      writeFileSync(join(cwd, `src${file % 20}/file${file}.ts`), lines.join(""));
    }
    git("add", "-A");
    git("commit", "-qm", `Version ${version}`);
  }
  return cwd;
}

const [, script = "", folder] = process.argv;
if (folder) console.log(JSON.stringify(await measure(folder)));
else {
  const rows = [125, 250, 500, 1000].map((files) => {
    const cwd = repositoryOf(files);
    const row = JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, cwd], { encoding: "utf8" }));
    rmSync(cwd, { recursive: true });
    return { changed_lines: files * LINES_A_FILE, ...row };
  });
  console.table(rows.map((row) => ({ ...row, time_ratio: Number((row.best_ms / rows[0].best_ms).toFixed(1)) })));
}
