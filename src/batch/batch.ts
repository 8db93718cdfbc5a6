import { resolve } from "node:path";
import { roundUsd } from "../core/fold/usage-sum.js";
import type { Result } from "../core/schema/result.js";
import type { SecretGuard } from "../core/secrets/guard.js";
import type { Council } from "../council/council.js";
import type { RequestOptions } from "../council/options.js";
import { type BatchFiles, findIdentityOfResults, keepEarlierDefaultModels } from "./earlier-results.js";
import { createLocalExecutor } from "./executor.js";
import { batchRowKey, type GetOrRunOptions, getOrRun, readSavedSpend, rowErrorMessage } from "./get-or-run.js";
import { splitRowFileOptions } from "./input/columns.js";
import { DigestSet } from "./input/digests.js";
import type { BadRow } from "./input/entry.js";
import { formatQuestion, parseQuestionRow, type QuestionRow } from "./input/row.js";
import { readRows, throwNoUsableRows } from "./input/rows.js";
import { type BulkRunOptions, createProgressTracker } from "./progress.js";
import { type InputRowIndex, ResultsFile } from "./results-file.js";
import { buildBatchRunProfile, chooseConcurrency, forEachConcurrently } from "./run-profile.js";
import { SharedBudget } from "./shared-budget.js";

export interface BatchOptions extends Omit<RequestOptions, "max_usd">, BulkRunOptions {
  /** JSON Lines, or CSV if it ends in `.csv`. Rows that have an answer there are not asked again. */
  out: string;
  /** Queues the rows for `llm-council worker`, which has no model objects or custom topologies. It needs a `postgresStore`. */
  workers?: boolean;
}

export interface BatchSummary {
  /** The rows that could be read: `answered`, `failed` and `unfinished` add up to it. */
  rows: number;
  answered: number;
  /** How many of the answered rows were already in the results file. */
  kept: number;
  /** In a batch with a check, how many of the answered rows have an answer that did not pass it. */
  failed_check?: number;
  failed: number;
  unfinished: number;
  bad_rows: number;
  stopped: "spend_cap" | "interrupted" | null;
  /** The known cost of the whole batch, including earlier attempts at it. */
  spent_usd: number;
}

/** Puts each row of a JSON Lines or CSV file to the council, and writes each result as it comes. */
export async function batch(council: Council, file: string, options: BatchOptions): Promise<BatchSummary> {
  const [fileOptions, rest] = splitRowFileOptions(options);
  const readInput: BatchFiles["readInput"] = () => readRows(file, parseQuestionRow, fileOptions);
  const {
    out,
    workers,
    concurrency: _,
    max_usd,
    signal: ownSignal,
    onProgress,
    onProblem: report,
    onNotice,
    ...given
  } = rest;
  const signal = council.internals.untilClosed(ownSignal);
  const read = await council.internals.readFiles(given, signal);
  for (const notice of read.notices) onNotice?.(notice);
  const request = await keepEarlierDefaultModels(council, { readInput, out, onNotice }, read.options);
  const { guard } = council.internals;
  const onProblem = (bad: BadRow): void => report?.(guard.withholdKeys(bad));
  const profile = await buildBatchRunProfile(council, request, { isCapped: max_usd !== undefined });
  const rowConcurrency = chooseConcurrency([profile], options);
  const identity = (await findIdentityOfResults(council, { readInput, out }, profile)) ?? profile.identity;
  const keyFor = (row: QuestionRow): string => batchRowKey(identity, row);
  const { inputIndex, rows, bad_rows } = await scanInputFile(file, { readInput, keyFor, guard }, onProblem);

  const hasCheck = profile.plan.check !== undefined;
  const results = new ResultsFile(out, { hasCheck });
  const localOnly = hasCheck ? "a check" : profile.plan.has_own_validator && "a schema object";
  if (workers && localOnly) onNotice?.(`The rows run here and not on the workers, since they have ${localOnly}.`);
  const executor =
    workers && !localOnly
      ? await (await import("./worker-executor.js")).createWorkerExecutor(council, onNotice)
      : createLocalExecutor(council, onNotice);
  try {
    await results.open(inputIndex, onNotice);
    for (const notice of rowConcurrency.notices) onNotice?.(notice);
    const kept = results.previousTotals.rows;
    if (hasCheck && kept > 0) onNotice?.("The rows that are kept have the verdicts that the check gave at the time.");
    let { failed_check } = results.previousTotals;
    const budget = new SharedBudget(max_usd, rowConcurrency);
    const { store } = council.internals;
    const { spent_usd, reserved_usd } = results.previousTotals;
    budget.knownUsd = spent_usd;
    if (max_usd !== undefined) {
      // All earlier spend is counted before any row starts, since an unfinished row may come last in the file.
      const saved = { answered: 0, pending: 0 };
      for await (const row of readInput()) {
        if ("problem" in row || !store) continue;
        const key = keyFor(row);
        saved[results.answeredKeys.has(key) ? "answered" : "pending"] += await readSavedSpend(store, {
          key,
          scope: resolve(out),
        });
      }
      // An answered row's run may have been deleted, and its earlier attempts are only in the store.
      const answeredUsd = Math.max(spent_usd + reserved_usd, saved.answered);
      budget.addEarlierSpend(answeredUsd + saved.pending, answeredUsd / Math.max(1, kept));
    }
    const runOptions: GetOrRunOptions = {
      store,
      executor,
      budget,
      runCap: profile.plan.max_usd ?? Infinity,
      onEarlierSpend: (usd) => {
        budget.knownUsd += usd;
      },
    };
    const rowEnded = createProgressTracker({ done: kept, total: rows }, onProgress);
    const count = { answered: kept, failed: 0 };

    async function* readPendingRows(): AsyncGenerator<QuestionRow> {
      for await (const row of readInput()) {
        if (signal.aborted || budget.isExhausted) return;
        if (!("problem" in row || results.answeredKeys.has(keyFor(row)))) yield row;
      }
    }
    await forEachConcurrently(readPendingRows(), rowConcurrency.concurrency, async (row) => {
      const question = formatQuestion(row);
      const job = {
        key: keyFor(row),
        scope: resolve(out),
        origin: "batch" as const,
        question,
        minBudgetUsd: profile.worstCaseCost({ question }),
      };
      const result = await budget
        .paceRow(() =>
          getOrRun(
            { ...job, options: { ...request, signal, fileNotices: read.notices, rowId: String(row.id) } },
            runOptions,
          ),
        )
        .catch(rowErrorMessage);
      if (result === null) return;
      if (typeof result !== "string") await results.append(guard.withholdKeys(row), result);
      const problem = typeof result === "string" ? result : describeFailedRun(result);
      if (problem) onProblem({ line: row.line, problem });
      count[problem ? "failed" : "answered"]++;
      if (typeof result !== "string" && result.checked === false) failed_check++;
      rowEnded(budget.knownUsd);
    });

    await results.ensureSaved();
    const unfinished = rows - count.answered - count.failed;
    const stopped = unfinished === 0 ? null : signal.aborted ? "interrupted" : budget.isExhausted ? "spend_cap" : null;
    if (stopped === "spend_cap" && budget.refusal)
      onNotice?.(
        `The next row needs $${budget.refusal.suggestedUsd.toFixed(2)} of the spend cap to be free when it starts.`,
      );
    return {
      rows,
      ...count,
      ...(hasCheck && { failed_check }),
      kept,
      unfinished,
      bad_rows,
      stopped,
      spent_usd: roundUsd(budget.knownUsd),
    };
  } finally {
    await Promise.all([results.close(), executor.close?.()]);
  }
}

/** Reads the whole file once before anything is spent, so that bad rows are reported at the start. */
async function scanInputFile(
  file: string,
  {
    readInput,
    keyFor,
    guard,
  }: Pick<BatchFiles, "readInput"> & { keyFor(row: QuestionRow): string; guard: SecretGuard },
  onProblem: BatchOptions["onProblem"],
): Promise<{ inputIndex: InputRowIndex; rows: number; bad_rows: number }> {
  const found = {
    inputIndex: { keys: new DigestSet(), ids: new DigestSet(), columns: new Set<string>() },
    rows: 0,
    bad_rows: 0,
  };
  let firstBad: BadRow | undefined;
  for await (const row of readInput()) {
    if ("problem" in row) {
      firstBad ??= guard.withholdKeys(row);
      found.bad_rows++;
      onProblem?.(row);
    } else {
      found.rows++;
      found.inputIndex.keys.add(keyFor(row));
      found.inputIndex.ids.add(guard.withholdKeys(String(row.id)));
      for (const [name] of row.columns) found.inputIndex.columns.add(guard.withholdKeys(name));
    }
  }
  return found.rows > 0 ? found : throwNoUsableRows(file, firstBad);
}

function describeFailedRun({ status, run_id, members, notices }: Result): string | null {
  if (status !== "failed") return null;
  const failedMember = members.find(({ error_detail }) => error_detail);
  return `Run ${run_id} has no answer. ${failedMember ? `${failedMember.name}: ${failedMember.error_detail}` : notices.join(" ")}`;
}
