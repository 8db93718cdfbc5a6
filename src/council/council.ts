import { setMaxListeners } from "node:events";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { findRoleConflictWarnings } from "../config/roles.js";
import type { Settings } from "../config/settings.js";
import { foldResult } from "../core/fold/result.js";
import { toThreadOfOne } from "../core/rules/threads.js";
import type { AskPreview } from "../core/schema/ask-preview.js";
import type { CouncilPlan } from "../core/schema/council-plan.js";
import type { CouncilEvent } from "../core/schema/events.js";
import type { Health } from "../core/schema/health.js";
import type { Result } from "../core/schema/result.js";
import type { Stats, StatsOptions } from "../core/schema/stats.js";
import type { Thread } from "../core/schema/thread.js";
import type { GatePreview } from "../gate/dry-run.js";
import { type GateResult, gateResultOf } from "../gate/result.js";
import { waitAtMost } from "../runtime/clock.js";
import { RunHandle } from "../runtime/handle.js";
import type { Store } from "../store/store.js";
import { type TypedResult, withSchemaOutput } from "./answer-schema.js";
import { type CouncilContext, createContext, requireStore } from "./context.js";
import { type Drill, runFallbackDrill } from "./drill.js";
import { checkHealth, type HealthOptions } from "./health.js";
import { CouncilInternals } from "./internals.js";
import type { Job } from "./job.js";
import { applyOverrides, checkJob } from "./job.js";
import { LocalRuns } from "./local-runs.js";
import type {
  AskOptions,
  CouncilOptions,
  RequestOptions,
  ResumeOptions,
  SharedVerifyOptions,
  VerifyOptions,
} from "./options.js";
import type { PlanOptions } from "./planner/plan.js";
import { findPullRequest, type PreparedPost, preparePost } from "./post.js";
import { prepareJob } from "./prepare-job.js";
import { runJob } from "./run-job.js";
import { readThread } from "./thread.js";
import { watchStoredRun } from "./watch-stored.js";

const SLOW_READ_MS = 1000;

/** The entry point for the library, the CLI and the servers. Name a run by its id, a unique prefix or `last`. */
export class Council {
  /** @internal */
  readonly internals: CouncilInternals;
  readonly #context: CouncilContext;
  /** Ends the calls that belong to no run, such as a health check's. */
  #closing = new AbortController();
  readonly #running = new Set<RunHandle<unknown>>();
  readonly #localRuns = new LocalRuns();

  constructor(options: CouncilOptions = {}, settings?: Settings) {
    this.#context = createContext(options, settings);
    this.internals = new CouncilInternals(this.#context, (signal) => this.#untilClosed({ signal }).signal);
  }

  /** Warnings about unknown settings, models that have two roles, and the store. */
  get warnings(): string[] {
    const { settings, store } = this.#context;
    return [...settings.warnings, ...findRoleConflictWarnings(settings), ...(store?.warnings ?? [])];
  }

  get store(): Store {
    return requireStore(this.#context);
  }

  /** @deprecated It was never part of the public interface, and its fields may change. */
  get context(): CouncilContext {
    return this.#context;
  }

  /** Runs a job in this process. `ask`, `verify`, `resume` and `decide` are short forms of this. */
  start(job: Job): RunHandle {
    return this.#start(checkJob(job), (result) => result);
  }

  /** With a Standard Schema, such as Zod's, the result's `object` has the type of the schema's output. */
  ask<Output>(
    question: string,
    options: AskOptions & { schema: StandardSchemaV1<unknown, Output> },
  ): RunHandle<TypedResult<Output>>;
  ask(question: string, options?: AskOptions): RunHandle;
  ask(question: string, options: AskOptions = {}): RunHandle {
    return this.#startWithSchema({ kind: "ask", question, options }, options?.schema ?? this.#context.defaults.schema);
  }

  /** Reviews a code change, and gives pass, fail or unclear. */
  verify(options: VerifyOptions | SharedVerifyOptions = {}): RunHandle<GateResult> {
    const { post, ...review } = options as VerifyOptions;
    const job: Job = { kind: "verify", options: review };
    if (!post) return this.#start(job, gateResultOf);
    let poster: PreparedPost;
    return this.#start(
      job,
      (result) => poster.post(gateResultOf(result)),
      async (signal) => {
        poster = await preparePost(this.#context, { ...review, post }, this.#untilClosed({ signal }).signal);
        await poster.checkAccess();
      },
    );
  }

  /** Finishes a run without repeating a finished call. A run that has ended gives its result again. */
  resume(run: string, options: ResumeOptions = {}): RunHandle {
    return this.#startWithSchema({ kind: "resume", run, options }, options?.schema);
  }

  /** A new run that redoes only the synthesis, with the user's ruling on what was left to them. */
  decide(run: string, ruling: string, options: Omit<ResumeOptions, "force"> = {}): RunHandle {
    return this.#startWithSchema({ kind: "decide", run, ruling, options }, options?.schema);
  }

  /** What `ask` would send, to whom, and its likely cost. It makes no model call, saves nothing and needs no key. */
  async previewAsk(question: string, options: AskOptions = {}): Promise<AskPreview> {
    const { previewQuestionRun } = await import("./preview-ask.js");
    return previewQuestionRun(this.#context, question, options).catch((error) =>
      Promise.reject(this.#context.guard.withholdKeysFromError(error)),
    );
  }

  /** What `verify` would send, and its likely cost. It makes no model call. */
  async previewVerify(options: VerifyOptions | SharedVerifyOptions = {}): Promise<GatePreview> {
    const { post, ...review } = options as VerifyOptions;
    if (post) findPullRequest(this.#context, { ...review, post });
    return (await import("./verify.js")).previewGateRun(this.#context, review);
  }

  /** Checks and saves a run without starting it, and gives its id. `resume` runs it, in any process. */
  async enqueue(question: string, options: AskOptions = {}): Promise<string> {
    const { runId, past } = await prepareJob(this.#context, { kind: "ask", question, options });
    await this.store.enqueue(past);
    return runId;
  }

  /** A saved run's result, or its result so far. */
  async get(run: string): Promise<Result> {
    const unsaved = await this.#findUnsavedResult(run);
    if (unsaved) return unsaved;
    const { run_id, status } = await this.store.find(run);
    return foldResult(await this.store.events(run_id), status);
  }

  /** The conversation that a run belongs to: every turn in order, each with its rulings and other chairmen. */
  async thread(run: string): Promise<Thread> {
    const unsaved = await this.#findUnsavedResult(run);
    return unsaved ? toThreadOfOne({ result: unsaved, ruling: null, files: [] }) : readThread(this.store, run);
  }

  /**
   * A run's id and status, for a run that this council could not save too.
   * @internal
   */
  async find(run: string): Promise<Pick<Result, "run_id" | "status">> {
    const local = this.#localRuns.get(run);
    if (local && !local.unsavedResult) return { run_id: run, status: "running" };
    return (await this.#findUnsavedResult(run)) ?? this.store.find(run);
  }

  /** The result that this council could not save, unless the store has since been given the run's end. */
  async #findUnsavedResult(runId: string): Promise<Result | undefined> {
    const result = this.#localRuns.get(runId)?.unsavedResult;
    if (!result) return undefined;
    const saved = await waitAtMost(
      this.#context.clock,
      SLOW_READ_MS,
      this.store.find(runId).catch(() => undefined),
    );
    return saved && saved.status !== "running" && saved.status !== "interrupted" ? undefined : result;
  }

  /** Follows a saved run to its end, whichever process runs it. Deltas come only from a run of this council. */
  async *watch(
    run: string,
    {
      after = 0,
      signal = new AbortController().signal,
      deltas,
    }: { after?: number; signal?: AbortSignal; deltas?: boolean } = {},
  ): AsyncGenerator<CouncilEvent> {
    // A run of this council is followed without asking the store, which may be locked.
    const run_id = this.#localRuns.get(run) ? run : (await this.store.find(run)).run_id;
    const live = this.#localRuns.get(run_id)?.handle;
    if (!live) return yield* watchStoredRun(this.store, run_id, after, signal);
    let seq = 0;
    for await (const event of live.watch(signal, { deltas })) {
      seq = event.seq ?? seq;
      if (seq > after || (seq === after && event.seq === undefined)) yield event;
    }
  }

  /** Stops a saved run, whichever process runs it. It can be resumed. */
  async cancel(run: string): Promise<void> {
    this.#localRuns.get(run)?.handle.cancel();
    const { run_id, status } = await this.store.find(run);
    this.#localRuns.get(run_id)?.handle.cancel();
    await this.store.requestCancel(run_id);
    // No process has the lease to see the request, so the run is claimed here just to end it.
    if (status === "queued" || status === "interrupted")
      await this.resume(run_id, { force: false, signal: AbortSignal.abort() }).catch(() => {});
  }

  /** Designs a council for a task. It makes no call, unless `infer` is set. */
  async plan(task: string, options: PlanOptions = {}): Promise<CouncilPlan> {
    return (await import("./planner/plan.js")).planCouncil(this.#context, task, this.#untilClosed(options));
  }

  /** What the newest saved runs say about each model, and about the reviewers' biases. It makes no call. */
  async stats(options: StatsOptions = {}): Promise<Stats> {
    return (await import("./stats/stats.js")).computeStats(this.store, options);
  }

  health(options: HealthOptions = {}): Promise<Health> {
    return checkHealth(this.#context, this.#untilClosed(options), () => this.warnings);
  }

  /**
   * Which model would replace the chairman after each kind of failure, and with how much time. It makes
   * no model call.
   */
  drill(options: RequestOptions = {}): Promise<Drill[]> {
    return runFallbackDrill(this.#context, options);
  }

  /** Cancels the runs under way, and frees connections and local models. It does not close the store. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#closing = new AbortController();
    for (const handle of this.#running) handle.cancel();
    await Promise.allSettled(this.#running);
    await Promise.all([this.#context.gateways.close(), this.#context.transport.close()]);
  }

  #untilClosed<Options extends { signal?: AbortSignal }>(options: Options): Options & { signal: AbortSignal } {
    const signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])]);
    // Every run of a batch listens to it.
    setMaxListeners(0, signal);
    return { ...options, signal };
  }

  #startWithSchema(job: Job, schema: RequestOptions["schema"]): RunHandle {
    return this.#start(checkJob(job), (result) => withSchemaOutput(result, schema));
  }

  #start<T>(
    job: Job,
    toOutput: (result: Result) => T | Promise<T>,
    beforeRun?: (signal: AbortSignal) => Promise<void>,
  ): RunHandle<T> {
    const context = applyOverrides(this.#context, job.overrides);
    let result!: Promise<Result>;
    const handle = new RunHandle((control) => {
      const run = (): Promise<Result> => runJob(context, job, control);
      result = beforeRun ? beforeRun(control.signal).then(run) : run();
      return result.then(toOutput, (error) => Promise.reject(context.guard.withholdKeysFromError(error)));
    }, job.options.signal);
    this.#running.add(handle);
    void this.#localRuns.track(handle, result).finally(() => this.#running.delete(handle));
    return handle;
  }
}

export function createCouncil(options: CouncilOptions = {}): Council {
  return new Council(options);
}
