/**
 * The fault simulation at full size.
 *   npx tsx bench/simulate.ts [COUNT] [FIRST_SEED] [--results FILE]
 * It runs ranges of seeds on every core. With --results, each finished range is added to that file, and a later run
 * of the same code goes on from there.
 */
import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { parseArgs, promisify } from "node:util";
import PQueue from "p-queue";
import { parseStoredJson } from "../src/store/parse-stored.js";
import { FAULTS } from "../test/simulation/models.js";
import { simulate } from "../test/simulation/simulate.js";

const COUNCILS_A_RANGE = 10_000;
/** A refused run takes a seed and is no council, so ranges begin well apart. */
const SEEDS_A_RANGE = 2 * COUNCILS_A_RANGE;

type RangeResult = Awaited<ReturnType<typeof simulate>>;

const { values, positionals } = parseArgs({
  options: { results: { type: "string" }, "one-range": { type: "boolean" } },
  allowPositionals: true,
});
const [count = 100_000, firstSeed = 0] = positionals.map(Number);
if (!(count > 0 && firstSeed >= 0)) throw new Error("Give the count and the first seed in digits, such as 100000 0.");

/** A saved range counts only for the code that it ran. */
function digestSimulatedCode(): string {
  const paths = ["src", "test/simulation", "test/support", "test/money/usage-forms.ts", "package-lock.json"];
  const files = execFileSync("git", ["ls-files", "-z", ...paths], { encoding: "utf8" })
    .split("\0")
    .filter(Boolean);
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest("hex").slice(0, 8);
}

/** A line that a kill cut short is left out, so its range runs again. */
function readSavedRanges(file: string | undefined): Map<string, RangeResult> {
  const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  const saved = lines.flatMap((line) => parseStoredJson<RangeResult & { range: string }>(line) ?? []);
  return new Map(saved.map((result) => [result.range, result]));
}

async function runRanges(file: string | undefined): Promise<RangeResult[]> {
  const code = digestSimulatedCode();
  const saved = readSavedRanges(file);

  const runRange = async (index: number): Promise<RangeResult> => {
    const size = Math.min(COUNCILS_A_RANGE, count - index * COUNCILS_A_RANGE);
    const seed = firstSeed + index * SEEDS_A_RANGE;
    const range = `${size} from seed ${seed} of code ${code}`;
    if (saved.has(range)) return saved.get(range);
    const args = [...process.execArgv, process.argv[1], `${size}`, `${seed}`, "--one-range"];
    const result = JSON.parse((await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity })).stdout);
    if (file) appendFileSync(file, `\n${JSON.stringify({ range, ...result })}`);
    console.error(`${range}: ${result.violations.length} broke a guarantee`);
    return result;
  };
  const ranges = Array.from({ length: Math.ceil(count / COUNCILS_A_RANGE) }, (_, index) => () => runRange(index));
  return new PQueue({ concurrency: availableParallelism() }).addAll(ranges);
}

function report(results: RangeResult[]): void {
  const seen: RangeResult["seen"] = {};
  for (const [kind, counts] of results.flatMap((result) => Object.entries(result.seen))) {
    seen[kind] ??= {};
    for (const [value, times] of Object.entries(counts)) seen[kind][value] = (seen[kind][value] ?? 0) + times;
  }
  const { fault = {}, usage = {}, ...outcomes } = seen;
  const stages = new Set(Object.keys(fault).map((pair) => pair.split(" ")[0]));
  const councils = results.reduce((sum, result) => sum + result.councils, 0);
  const violations = results.flatMap((result) => result.violations);

  console.log(outcomes);
  console.log(
    `${Object.keys(fault).length} pairs of stage and fault met, of ${stages.size} stages × ${Object.keys(FAULTS).length} faults`,
  );
  console.log(`${Object.keys(usage).length} forms of usage met`);
  console.log(`${councils} councils, ${violations.length} broke a guarantee`);
  for (const violation of violations.slice(0, 10)) console.log(violation);
  process.exitCode = violations.length > 0 ? 1 : 0;
}

if (values["one-range"]) console.log(JSON.stringify(await simulate(firstSeed, count)));
else report(await runRanges(values.results));
