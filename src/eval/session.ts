/** Reads a file of questions and puts its rows to the methods, under one spend cap. `eval` and `calibrate` both begin here. */
import { createLocalExecutor } from "../batch/executor.js";
import { rowErrorMessage } from "../batch/get-or-run.js";
import { type RowFileOptions, splitRowFileOptions } from "../batch/input/columns.js";
import type { BadRow, RawRow } from "../batch/input/entry.js";
import { parseRowWithGoldAnswer, type RowWithGoldAnswer, throwInvalidRequest } from "../batch/input/row.js";
import { readRows, throwNoUsableRows } from "../batch/input/rows.js";
import { type BulkRunOptions, createProgressTracker } from "../batch/progress.js";
import { chooseConcurrency, forEachConcurrently } from "../batch/run-profile.js";
import { SharedBudget } from "../batch/shared-budget.js";
import { quantile } from "../core/rules/statistics.js";
import type { Council } from "../council/council.js";
import type { Control } from "./control.js";
import { evaluateRow, type RowEvaluation } from "./evaluate-row.js";
import type { Evaluation } from "./evaluation.js";
import { guardRows } from "./guard-rows.js";
import { type EvalMethod, type EvalSetup, type EvalSetupOptions, setUpEvaluation } from "./setup.js";

type StopReason = NonNullable<Evaluation["stopped"]>;

export interface EvalSession {
  rows: readonly RowWithGoldAnswer[];
  setup: EvalSetup;
  budget: SharedBudget;
  /** Those that could not be read, and later those that could not be scored. */
  badRows: BadRow[];
  notices: string[];
  /** With `again`, the rows that were evaluated are scored once more with the control, and no other run is repeated. */
  evaluateRows(again?: {
    evaluated: readonly RowEvaluation[];
    control: Control;
  }): Promise<{ evaluated: RowEvaluation[]; stopped: StopReason | null }>;
}

/** Gold answers that are typically longer than this are prose, which no short answer would match. */
const MAX_SHORT_GOLD_LENGTH = 80;

export const STOP_MESSAGES: Readonly<Record<StopReason, string>> = {
  spend_cap: "The spend cap (--max-usd) stopped it",
  interrupted: "It was interrupted",
};
const OLD_LOOKUPS_NOTICE =
  "Saved answers were reused, and they rest on what the members looked up at the time. If those sources have changed, use --no-save to ask again.";

const OLD_CHECKS_NOTICE =
  "Saved runs were reused, with the verdicts that the check gave at the time. If its script or its tests have changed, change the command's text too, as by adding a comment.";

const OLD_PRICES_NOTICE =
  "Saved answers were reused, and the cost of some was unknown when they were made. A price that is set later does not reach them. Use --no-save to ask again.";

/** An answer that came with its row has no time either. */
const hasUnpricedAnswer = ({ members }: RowEvaluation): boolean =>
  [...members.values()].some(({ usage, time_ms }) => usage.cost_usd === null && time_ms !== null);

/** It makes no call. Whatever is wrong with the file or the options is refused here. */
export async function beginEvaluation(
  council: Council,
  file: string,
  options: Omit<EvalSetupOptions, "max_usd"> & BulkRunOptions,
  { isGoldOptional = false } = {},
): Promise<EvalSession> {
  const [fileOptions, rest] = splitRowFileOptions(options);
  const { concurrency: _, max_usd, signal: ownSignal, onProgress, onProblem, onNotice, ...request } = rest;
  const signal = council.internals.untilClosed(ownSignal);
  const { guard, store } = council.internals;
  const badRows: BadRow[] = [];
  const reject = (row: BadRow): void => {
    const bad = { ...row, problem: guard.keys.withhold(row.problem) };
    badRows.push(bad);
    onProblem?.(bad);
  };
  const isGraded = request.judge !== undefined || request.grade !== undefined;
  const { rows: givenRows, isFreeText } = await readGoldRows(file, fileOptions, { isGraded, isGoldOptional }, reject);
  const { rows, notices } = await guardRows(guard, givenRows, { isGoldSent: request.grade === undefined });
  if (rows.length === 0) throwNoUsableRows(file, badRows[0]);
  const read = await council.internals.readFiles(request, signal);
  for (const notice of read.notices) onNotice?.(notice);
  const setup = await setUpEvaluation(council, rows, read.options, { isFreeText, isCapped: max_usd !== undefined });
  const { singleMembers, councils, judge, controls } = setup;
  const samples = [...controls.values()].flatMap((control) => control.samples);
  const { concurrency, hasUnpricedModel, ...limits } = chooseConcurrency(
    [...singleMembers.values(), ...councils.values(), ...samples, ...(judge ? [judge] : [])],
    options,
  );
  for (const notice of limits.notices) onNotice?.(notice);

  // A row's members are asked at once, each in a run of its own.
  const budget = new SharedBudget(max_usd, {
    hasUnpricedModel,
    runsPerRow: hasUnpricedModel ? 1 : singleMembers.size || 1,
  });
  const executor = createLocalExecutor(council, onNotice);
  let hasReused = false;
  const onSavedRun = ({ plan }: EvalMethod): void => {
    hasReused = true;
    const caveats = [plan.tools && OLD_LOOKUPS_NOTICE, plan.check && OLD_CHECKS_NOTICE];
    for (const notice of caveats) if (notice && !notices.includes(notice)) notices.push(notice);
  };

  const evaluateRows: EvalSession["evaluateRows"] = async (again) => {
    const earlier = new Map(again?.evaluated.map((one) => [one.row, one]));
    const pending = again ? [...earlier.keys()] : rows;
    const rowEnded = createProgressTracker({ done: 0, total: pending.length }, onProgress);
    const found = new Map<RowWithGoldAnswer, RowEvaluation>();
    let stopped: StopReason | null = null;
    await forEachConcurrently(pending.values(), concurrency, async (row) => {
      const runOptions = { executor, store, budget, signal, onSavedRun };
      const more = again && { earlier: earlier.get(row) as RowEvaluation, control: again.control };
      const evaluated = await budget.paceRow(() => evaluateRow(row, setup, runOptions, more)).catch(rowErrorMessage);
      if (evaluated === null) stopped = budget.isExhausted && !signal.aborted ? "spend_cap" : "interrupted";
      else if (typeof evaluated === "string") reject({ line: row.line, problem: evaluated });
      else found.set(row, evaluated);
      if (evaluated !== null) rowEnded(budget.knownUsd);
    });
    if (hasReused && !hasUnpricedModel && !again && [...found.values()].some(hasUnpricedAnswer))
      notices.push(OLD_PRICES_NOTICE);
    return { evaluated: pending.flatMap((row) => found.get(row) ?? []), stopped };
  };
  return { rows, setup, budget, badRows, notices, evaluateRows };
}

async function readGoldRows(
  file: string,
  fileOptions: RowFileOptions,
  { isGraded, isGoldOptional }: { isGraded: boolean; isGoldOptional: boolean },
  reject: (bad: BadRow) => void,
): Promise<{ rows: RowWithGoldAnswer[]; isFreeText: boolean }> {
  const rows: RowWithGoldAnswer[] = [];
  const parse = (entry: RawRow, rowNumber: number): RowWithGoldAnswer => {
    try {
      return parseRowWithGoldAnswer(entry, rowNumber);
    } catch (error) {
      // A judge needs no reference, so an `answer` that cannot serve as one is no reason to lose the row.
      if (!(isGraded && entry.isGoldImplied)) throw error;
      return parseRowWithGoldAnswer({ ...entry, fields: { ...entry.fields, gold: null } }, rowNumber);
    }
  };
  for await (const row of readRows(file, parse, { ...fileOptions, readsGold: true })) {
    if ("problem" in row) reject(row);
    else rows.push(row);
  }
  const lengths = rows.flatMap(({ gold }) => gold?.length ?? []);
  const isProse = lengths.length > 0 && quantile(lengths, 0.5) > MAX_SHORT_GOLD_LENGTH;
  const isResult = ({ columns, answers }: RowWithGoldAnswer): boolean =>
    answers.size === 0 && ["run_id", "status"].every((name) => columns.some(([column]) => column === name));
  if (isGoldOptional && lengths.length === 0 && rows.some(isResult))
    throwInvalidRequest(
      `${file} holds a batch's results, and its questions would be paid for again. Its runs are saved, so calibrate with no file.`,
    );
  if (isGoldOptional && isProse)
    throwInvalidRequest(
      "These rows' gold answers are free text, which a vote cannot be marked against. Run `llm-council batch` on them, and then calibrate with no file.",
    );
  if (isGoldOptional) return { rows, isFreeText: false };
  if (isGraded || lengths.length === 0 || isProse) return { rows, isFreeText: true };
  for (const { line, gold } of rows)
    if (gold === null) reject({ line, problem: 'The row has no "gold" answer. Give it one, or remove it.' });
  return { rows: rows.filter(({ gold }) => gold !== null), isFreeText: false };
}
