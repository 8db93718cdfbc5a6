import { isAbsolute, join, resolve } from "node:path";
import { type Endpoint, type EndpointType, isLoopback } from "../providers/endpoint.js";
import { CouncilError } from "../schema/errors.js";
import type { Env, Environment } from "./environment.js";
import type { Expansion } from "./file.js";
import type { GatewaySettings, SettingsData } from "./schema.js";
import { normalKey } from "./values.js";
import { isAtVendor, KEY_VARIABLES, VENDORS } from "./vendors.js";

/** The gateways that exist without being declared. */
const BUILT_IN: readonly EndpointType[] = ["openrouter", "openai", "anthropic", "google", "ollama", "local"];

const DEFAULTS: Partial<Record<EndpointType, { concurrency: number; context_tokens?: number }>> = {
  ollama: { concurrency: 1, context_tokens: 32_768 },
  local: { concurrency: 1, context_tokens: 8192 },
  command: { concurrency: 4 },
};

export interface Surroundings {
  environment: Environment;
  /** The process's own variables, without those of a `.env`. */
  env: Env;
  expansions: readonly Expansion[];
  folders: { user: string; working: string; settings: string };
}

export function endpointsOf(data: SettingsData, around: Surroundings): Map<string, Endpoint> {
  const declared = Object.entries(data.gateways?.providers ?? {}).map(
    ([name, settings]) => [name.trim().toLowerCase(), settings] as const,
  );
  const all = new Map<string, GatewaySettings>([...BUILT_IN.map((name) => [name, {}] as const), ...declared]);
  return new Map([...all].map(([name, settings]) => [name, endpointOf(name, settings, around)]));
}

function endpointOf(name: string, settings: GatewaySettings, around: Surroundings): Endpoint {
  const { env, folders } = around;
  const builtIn = BUILT_IN.find((type) => type === name);
  const type = settings.type ?? (settings.command ? "command" : (builtIn ?? "openai_compatible"));
  const refuse = (problem: string): never => {
    throw new CouncilError("invalid_settings", `gateways.providers.${name} ${problem}`);
  };
  if (type === "local" && name !== "local")
    refuse("cannot have the type local. Use the prefix local/ for embedded models.");
  const common = { name, type, headers: settings.headers ?? {} };
  const limits = {
    concurrency: settings.concurrency ?? DEFAULTS[type]?.concurrency ?? Infinity,
    context_tokens: settings.context_tokens ?? DEFAULTS[type]?.context_tokens ?? 128_000,
  };
  if (type === "command") {
    const argv = settings.command ?? refuse("needs a command, as a list of words.");
    return { ...common, ...limits, base_url: "", command: programOf(argv, settings.env, around) };
  }

  const byDefault = { ollama: "http://127.0.0.1:11434", local: env.HF_ENDPOINT || "https://huggingface.co" }[
    type as string
  ];
  const written = settings.base_url || byDefault || VENDORS[type]?.base_url || refuse("needs a base_url or a command.");
  if (!/^https?:\/\//i.test(written) || !URL.canParse(written))
    refuse("has a base_url that is not an address. Write it as http://127.0.0.1:8000/v1.");
  if (new URL(written).username) refuse("has a login in its base_url. Put it in api_key or headers.");
  const suffix =
    type === "ollama" ? /(\/v1)?(\/chat\/completions|\/api(\/chat)?)?\/*$/ : /(\/chat\/completions|\/messages)?\/*$/;
  const base_url = written.replace(suffix, "");

  const cache = join(env.XDG_CACHE_HOME || join(folders.user, ".cache"), "llm-council", "models");
  return {
    ...common,
    ...limits,
    base_url,
    ...keyOf({ name, type, base_url }, settings, around),
    ...(type === "local" && { folders: { cache, working: folders.working } }),
  };
}

function keyOf(
  { name, type, base_url }: Pick<Endpoint, "name" | "type" | "base_url">,
  settings: GatewaySettings,
  { environment, expansions }: Surroundings,
): Pick<Endpoint, "api_key" | "key_source" | "missing_key"> {
  const sourceOf = (variable: string): string =>
    environment.get(variable)?.origin.replace(/: \w+$/, ` (${variable})`) ?? variable;
  const path = `gateways.providers.${normalKey(name)}.api_key`;
  const named = expansions.find((expansion) => expansion.path.join(".") === path)?.variable;
  if (settings.api_key) return { api_key: settings.api_key, key_source: named ? sourceOf(named) : path };

  // A vendor's variable goes unasked only to the gateway that bears the vendor's name.
  const own = name === type ? (VENDORS[type]?.keys ?? []) : [];
  const variable = named ? undefined : own.find((candidate) => environment.get(candidate));
  if (variable) return { api_key: environment.get(variable)?.value, key_source: sourceOf(variable) };
  const needsOne = isAtVendor(type, base_url) || (named !== undefined && !isLoopback(base_url));
  return needsOne ? { missing_key: named ?? own[0] ?? path } : {};
}

/** A program gets our environment without our keys and settings; its `env` setting passes what it needs. */
export function programOf(
  [program = "", ...args]: readonly string[],
  own: Record<string, string> | undefined,
  { env, expansions, folders }: Surroundings,
): NonNullable<Endpoint["command"]> {
  const keys = expansions.filter(({ path }) => path.some((key) => /^(api_key|headers|secret|api_token)$/.test(key)));
  const withheld = [...KEY_VARIABLES, ...keys.map(({ variable }) => variable)];
  const inherited = Object.entries(env).filter(
    ([name]) => !withheld.includes(name) && !name.startsWith("LLM_COUNCIL_"),
  );
  // It runs in an empty folder, so a word such as ./tool.js is made relative to the settings file.
  const located = (word: string): string => (/^\.\.?[\\/]/.test(word) ? resolve(folders.settings, word) : word);
  return {
    argv: [
      /[\\/]/.test(program) && !isAbsolute(program) ? resolve(folders.settings, program) : program,
      ...args.map(located),
    ],
    env: { ...(Object.fromEntries(inherited) as Record<string, string>), ...own },
  };
}
