import { spoilSharedMarkers } from "../core/rules/fence.js";
import type { Lookup } from "../core/rules/lookups.js";
import type { Outcome } from "../core/schema/call.js";
import type { CheckRecord } from "../core/schema/check.js";
import type { ResultFlag } from "../core/schema/constants.js";
import type { ChairmanLogEntry, EventOfType, RunPhase, StageEvent, StoredEvent } from "../core/schema/events.js";
import type { MessageInput, MultipartMessage } from "../core/schema/message.js";
import { toMultipartMessage } from "../core/schema/message.js";
import type { Brief, Plan, Seat } from "../core/schema/plan.js";
import type { Conclusion, RankedResponse } from "../core/schema/result.js";
import type { PlannedTools, ToolDefinition, ToolResult } from "../core/schema/tools.js";
import type { SecretGuard } from "../core/secrets/guard.js";
import type { EvidenceTool } from "../tools/mcp-evidence.js";
import type { Toolbox } from "../tools/tool.js";
import type { CircuitBreakers } from "./breakers.js";
import { buildRequest, type CallContext, type CallSpec, callModel, type PendingModelCall } from "./call.js";
import { canSeeImages } from "./call-images.js";
import { type Checker, type CheckSpec, callCheck } from "./check-call.js";
import type { Clock } from "./clock.js";
import type { TopologyCallPlanner } from "./outline.js";
import { callTool, type ToolCallSpec } from "./tool-call.js";

/** A way to run a council. It is replayed on a resume, so it must reach the outside only through `run`. */
export interface Topology {
  (run: Run): Promise<Conclusion>;
  /** The calls that it will make, for estimates and spend caps. Without one, those of `fanout` are assumed. */
  outline?: TopologyCallPlanner;
}

interface CheckResult {
  pass: boolean;
  reasons?: string[];
}
export type Check = (text: string) => CheckResult | Promise<CheckResult>;

/** The dependencies of a run that cannot be stored with it. */
export interface RunDependencies {
  evidence: Readonly<Record<string, EvidenceTool>>;
  evidenceTimeoutMs: number;
  checks: Readonly<Record<string, Check>>;
  /** The outcome of this call, if another run has paid for it. It is recorded as `reused`, and nothing is sent. */
  cachedOutcome?(spec: Pick<CallSpec, "stage" | "seat">, plan: Plan): Outcome | undefined;
  /**
   * What that other run's model had looked up, so that its citations can be checked.
   * @internal
   */
  cachedLookups?(spec: Pick<CallSpec, "stage" | "seat">, plan: Plan): readonly Lookup[] | undefined;
  /** @deprecated The earlier name of `cachedOutcome`. */
  bought?(spec: CallSpec, plan: Plan): Outcome | undefined;
  /** @internal */
  findReusableReply?: PendingModelCall["findReusableReply"];
  /** @internal */
  checker?: Checker;
  /**
   * What a program's own schema finds wrong with a value.
   * @internal
   */
  validateObject?(value: unknown): Promise<string[]>;
  /** @internal */
  openTools?(planned: PlannedTools, signal: AbortSignal): Promise<Toolbox>;
  /**
   * Keeps what the gate found in each file, by key, for `--reuse`.
   * @internal
   */
  keepFileReviews?(reviews: ReadonlyMap<string, unknown>, replacedKeys: readonly string[]): Promise<void>;
  /** Absent when the run is not saved. */
  logDecision?(decision: ChairmanLogEntry): Promise<void>;
}

const KEY_NOTICE_KEY = "keys/notice";
const KEY_NOTICE: StageEvent = {
  type: "notice",
  text: "One of your keys was withheld from what this run sent or saved.",
  flag: "secrets_withheld",
};

/** What a stage sees of a run. Whatever passes through `call`, `decide` and `record` happens once, across resumes. */
export class Run {
  readonly id: string;
  plan: Plan;
  readonly brief: Brief;
  readonly tools: RunDependencies;
  readonly clock: Clock;
  readonly breakers: CircuitBreakers;
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal;
  readonly provisional: StoredEvent[];
  readonly #context: CallContext;
  readonly #inFlight = new Set<Promise<unknown>>();
  #phase: RunPhase = "deliberation";

  constructor(context: CallContext, { plan, brief, tools }: { plan: Plan; brief: Brief; tools: RunDependencies }) {
    this.#context = context;
    this.id = context.runId;
    this.clock = context.clock;
    this.breakers = context.breakers;
    this.signal = context.cancel;
    this.provisional = context.provisional;
    this.plan = plan;
    this.brief = brief;
    this.tools = tools;
  }

  /** A failed model call is returned as a value, and never thrown. */
  call(spec: CallSpec<MessageInput>): Promise<Outcome> {
    const call = callModel(this.#context, {
      ...spec,
      messages: spoilSharedMarkers(spec.messages).map((message) =>
        this.#withholdKeysFromMessage(toMultipartMessage(message)),
      ),
      shape: this.#withholdKeys(spec.shape),
      phase: spec.stage === "synthesis" ? "synthesis" : this.#phase,
      cachedOutcome: this.#withholdKeys((this.tools.cachedOutcome ?? this.tools.bought)?.(spec as CallSpec, this.plan)),
      findReusableReply: this.tools.findReusableReply,
      notice: (key, text, flag) => this.notice(key, text, flag),
    }).finally(() => this.#inFlight.delete(call));
    this.#inFlight.add(call);
    return call;
  }

  /**
   * The tools that members may be offered.
   * @internal
   */
  get toolDefinitions(): readonly ToolDefinition[] {
    return this.#context.runTools.definitions;
  }

  /** @internal */
  callTool(spec: ToolCallSpec): Promise<ToolResult> {
    const call = callTool(this.#context, spec).finally(() => this.#inFlight.delete(call));
    this.#inFlight.add(call);
    return call;
  }

  /** @internal */
  finishedToolCalls(): EventOfType<"tool.finished">[] {
    return this.#context.journal.events.filter((event) => event.type === "tool.finished");
  }

  /**
   * Runs the plan's check on each candidate. The time limit is for the models, so it does not count this time.
   * @internal
   */
  async check(candidates: readonly CheckSpec[]): Promise<(CheckRecord | null)[]> {
    const { checker } = this.tools;
    if (!checker) throw new Error("This run has no check.");
    const startedAt = this.clock.now();
    const checks = await Promise.all(
      candidates.map((spec) => callCheck(this.#context, checker, this.#withholdKeys(spec), this.#phase)),
    );
    this.#context.deadline.extend?.(this.clock.now() - startedAt);
    return checks;
  }

  /** @internal */
  finishedChecks(): EventOfType<"check.finished">[] {
    return this.#context.journal.events.filter((event) => event.type === "check.finished");
  }

  /** @internal */
  validatedAnswers(): EventOfType<"member.validated">[] {
    return this.#context.journal.events.filter((event) => event.type === "member.validated");
  }

  /** @internal */
  lastStandings(): RankedResponse[] {
    return this.#context.journal.events.findLast((event) => event.type === "rankings.tallied")?.rankings ?? [];
  }

  /**
   * False when the seat's model is known not to take this.
   * @internal
   */
  accepts(seat: Seat, content: "tools" | "images"): boolean {
    return content === "images" ? canSeeImages(this.#context, seat) : this.#context.clientFor(seat).capabilities.tools;
  }

  /** From now on, calls may use the time and money kept for the chairman, and a redo of the synthesis repeats them. */
  beginSynthesis(): void {
    this.#phase = "synthesis";
  }

  /** Makes a choice that depends on the clock, on money or on the world, and stores it for replay. */
  async decide<T>(key: string, choose: () => T | Promise<T>): Promise<T> {
    const stored = this.decided<T>(key);
    if (stored !== undefined) return stored;
    const phase = this.#phase;
    const value = await choose();
    await this.record(key, { type: "decision", value: value ?? null, phase });
    return value;
  }

  decided<T>(key: string): T | undefined {
    const stored = this.#context.journal.findByKey(key);
    return stored?.type === "decision" ? (stored.value as T) : undefined;
  }

  /** True when the event was new and is now stored. */
  async record(key: string, event: StageEvent): Promise<boolean> {
    const { journal } = this.#context;
    if (journal.findByKey(key)) return false;
    const safeEvent = key === KEY_NOTICE_KEY ? event : this.#withholdKeys(event);
    if (this.signal.aborted) {
      this.provisional.push(journal.stamp({ ...safeEvent, key }));
      return false;
    }
    await journal.append({ ...safeEvent, key });
    return this.signal.reason !== "lost";
  }

  /** Changes how the rest of the run goes. Its seats and its deadline are fixed. */
  async replan(changes: Partial<Pick<Plan, "topology" | "review" | "stakes" | "stragglers" | "steps">>): Promise<void> {
    this.plan = { ...this.plan, ...changes };
    await this.record("plan/changed", { type: "plan.changed", changes });
  }

  get isSaved(): boolean {
    return this.tools.logDecision !== undefined;
  }

  /** Text from outside with every key withheld. */
  scrub(text: string): string {
    return this.guard.keys.withhold(text);
  }

  /** @internal */
  get guard(): SecretGuard {
    return this.#context.guard;
  }

  /** Whatever a topology sends or stores passes through here, wherever the topology got it. */
  #withholdKeys<T>(value: T): T {
    const safe = this.guard.withholdKeys(value);
    if (safe !== value) void this.record(KEY_NOTICE_KEY, KEY_NOTICE);
    return safe;
  }

  /** An image's data is not text, and a change would ruin it. */
  #withholdKeysFromMessage(message: MultipartMessage): MultipartMessage {
    if (message.role !== "user") return this.#withholdKeys(message);
    return {
      ...message,
      content: message.content.map((part) => (part.type === "image" ? part : this.#withholdKeys(part))),
    };
  }

  /** Tells the reader something, and programs too if there is a flag. */
  async notice(key: string, text: string | null, flag?: ResultFlag): Promise<void> {
    await this.record(`${key}/notice`, { type: "notice", text, flag });
  }

  /** Milliseconds to the run's deadline, or to the end of the stages before the synthesis. */
  timeLeft(until: "run" | "stages" = "run"): number {
    return this.#context.deadline[until] - this.clock.now();
  }

  /** Whether the spend cap leaves room for this synthesis. */
  affords({ seat, messages }: Pick<CallSpec<MessageInput>, "seat" | "messages">): boolean {
    const call = { stage: "synthesis", phase: "synthesis", seat, messages: messages.map(toMultipartMessage) } as const;
    return this.#context.budget?.spend.affords(buildRequest(this.#context, call).toReserve) ?? true;
  }

  /** Every call that has ended so far, except those that were cancelled or were no longer needed. */
  finishedCalls(): Extract<StoredEvent, { type: "call.finished" }>[] {
    const ends = this.#context.journal.events.filter((event) => event.type === "call.finished");
    return ends.filter(({ outcome }) => outcome.ok || outcome.failure.status !== "cancelled");
  }

  /**
   * Whether a request of this call was ever begun, before an interruption or since.
   * @internal
   */
  wasStarted(key: string): boolean {
    return this.#context.journal.events.some((event) => event.type === "call.started" && event.key === key);
  }

  /** Resolves when no call is in flight. */
  async idle(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.allSettled(this.#inFlight);
  }
}
