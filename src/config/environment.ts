import { parse } from "dotenv";
import { findClosestName } from "../core/rules/suggest-name.js";
import { TIERS } from "../core/schema/constants.js";
import { translatePythonVariable } from "./python-settings.js";
import { mergeSettings, type SettingsLayer, validateSettings } from "./validate.js";

export type Env = Readonly<Record<string, string | undefined>>;

const ENV_PREFIX = "LLM_COUNCIL_";

/** Each variable, after the prefix, and the setting that it overrides. */
export const ENV_SETTINGS: Readonly<Record<string, string>> = {
  MODELS: "council.models",
  ...Object.fromEntries(TIERS.map((tier) => [`MODELS_${tier.toUpperCase()}`, `tiers.pools.${tier}.models`])),
  DEFAULT_TIER: "tiers.default",
  CHAIRMAN: "council.chairman",
  CHAIRMAN_DISABLED: "council.chairman_disabled",
  CHAIRMAN_FALLBACK: "council.chairman_fallback_mode",
  CHAIRMAN_FALLBACK_CANARY_PCT: "council.chairman_fallback_canary_pct",
  CHAIRMAN_FALLBACK_EXTEND: "council.chairman_fallback_extend",
  CHAIRMAN_FALLBACK_MIN_BUDGET: "council.chairman_fallback_min_budget",
  CHAIRMAN_FALLBACK_MIN_BUDGET_CEILING: "council.chairman_fallback_min_budget_ceiling",
  EXCLUDE_SELF_VOTES: "council.exclude_self_votes",
  MAX_REVIEWERS: "council.max_reviewers",
  TIMEOUT_MULTIPLIER: "timeouts.multiplier",
  DEFAULT_GATEWAY: "gateways.default",
  OLLAMA_BASE_URL: "gateways.providers.ollama.base_url",
  STRUCTURED_FINDINGS: "gate.structured_findings",
  API_TOKEN: "server.api_token",
  DATABASE_URL: "store.database_url",
};

/** These say where the settings and the state are, so they are not settings themselves. */
export const ENV_PATH_VARIABLES: readonly string[] = ["CONFIG", "HOME"];

export interface EnvVariable {
  value: string;
  /** `NAME`, or `file:line: NAME` when it came from a `.env`. */
  origin: string;
  fromDotenv: boolean;
  /** `file:line`, when it came from a `.env`. */
  dotenvLine?: string;
}

/** The process's environment variables, which override those of a `.env`. An empty value counts as not set. */
export class Environment {
  readonly #variables = new Map<string, EnvVariable>();
  readonly #warnings: string[] = [];

  constructor(env: Env, dotenv: { path: string; content: string } | null) {
    const lines = dotenv?.content.split(/\r\n?|\n/) ?? [];
    const parsed = parse(dotenv?.content ?? "");
    for (const [name, value] of Object.entries(parsed)) {
      const line = 1 + lines.findLastIndex((text) => /^\s*(?:export\s+)?([\w.-]+)/.exec(text)?.[1] === name);
      const dotenvLine = `${dotenv?.path}:${line}`;
      this.#set(name.toUpperCase(), { value, origin: `${dotenvLine}: ${name}`, fromDotenv: true, dotenvLine });
    }
    lines.forEach((text, index) => {
      const name = /^\s*(?:\w+\s+|\$env:)?["']?(LLM_COUNCIL_\w+|\w+_API_KEY)\b/i.exec(text)?.[1];
      if (name && !(name in parsed))
        this.#warnings.push(`${dotenv?.path}:${index + 1} is ignored. Write it as ${name}=value.`);
    });
    for (const [name, value = ""] of Object.entries(env)) this.#set(name, { value, origin: name, fromDotenv: false });
  }

  #set(name: string, variable: EnvVariable): void {
    if (variable.value.trim()) this.#variables.set(name, { ...variable, value: variable.value.trim() });
  }

  get(name: string): EnvVariable | undefined {
    return this.#variables.get(name) ?? this.#variables.get(name.toUpperCase());
  }

  /** The variable that overrides this setting, if one does. */
  findOverride(setting: string): EnvVariable | undefined {
    const name = Object.keys(ENV_SETTINGS).find((each) => ENV_SETTINGS[each] === setting);
    return name ? this.get(ENV_PREFIX + name) : undefined;
  }

  /**
   * The settings given by `LLM_COUNCIL_` variables. A variable that the settings file expands is user-defined, so it
   * gets no warning.
   */
  toSettingsLayer(expanded: readonly string[] = []): SettingsLayer {
    const known = [...ENV_PATH_VARIABLES.map((name) => ENV_PREFIX + name), ...expanded];
    const layer: Required<SettingsLayer> = { data: {}, warnings: [...this.#warnings], unmatched: [] };
    const set = (path: string, value: unknown, origin: string): void => {
      const raw = path.split(".").reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
      layer.data = mergeSettings(layer.data, validateSettings(raw, () => origin).data);
    };
    for (const [name, { value, origin }] of this.#variables) {
      const path = name.startsWith(ENV_PREFIX) ? ENV_SETTINGS[name.slice(ENV_PREFIX.length).toUpperCase()] : undefined;
      const python = known.includes(name) ? undefined : translatePythonVariable(name, value);
      if (path) set(path, value, origin);
      else if (python && "path" in python) set(python.path, python.value, origin);
      else if (python) layer.unmatched.push(python);
      else if (python === undefined && name.startsWith(ENV_PREFIX) && !known.includes(name)) {
        const closest = findClosestName(name.slice(ENV_PREFIX.length), [
          ...Object.keys(ENV_SETTINGS),
          ...ENV_PATH_VARIABLES,
        ]);
        layer.warnings.push(
          `${origin} is not a setting, and is ignored.${closest ? ` Did you mean ${ENV_PREFIX}${closest}?` : ""}`,
        );
      }
    }
    return layer;
  }
}
