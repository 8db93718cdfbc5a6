/** Reads the settings and variables of the Python package llm-council-core 0.53 as ours, and names those that we lack. */
import { isRecord } from "../core/rules/json.js";
import { TIERS } from "../core/schema/constants.js";
import { booleanSetting, normalizeSettingKey, numberSetting, plainNumberSchema } from "./values.js";

/** One of its settings that has no counterpart here, and what to use instead. */
export interface UnmatchedSetting {
  name: string;
  advice: string;
}

/** `to` is our setting. A value that `convert` cannot read is passed on, for that setting to refuse. */
type Counterpart =
  | { to: string; convert?(value: unknown): unknown }
  /** `isUsual` accepts a value that asks for what we do anyway. */
  | { advice: string; isUsual?(value: unknown): boolean };

function toMilliseconds(seconds: unknown): unknown {
  const { data } = numberSetting(plainNumberSchema()).safeParse(seconds);
  return data === undefined ? seconds : data * 1000;
}

function toStragglers(value: unknown): unknown {
  const { data } = booleanSetting.safeParse(value);
  return data === undefined ? value : data ? "overlap" : "wait";
}

const isTrue = (value: unknown): boolean => booleanSetting.safeParse(value).data === true;
const isFalse = (value: unknown): boolean => booleanSetting.safeParse(value).data === false;

const MODE: Counterpart = {
  advice: "disagreements are always reported, and --topology debate adds rounds",
  isUsual: (value) => /^\s*consensus\s*$/i.test(`${value}`),
};
const STYLE: Counterpart = { advice: "answers are blinded, and never rewritten", isUsual: isFalse };
const TRIAGE: Counterpart = { advice: "use --topology auto" };
const SELECTION: Counterpart = { advice: "choose members with `llm-council stats` and `llm-council eval`" };
const RUBRIC: Counterpart = { advice: "put your criteria in prompts.review" };
const BIAS: Counterpart = { advice: "`llm-council stats` always measures the reviewers' biases" };
const SAFETY: Counterpart = { advice: "test answers with --check" };
const WEBHOOKS: Counterpart = { advice: "list each address under server.webhooks" };
const LOGS: Counterpart = { advice: "use server.log_level and /metrics" };
const CACHE: Counterpart = { advice: "use --reuse" };
const GATEWAY_FALLBACK: Counterpart = { advice: "seat members on several gateways, and set council.chairman_fallback" };
const KEYS: Counterpart = { advice: "keep keys in the environment or a .env" };

/** By path, where `*` is any name. A section may stand at the top of the file or under `council`. */
const FILE_SETTINGS: Record<string, Counterpart> = {
  ...Object.fromEntries(
    TIERS.flatMap((tier) => [
      [`tiers.pools.${tier}.timeout_seconds`, { to: `timeouts.${tier}.total`, convert: toMilliseconds }],
      [`tiers.pools.${tier}.per_model_timeout_seconds`, { to: `timeouts.${tier}.per_model`, convert: toMilliseconds }],
    ]),
  ),
  "tiers.pools.*.peer_review": { advice: "use council.review or council.max_reviewers" },
  "tiers.escalation": TRIAGE,
  "gateways.enabled": { advice: "gateways and their breakers are always on", isUsual: isTrue },
  "gateways.fallback": GATEWAY_FALLBACK,
  "gateways.providers.*.enabled": { advice: "a gateway is used only by the seats that name it", isUsual: isTrue },
  "gateways.providers.*.timeout_seconds": { to: "gateways.providers.*.timeout", convert: toMilliseconds },
  "gateways.providers.*.hardware_profile": { advice: "set the gateway's concurrency and context_tokens" },
  ...inEitherPlace({
    council_models: { to: "council.models" },
    chairman_model: { to: "council.chairman" },
    synthesis_mode: MODE,
    style_normalization: STYLE,
    normalizer_model: STYLE,
    triage: TRIAGE,
    webhooks: WEBHOOKS,
    observability: LOGS,
    telemetry: LOGS,
    evaluation: { advice: "use prompts.review, --check and `llm-council stats`" },
    model_intelligence: SELECTION,
    frontier: { advice: "use --tier frontier" },
    cache: CACHE,
    credentials: KEYS,
    secrets: KEYS,
  }),
  exclude_self_votes: { to: "council.exclude_self_votes" },
  max_reviewers: { to: "council.max_reviewers" },
};

function inEitherPlace(settings: Record<string, Counterpart>): Record<string, Counterpart> {
  const nested = Object.entries(settings).map(([name, counterpart]) => [`council.${name}`, counterpart]);
  return { ...settings, ...Object.fromEntries(nested) };
}

const VARIABLES: readonly [RegExp, Counterpart][] = [
  [/^LLM_COUNCIL_OLLAMA_TIMEOUT$/, { to: "gateways.providers.ollama.timeout", convert: toMilliseconds }],
  [/^LLM_COUNCIL_EARLY_CONSENSUS$/, { to: "council.stragglers", convert: toStragglers }],
  [/^LLM_COUNCIL_MODE$/, MODE],
  [/^LLM_COUNCIL_(STYLE_NORMALIZATION|NORMALIZER_MODEL)$/, STYLE],
  [/^LLM_COUNCIL_(GRADUATED_DEPTH|WILDCARD_ENABLED|PROMPT_OPTIMIZATION_ENABLED|FAST_PATH_\w+)$/, TRIAGE],
  [/^LLM_COUNCIL_(SHADOW_SAMPLE_RATE|ROLLBACK_\w+|USE_NOT_DIAMOND|NOT_DIAMOND_\w+)$/, TRIAGE],
  [/^LLM_COUNCIL_TRIAGE_\w+$|^NOT_DIAMOND_API_KEY$/, TRIAGE],
  [/^LLM_COUNCIL_CACHE(_\w+)?$/, CACHE],
  [/^LLM_COUNCIL_TELEMETRY(_\w+)?$/, LOGS],
  [/^LLM_COUNCIL_GATEWAY_FALLBACK_CHAIN$/, GATEWAY_FALLBACK],
  [/^LLM_COUNCIL_(PERFORMANCE_SELECTION|MODEL_INTELLIGENCE)$/, SELECTION],
  [/^LLM_COUNCIL_(RUBRIC_SCORING|WEIGHT_\w+)$|^RUBRIC_SCORING_ENABLED$/, RUBRIC],
  [/^LLM_COUNCIL_SAFETY_\w+$|^SAFETY_GATE_ENABLED$/, SAFETY],
  [/^LLM_COUNCIL_(BIAS_\w+|(LENGTH_CORRELATION|POSITION_VARIANCE)_THRESHOLD|HASH_SECRET)$/, BIAS],
  [/^BIAS_(AUDIT|PERSISTENCE)_ENABLED$/, BIAS],
  [/^LLM_COUNCIL_QUALITY_\w+$/, { advice: "read the result's rankings, disputes and flags" }],
  [/^LLM_COUNCIL_WEBHOOKS?_\w+$/, WEBHOOKS],
  [/^LLM_COUNCIL_BENCH_\w+$/, { advice: "use `llm-council eval --max-usd`" }],
  [/^LLM_COUNCIL_OFFLINE$/, { advice: "only the gateways that a run uses are contacted", isUsual: isFalse }],
  [/^LLM_COUNCIL_SUPPRESS_WARNINGS$/, { advice: "warnings go to standard error", isUsual: isFalse }],
];

type Translation = { path: string; value: unknown } | UnmatchedSetting | null;

function translate(name: string, value: unknown, counterpart: Counterpart): Translation {
  if (value === null) return null;
  if ("to" in counterpart) return { path: counterpart.to, value: counterpart.convert?.(value) ?? value };
  return counterpart.isUsual?.(value) ? null : { name, advice: counterpart.advice };
}

/** Undefined for a variable that is not one of the package's. Null for one that asks for nothing new. */
export function translatePythonVariable(name: string, value: string): Translation | undefined {
  const counterpart = VARIABLES.find(([pattern]) => pattern.test(name))?.[1];
  return counterpart && translate(name, value, counterpart);
}

/** A copy in our own terms. Where the file gives both forms of a setting, ours is kept. */
export function translatePythonSettings(raw: unknown): { translated: unknown; unmatched: UnmatchedSetting[] } {
  const unmatched: UnmatchedSetting[] = [];
  const moved: { path: string[]; value: unknown }[] = [];
  const visit = (section: unknown, path: string[]): unknown => {
    if (!isRecord(section) || path.length > 3) return section;
    const kept = Object.entries(section).flatMap(([key, value]) => {
      const at = [...path, key];
      const counterpart = findCounterpart(at.map(normalizeSettingKey));
      if (!counterpart) return [[key, visit(value, at)]];
      const found = translate(at.join(".").replace(/^council\./i, ""), value, counterpart);
      if (found && "advice" in found) unmatched.push(found);
      else if (found)
        moved.push({
          ...found,
          path: found.path.split(".").map((step, index) => (step === "*" ? (at[index] as string) : step)),
        });
      return [];
    });
    return Object.fromEntries(kept);
  };
  const kept = visit(raw, []);
  return { translated: moved.reduce((data, { path, value }) => setUnlessGiven(data, path, value), kept), unmatched };
}

function findCounterpart(path: readonly string[]): Counterpart | undefined {
  return [path, ...(path.length === 4 ? [path.with(2, "*")] : [])]
    .map((steps) => steps.join("."))
    .map((name) => (Object.hasOwn(FILE_SETTINGS, name) ? FILE_SETTINGS[name] : undefined))
    .find(Boolean);
}

function setUnlessGiven(data: unknown, [step, ...rest]: readonly string[], value: unknown): unknown {
  if (step === undefined) return data ?? value;
  const section = data ?? {};
  if (!isRecord(section)) return data;
  const key = Object.keys(section).find((each) => each === step || normalizeSettingKey(each) === step) ?? step;
  return { ...section, [key]: setUnlessGiven(section[key], rest, value) };
}

/** One warning for them all, with each piece of advice given once. */
export function describeUnmatchedSettings(settings: readonly UnmatchedSetting[]): string[] {
  if (settings.length === 0) return [];
  const listed = [...new Set(settings.map(({ advice }) => advice))].map((advice) => {
    const names = settings.filter((setting) => setting.advice === advice).map(({ name }) => name);
    return `${names.join(", ")} (${advice})`;
  });
  return [`These settings of llm-council-core have no counterpart here, and are ignored: ${listed.join("; ")}.`];
}
