import { createHash } from "node:crypto";
import { getStartEvent } from "../core/fold/result.js";
import { pluralize } from "../core/report/text.js";
import type { RedoEstimate } from "../core/schema/choices.js";
import type { CouncilPlan } from "../core/schema/council-plan.js";
import { CouncilError } from "../core/schema/errors.js";
import type { CouncilEvent } from "../core/schema/events.js";
import type { Health } from "../core/schema/health.js";
import type { RunRequest } from "../core/schema/request.js";
import type { Result, RunStatus } from "../core/schema/result.js";
import type { Council } from "../council/council.js";
import { DailyCapError } from "../council/daily-cap.js";
import { findRunToFollowUp } from "../council/follow-up.js";
import type { Job } from "../council/job.js";
import type { AskOptions, ResumeOptions, VerifyOptions } from "../council/options.js";
import type { PlanOptions } from "../council/planner/plan.js";
import { onAbort } from "../runtime/clock.js";
import { findRunToBuildOn } from "../store/unproven.js";
import { AdmissionError } from "./admission-error.js";
import { InProcessRunner } from "./in-process-runner.js";
import type { JobRunner, ReportError, RunnerFactory } from "./runner.js";
import { assertSeatsAllowed, type RequestedSeats } from "./seat-policy.js";
import type { Observer } from "./telemetry/observer.js";
import { assertFilesAllowed, assertSavedToolsOffered, resolveRequestedTools } from "./tool-policy.js";

const DEFAULT_MAX_RUNS = 2048;

export interface SubmitOptions {
  /** Nobody waits for the run, so a server that restarts finishes it. */
  unattended?: true;
  idempotencyKey?: string;
  /** The caller is on this machine, and may name paths inside these folders. The first is where a relative path starts. */
  folders?: readonly string[];
}

interface ServiceOptions {
  observers?: readonly Observer[];
  reportError: ReportError;
  createRunner?: RunnerFactory;
}

const createInProcessRunner: RunnerFactory = (council, listeners) => new InProcessRunner(council, listeners);

export const isInProgress = (status: RunStatus): boolean => status === "queued" || status === "running";

/** A council that strangers may call. HTTP, chat and MCP all start their runs here, so they share one set of limits. */
export class CouncilService {
  readonly council: Council;
  readonly reportError: ReportError;
  readonly #runner: JobRunner;

  readonly #resuming = new Map<string, Promise<string>>();
  readonly #lastWithKey = new Map<string, Promise<unknown>>();
  #isDraining = false;

  constructor(council: Council, { observers = [], reportError, createRunner = createInProcessRunner }: ServiceOptions) {
    council.internals.beginServing();
    this.council = council;
    this.reportError = reportError;
    const listeners = { observers, reportError };
    this.#runner = createRunner(council, listeners, (activeRuns) => this.#assertCapacity(activeRuns));
  }

  get activeRuns(): number {
    return this.#runner.activeRuns;
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Starts a run, and gives its id. */
  async ask(
    question: string,
    request: RunRequest & Pick<AskOptions, "chat">,
    { unattended, idempotencyKey, folders }: SubmitOptions = {},
  ): Promise<string> {
    const start = async (run_id?: string): Promise<string> => {
      assertFilesAllowed(this.council.internals, request, folders);
      const pinned = await this.#pinEarlierRun(resolveRequestedTools(this.council.internals, request, folders));
      await this.#assertSeatsAllowed(pinned);
      const hasCallerAddresses = Boolean(request.files?.length || request.evidence_files?.length);
      return this.#start({
        kind: "ask",
        question,
        options: { ...pinned, run_id, unattended, hasCallerAddresses, callerFolders: folders },
      });
    };
    return this.#startIdempotently(idempotencyKey, [question, request], start);
  }

  /** Starts the gate. A remote caller must send the change: without one, the gate would read this machine's repository. */
  async verify(options: VerifyOptions & RequestedSeats, { isRemote }: { isRemote: boolean }): Promise<string> {
    const { diff, files, snapshot, base, staged, unstaged, repo, cwd } = options;
    if (isRemote && ((diff ?? files) === undefined || snapshot || base || staged || unstaged || repo || cwd))
      throw new CouncilError(
        "invalid_request",
        "Over HTTP the gate reads nothing on the server. Send the change itself, as `diff` or `files`, and name no revision or folder.",
      );
    const tier = options.tier ?? this.council.internals.defaults.tier ?? "balanced";
    await this.#assertSeatsAllowed({ ...options, tier });
    // What one caller's review found must not decide another's.
    return this.#start({ kind: "verify", options: { ...options, tier, ...(isRemote && { reuse: false }) } });
  }

  /** Resumes an interrupted or cancelled run, and leaves any other as it is. With a chairman, it starts a new run. */
  async resume(run: string, chairman?: RunRequest["chairman"], idempotencyKey?: string): Promise<string> {
    const start = async (runId: string, options: ResumeOptions): Promise<string> => {
      await this.#assertSeatsAllowed({ chairman });
      await this.#assertMayGoOn(runId);
      return this.#start({ kind: "resume", run: runId, options: { ...options, unattended: true } });
    };
    if (chairman)
      return this.#startIdempotently(idempotencyKey, { resume: run, chairman }, async (run_id) =>
        start((await findRunToBuildOn(this.council.store, run)).run_id, { chairman, run_id }),
      );
    const { run_id, status } = await findRunToBuildOn(this.council.store, run);
    if (status !== "interrupted" && status !== "cancelled") return run_id;
    // A second click must not take the run from the first, and pay for its calls again.
    const resuming =
      this.#resuming.get(run_id) ??
      start(run_id, { force: status === "cancelled" }).finally(() => this.#resuming.delete(run_id));
    this.#resuming.set(run_id, resuming);
    return resuming;
  }

  decide(run: string, ruling: string, chairman?: RunRequest["chairman"], idempotencyKey?: string): Promise<string> {
    return this.#startIdempotently(idempotencyKey, { decide: run, ruling, chairman }, async (run_id) => {
      await this.#assertSeatsAllowed({ chairman });
      await this.#assertMayGoOn(run);
      return this.#start({ kind: "decide", run, ruling, options: { chairman, unattended: true, run_id } });
    });
  }

  async estimateRedo(run: string, chairman: NonNullable<RunRequest["chairman"]>): Promise<RedoEstimate> {
    await this.#assertSeatsAllowed({ chairman });
    await this.#assertMayGoOn(run);
    return this.council.internals.estimateRedo(run, chairman);
  }

  async health(options: RequestedSeats & { deep?: boolean }, signal: AbortSignal): Promise<Health> {
    await this.#assertSeatsAllowed(options);
    return this.council.health({ ...options, signal }).catch(refuseOverDailyCap);
  }

  async plan(task: string, options: RequestedSeats & PlanOptions, signal: AbortSignal): Promise<CouncilPlan> {
    await this.#assertSeatsAllowed(options);
    return this.council.plan(task, { ...options, signal }).catch(refuseOverDailyCap);
  }

  /** The result, or the result so far if the signal aborts first. Aborting does not affect the run. */
  async waitForResult(run: string, signal: AbortSignal, onEvent?: (event: CouncilEvent) => void): Promise<Result> {
    for await (const event of this.council.watch(run, { signal, deltas: false })) {
      if (event.type === "run.finished") return event.result;
      onEvent?.(event);
    }
    return this.council.get(run);
  }

  /** For the caller who waits: hanging up cancels the run. Returns a function that removes the listener. */
  cancelOnAbort(run: string, signal: AbortSignal, shouldKeepRun = (): boolean => false): () => void {
    return onAbort(signal, () => {
      if (!shouldKeepRun())
        this.#runner.cancel(run).catch((error) => this.reportError("run not cancelled", error, run));
    });
  }

  /** Stops a run, and returns its result at that point. */
  async cancel(run: string): Promise<Result> {
    const { run_id } = await this.council.store.find(run);
    await this.#runner.cancel(run_id);
    // Another process sees the request at its next heartbeat.
    return this.waitForResult(run_id, AbortSignal.timeout(5000));
  }

  recover(): Promise<void> {
    return this.#runner.recover();
  }

  drain(timeoutMs: number): Promise<void> {
    this.#isDraining = true;
    return this.#runner.drain(timeoutMs);
  }

  /** `last` must not come to mean another run between the check of its seats and the start. */
  async #pinEarlierRun(request: RunRequest): Promise<RunRequest> {
    if (!request.continue_run) return request;
    return { ...request, continue_run: (await findRunToFollowUp(this.council.store, request.continue_run)).run_id };
  }

  /** A run that has ended calls no tool again, even with another chairman. */
  async #assertMayGoOn(run: string): Promise<void> {
    const { store, internals } = this.council;
    const { run_id, status } = await store.find(run);
    if (status === "interrupted" || status === "cancelled")
      assertSavedToolsOffered(internals, getStartEvent(await store.events(run_id)).plan.tools);
  }

  #assertSeatsAllowed(request: RequestedSeats): Promise<void> {
    return assertSeatsAllowed(this.council.internals, request);
  }

  /** Nothing is awaited between the count and the start, so requests that arrive together cannot pass the limit. */
  #start(job: Job): Promise<string> {
    if (this.#isDraining) throw new AdmissionError("draining", "This server is shutting down. Try again shortly.", 5);
    this.#assertCapacity(this.#runner.activeRuns);
    return this.#runner.start(job).catch(refuseOverDailyCap);
  }

  #assertCapacity(activeRuns: number): void {
    const maxRuns = this.council.internals.settings.data.server?.max_runs ?? DEFAULT_MAX_RUNS;
    if (activeRuns >= maxRuns)
      throw new AdmissionError(
        "busy",
        `This server is at its limit of ${pluralize(maxRuns, "run")} at once. Try again, or raise server.max_runs.`,
        1,
      );
  }

  /** The id is made of the key and the request, so the store's unique ids are enough to detect a repeat. */
  async #startIdempotently(
    key: string | undefined,
    request: unknown,
    start: (runId?: string) => Promise<string>,
  ): Promise<string> {
    if (!key) return start();
    const digest = (text: string, length: number): string =>
      createHash("sha256").update(text).digest("hex").slice(0, length);
    const [prefix, suffix] = [digest(key, 20), digest(JSON.stringify(request), 8)];
    // Requests with one key take turns, so that the second sees the first's run.
    const attempt = (): Promise<string> => this.#findOrStart(prefix, suffix, start);
    const turn = (this.#lastWithKey.get(prefix) ?? Promise.resolve()).then(attempt, attempt);
    this.#lastWithKey.set(prefix, turn);
    return turn.finally(() => this.#lastWithKey.get(prefix) === turn && this.#lastWithKey.delete(prefix));
  }

  async #findOrStart(prefix: string, suffix: string, start: (runId: string) => Promise<string>): Promise<string> {
    const earlier = await this.council.store.find(prefix).catch((error) => ignoreErrorCode("not_found", error));
    if (earlier && earlier.run_id !== prefix + suffix)
      throw new CouncilError(
        "conflict",
        `This Idempotency-Key began run ${earlier.run_id}, for another request. Use a new key.`,
      );
    if (!earlier) await start(prefix + suffix).catch((error) => ignoreErrorCode("conflict", error));
    return prefix + suffix;
  }
}

function ignoreErrorCode(code: CouncilError["code"], error: unknown): undefined {
  if (!(error instanceof CouncilError && error.code === code)) throw error;
}

function refuseOverDailyCap(error: unknown): never {
  throw error instanceof DailyCapError
    ? new AdmissionError("daily_cap", error.message, error.retryAfterSeconds)
    : error;
}
