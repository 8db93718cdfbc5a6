/**
 * Runs `gate --dry-run` on every commit of a repository, and checks its coverage against git's own list.
 *   npm run build && npx tsx bench/gate-history.ts [REPOSITORY]
 */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { GatePreview } from "../src/index.js";

const cwd = process.argv[2] ?? ".";
const cli = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const git = (...args: string[]): string => execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 28 });

const home = mkdtempSync(join(tmpdir(), "gate-history-"));
const config = join(home, "settings.yaml");
writeFileSync(config, "council: { models: [ollama/a, ollama/b, ollama/c] }\n");
const env = { PATH: process.env.PATH, HOME: home };

const totals = { commits: 0, reviewed: 0, omitted: 0, refused: 0, wrong: 0 };
for (const commit of git("rev-list", "HEAD").trim().split("\n")) {
  const args = [cli, "gate", "--dry-run", "--json", "--config", config, "--snapshot", commit];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const { coverage, refusal }: Partial<GatePreview> = JSON.parse(stdout || "{}");
  const accounted = coverage && [...coverage.reviewed, ...coverage.omitted.map(({ path }) => path)];
  const listed = git("show", "--format=", "--name-only", "-z", "-M", "--diff-merges=first-parent", commit)
    .split("\0")
    .filter(Boolean);
  if (status !== (refusal ? 3 : 0) || accounted?.sort().join("\0") !== listed.sort().join("\0")) {
    totals.wrong++;
    console.error(`${commit}: exit ${status}, ${accounted?.length} files for git's ${listed.length}. ${stderr}`);
  }
  totals.commits++;
  totals.reviewed += coverage?.reviewed.length ?? 0;
  totals.omitted += coverage?.omitted.length ?? 0;
  totals.refused += refusal ? 1 : 0;
}
rmSync(home, { recursive: true });
console.table([totals]);
process.exitCode = totals.wrong > 0 ? 1 : 0;
