import { isAbsolute, join, resolve } from "node:path";
import { CouncilError } from "../core/schema/errors.js";
import { type Gateway, type GatewayType, isLoopback } from "../providers/gateway.js";
import { findReservedField } from "../providers/request-body.js";
import type { Env, Environment } from "./environment.js";
import type { VariableExpansion } from "./file.js";
import { resolveGatewayUrl } from "./gateway-url.js";
import type { GatewaySettings, SettingsData } from "./schema.js";
import type { LocateSetting } from "./validate.js";
import { normalizeSettingKey } from "./values.js";
import { API_KEY_VARIABLES, isVendorUrl, VENDORS } from "./vendors.js";

/** Built-in gateways, which need no declaration in the settings. */
const BUILT_IN_GATEWAYS: readonly GatewayType[] = [
  "openrouter",
  "openai",
  "anthropic",
  "google",
  "requesty",
  "ollama",
  "local",
];

const DEFAULT_GATEWAY_LIMITS: Partial<Record<GatewayType, { concurrency: number; context_tokens?: number }>> = {
  ollama: { concurrency: 1, context_tokens: 32_768 },
  local: { concurrency: 1, context_tokens: 8192 },
  command: { concurrency: 4 },
};

export interface SettingsContext {
  environment: Environment;
  /** The process's own variables, without those of a `.env`. */
  env: Env;
  isDotenvTrusted: boolean;
  expansions: readonly VariableExpansion[];
  /** The variable, or else the line of the file, that a setting comes from. */
  locate: LocateSetting;
  /** Unknown keys, one of which may be the misspelling behind an error. */
  warnings: readonly string[];
  folders: { user: string; working: string; settings: string };
}

export function resolveGateways(data: SettingsData, context: SettingsContext): Map<string, Gateway> {
  const declared = Object.entries(data.gateways?.providers ?? {}).map(
    ([name, settings]) => [name.trim().toLowerCase(), settings] as const,
  );
  const all = new Map<string, GatewaySettings>([...BUILT_IN_GATEWAYS.map((name) => [name, {}] as const), ...declared]);
  return new Map([...all].map(([name, settings]) => [name, resolveGateway(name, settings, context)]));
}

function resolveGateway(name: string, settings: GatewaySettings, context: SettingsContext): Gateway {
  const { env, folders } = context;
  // A file that declares its own gateway to Requesty may give the key in a header, and then needs no variable.
  const builtIn = BUILT_IN_GATEWAYS.find((type) => type === name && !(type === "requesty" && settings.headers));
  const type = settings.type ?? (settings.command ? "command" : (builtIn ?? "openai_compatible"));
  const refuse = (problem: string, ...key: string[]): never => {
    const message = `${context.locate(["gateways", "providers", name, ...key])}: ${problem}`;
    throw new CouncilError("invalid_settings", [message, ...context.warnings].join("\n"));
  };
  if (type === "local" && name !== "local")
    refuse("only the built-in gateway has this type. Use the prefix local/ for embedded models.", "type");
  const { extra_body, drop_fields } = settings;
  for (const [key, changes] of Object.entries({
    extra_body: { add: extra_body },
    drop_fields: { drop: drop_fields },
  })) {
    const field = findReservedField(changes);
    if (field) refuse(`${field} cannot be changed, since costs and results depend on it. Remove it from ${key}.`, key);
  }
  const common = { name, type, headers: settings.headers ?? {}, timeout_ms: settings.timeout, extra_body, drop_fields };
  const limits = {
    concurrency: settings.concurrency ?? DEFAULT_GATEWAY_LIMITS[type]?.concurrency ?? Infinity,
    context_tokens: settings.context_tokens ?? DEFAULT_GATEWAY_LIMITS[type]?.context_tokens ?? 128_000,
  };
  if (type === "command") {
    const argv = settings.command ?? refuse("expected a command, as a list of words.");
    return { ...common, ...limits, base_url: "", command: resolveCommand(argv, settings.env, context) };
  }

  const url = resolveGatewayUrl({ name, type }, settings.base_url, context, refuse);
  const cache = join(env.XDG_CACHE_HOME || join(folders.user, ".cache"), "llm-council", "models");
  return {
    ...common,
    ...limits,
    ...url,
    ...resolveApiKey({ name, type, ...url }, settings, context),
    ...(type === "local" && { folders: { cache, working: folders.working } }),
  };
}

function resolveApiKey(
  { name, type, base_url, url_variable }: Pick<Gateway, "name" | "type" | "base_url" | "url_variable">,
  settings: GatewaySettings,
  { environment, expansions }: SettingsContext,
): Pick<Gateway, "api_key" | "key_source" | "key_variable" | "missing_key"> {
  const describeSource = (variable: string): string => {
    const dotenvLine = environment.get(variable)?.dotenvLine;
    return dotenvLine ? `${dotenvLine} (${variable})` : variable;
  };
  const path = `gateways.providers.${normalizeSettingKey(name)}.api_key`;
  const expandedVariable = expansions.find((expansion) => expansion.path.join(".") === path)?.variable;
  if (settings.api_key)
    return {
      api_key: settings.api_key,
      key_source: expandedVariable ? describeSource(expandedVariable) : path,
      key_variable: expandedVariable,
    };

  // A vendor's key variable is used implicitly only by the gateway that has the vendor's name.
  const vendorVariables = name === type ? (VENDORS[type]?.keys ?? []) : [];
  const variable = expandedVariable ? undefined : vendorVariables.find((candidate) => environment.get(candidate));
  if (variable)
    return { api_key: environment.get(variable)?.value, key_source: describeSource(variable), key_variable: variable };
  const expectsKey = expandedVariable !== undefined || (url_variable !== undefined && vendorVariables.length > 0);
  const needsKey = isVendorUrl(type, base_url) || (expectsKey && !isLoopback(base_url));
  return needsKey
    ? {
        missing_key: expandedVariable ?? vendorVariables[0] ?? path,
        key_variable: expandedVariable ?? vendorVariables[0],
      }
    : {};
}

/** A program gets our environment without our keys and settings; its `env` setting passes what it needs. */
export function resolveCommand(
  [program = "", ...args]: readonly string[],
  extraEnv: Record<string, string> | undefined,
  { env, expansions, folders }: SettingsContext,
): NonNullable<Gateway["command"]> {
  const keys = expansions.filter(({ path }) => path.some((key) => /^(api_key|headers|secret|api_token)$/.test(key)));
  const withheld = [...API_KEY_VARIABLES, ...keys.map(({ variable }) => variable)];
  const inherited = Object.entries(env).filter(
    ([name]) => !withheld.includes(name) && !name.startsWith("LLM_COUNCIL_"),
  );
  // The program runs in an empty folder, so an argument such as ./tool.js is resolved against the settings file.
  const resolveRelativePath = (word: string): string =>
    /^\.\.?[\\/]/.test(word) ? resolve(folders.settings, word) : word;
  return {
    argv: [
      /[\\/]/.test(program) && !isAbsolute(program) ? resolve(folders.settings, program) : program,
      ...args.map(resolveRelativePath),
    ],
    env: { ...(Object.fromEntries(inherited) as Record<string, string>), ...extraEnv },
  };
}
