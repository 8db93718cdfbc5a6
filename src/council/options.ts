import type { SettingsOptions } from "../config/settings.js";
import { didYouMean } from "../core/rules/suggest-name.js";
import type { CallerTools, StepProviderData } from "../core/schema/caller.js";
import { CouncilError } from "../core/schema/errors.js";
import type { ImageAttachment } from "../core/schema/request.js";
import { ownRequestSchema, type RunRequest, type SeatSpec } from "../core/schema/request.js";
import type { ChangeOptions } from "../gate/options.js";
import type { PostOptions } from "../gate/post/options.js";
import { isLanguageModel, type LanguageModel } from "../providers/ai-sdk.js";
import type { Fetch } from "../providers/transport.js";
import type { Clock } from "../runtime/clock.js";
import type { Check, Topology } from "../runtime/run.js";
import type { Store } from "../store/store.js";
import type { ToolFunction } from "../tools/functions.js";
import type { EvidenceTool } from "../tools/mcp-evidence.js";

/** A model's id, an AI SDK language model, or a seat that holds either. */
export type ModelInput = string | LanguageModel | (Omit<SeatSpec, "model"> & { model: string | LanguageModel });

export interface RequestOptions extends Omit<RunRequest, "models" | "chairman"> {
  models?: readonly ModelInput[];
  chairman?: ModelInput;
}

export interface AskOptions extends RequestOptions {
  signal?: AbortSignal;
  /**
   * Used instead of a random id: lower-case letters, digits and dashes. An id that is saved already is a
   * `conflict`.
   */
  run_id?: string;
  /** Plain data for a custom topology, stored with the run as `brief.data`. */
  data?: unknown;
  /** Nobody waits for it: if it is interrupted, the next server to start on this store finishes it. */
  unattended?: true;
  /**
   * What was left out of files that have been read already.
   * @internal
   */
  fileNotices?: readonly string[];
  /**
   * A server's caller named the addresses in `files`, so they must be public or allowed.
   * @internal
   */
  hasCallerAddresses?: boolean;
  /**
   * An agent named the paths in `files`, so they must be inside these folders.
   * @internal
   */
  callerFolders?: readonly string[];
  /**
   * The row of a batch or an evaluation, for its check.
   * @internal
   */
  rowId?: string;
  /** @internal */
  chat?: ChatTurn;
}

/** What a turn of a chat adds to a question. */
export interface ChatTurn {
  tools?: CallerTools;
  /** The run whose tool calls this turn answers. */
  parent?: { runId: string; stepProviderData: StepProviderData };
  /** The caller shows the answer alone. */
  plain?: boolean;
  earlierImages?: ImageAttachment[];
}

export interface ResumeOptions {
  signal?: AbortSignal;
  /** Starts a new run that reuses this one's answers and reviews, and redoes only the synthesis. */
  chairman?: ModelInput;
  /** The new run's spend cap, with `chairman` or a ruling. By default it is the old run's. */
  max_usd?: number;
  /** Model objects that the run was given, if the council was not created with them. */
  models?: readonly ModelInput[];
  /** The run's check, if it was a function, or if the store is one that others may write to. */
  check?: RunRequest["check"];
  /** The run's Standard Schema, whose own rules and types cannot be stored. */
  schema?: RunRequest["schema"];
  /** If false, it claims only a run that is queued or whose process has died. Workers need this. */
  force?: boolean;
  unattended?: AskOptions["unattended"];
  /**
   * The new run's id, with `chairman` or a ruling.
   * @internal
   */
  run_id?: string;
}

/** Any option of a run may be given here, as the default for every run. */
export interface CouncilOptions extends SettingsOptions, RequestOptions {
  /** Without a store, nothing is written to disk and a run cannot be resumed. */
  store?: Store;
  /** Model objects that the settings may then name as `provider/modelId`, such as a fallback chairman. */
  model_objects?: readonly LanguageModel[];
  topologies?: Record<string, Topology>;
  /** Tools for the members, by name. Every run has them all, unless its `tools` option lists others. */
  tool_functions?: Record<string, ToolFunction>;
  evidence_tools?: Record<string, EvidenceTool>;
  /** Functions that a sequential step's check (its `gate` setting) may name. */
  checks?: Record<string, Check>;
  fetch?: Fetch;
  clock?: Clock;
}

/** Gives each model object an id, so that the rest of the program can deal in plain data. */
export class ModelRegistry extends Map<string, LanguageModel> {
  register(model: LanguageModel): string {
    const base = `${model.provider.split(".")[0]}/${model.modelId}`;
    let id = base;
    for (let copy = 2; (this.get(id) ?? model) !== model; copy++) id = `${base} #${copy}`;
    this.set(id, model);
    return id;
  }

  toSeatSpec(input: ModelInput): string | SeatSpec {
    if (isLanguageModel(input)) return this.register(input);
    if (typeof input !== "object" || !isLanguageModel(input?.model)) return input as string | SeatSpec;
    return { ...input, model: this.register(input.model) };
  }
}

export function parseRequest({ models, chairman, ...rest }: RequestOptions, objects: ModelRegistry): RunRequest {
  const plain = {
    ...rest,
    models: Array.isArray(models) ? models.map((model) => objects.toSeatSpec(model)) : models,
    chairman: chairman && objects.toSeatSpec(chairman),
  };
  const parsed = ownRequestSchema.safeParse(plain);
  if (parsed.success) return Object.fromEntries(Object.entries(parsed.data).filter(([, value]) => value !== undefined));
  const problems = parsed.error.issues.map((issue) =>
    issue.code === "unrecognized_keys" && issue.path.length === 0
      ? issue.keys
          .map((key) => `${key} is not an option.${didYouMean(key, Object.keys(ownRequestSchema.shape))}`)
          .join(" ")
      : `${issue.path.join(".")}: ${issue.message}.`,
  );
  throw new CouncilError("invalid_request", problems.join("\n"));
}

/** The options of a run that the gate takes too. */
export const GATE_RUN_OPTIONS = ["evidence", "tier", "models", "chairman", "local", "max_usd", "seed"] as const;

export interface VerifyOptions
  extends ChangeOptions,
    Pick<RequestOptions, (typeof GATE_RUN_OPTIONS)[number]>,
    Pick<AskOptions, "signal" | "unattended"> {
  /** Posts the review to its pull request, and heeds an override there. Only `verify` does this, and not `start`. */
  post?: boolean | PostOptions;
}

/**
 * A program may give the gate options that it typed for `ask`, whose `files` are paths. The gate refuses paths when it
 * is called, but such a program must still compile.
 */
export type SharedVerifyOptions = Omit<VerifyOptions, "files"> & Pick<RequestOptions, "files">;
