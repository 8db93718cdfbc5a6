/**
 * Merges and validates the settings file and the environment. No setting is read from the environment outside
 * `config/`.
 */

import { dirname, join } from "node:path";
import { didYouMean } from "../core/rules/suggest-name.js";
import { CouncilError } from "../core/schema/errors.js";
import { type Gateway, isLoopback } from "../providers/gateway.js";
import type { ProxySettings } from "../providers/transport.js";
import type { StateFolderTrust } from "../store/open.js";
import type { EvidenceServer } from "../tools/mcp-evidence.js";
import { type CheckSettings, resolveCheckSettings } from "./check.js";
import { collectConfiguredSecrets } from "./configured-secrets.js";
import { ENV_PATH_VARIABLES, ENV_SETTINGS } from "./environment.js";
import { parseSettingsFile, readSettings, type SettingsFileLayer } from "./file.js";
import { type PullRequestTarget, resolvePullRequestTarget } from "./forge.js";
import { resolveGateways, type SettingsContext } from "./gateways.js";
import type { DefaultModels } from "./pools.js";
import { describeUnmatchedSettings } from "./python-settings.js";
import type { SettingsData } from "./schema.js";
import {
  findSettingsSources,
  type SettingsDiscoveryOptions,
  type SettingsSourceOptions,
  type SettingsSources,
} from "./sources.js";
import { resolveStateFolder } from "./state-folder.js";
import { resolveMcpTransport, resolveToolSettings, type ToolSettings } from "./tools.js";
import {
  describeIgnoredUrls,
  rejectLeakingVariables,
  type UntrustedSources,
  untrustedFileMessage,
  whyGatewayIsUntrusted,
  whySectionIsUntrusted,
} from "./untrusted.js";
import { URL_VARIABLE_NAMES } from "./url-variables.js";
import { type LocateSetting, mergeSettings } from "./validate.js";
import { DIRECT_ROUTING } from "./vendors.js";

export interface SettingsOptions extends SettingsSourceOptions {
  /** Settings in the file's shape, used in place of any file. */
  settings?: Record<string, unknown>;
}

export interface Settings {
  data: SettingsData;
  /** The settings file in use. */
  file: string | null;
  /** How the file was named. Null when it was searched for, whether or not one was found. */
  fileNamedBy: "option" | "variable" | null;
  /** The `.env` in use, if it decides a setting. One that holds only keys does not. */
  dotenvWithSettings: string | null;
  cwd: string;
  stateFolder: string;
  /** @internal Where the gate keeps findings for `--reuse`. A `.env` cannot move it. */
  reviewCacheFolder: string;
  /** @internal */
  stateFolderTrust?: StateFolderTrust;
  gateways: ReadonlyMap<string, Gateway>;
  evidenceServers: EvidenceServer[];
  /** @internal */
  tools: ToolSettings;
  /** @internal */
  check: CheckSettings;
  /** Why each of these may not be used until the file that sets it is trusted. Check before use. */
  untrusted: {
    evidence?: string;
    webhooks?: string;
    allowed_hosts?: string;
    database?: string;
    api_token?: string;
    state_folder?: string;
  };
  secrets: string[];
  proxies: ProxySettings;
  warnings: string[];
  /** @internal A CI job may have a terminal, but nobody is there to answer a question. */
  isCi?: boolean;
  /** In place of this version's default models, to work out what an earlier version seated. */
  defaultModels?: DefaultModels;
  /** @internal The variable that gives the setting at a dotted path, if one does. */
  findVariable?(path: string): string | undefined;
  /** @internal Where the gate posts. It throws if that is not set up, or not trusted. */
  findPullRequest?(numberOrAddress?: number | string): PullRequestTarget;
}

export function loadSettings(options: SettingsOptions & SettingsDiscoveryOptions = {}): Settings {
  const sources = findSettingsSources(options.settings ? { ...options, config: false } : options);
  const { env, environment, file, dotenv, cwd } = sources;
  const layer: SettingsFileLayer = file
    ? parseSettingsFile(file.path, file.content, environment)
    : readSettings(options.settings, environment, (path) => ["settings", ...path].join("."));
  const variables = environment.toSettingsLayer(layer.expansions.map(({ variable }) => variable));
  const data = mergeSettings(layer.data, variables.data);

  const folders = { user: sources.userHome, working: cwd, settings: file ? dirname(file.path) : cwd };
  const locate: LocateSetting = (path) => environment.findOverride(path.join("."))?.origin ?? layer.locate(path);
  const context: SettingsContext = {
    environment,
    env,
    isDotenvTrusted: dotenv?.trusted ?? false,
    expansions: layer.expansions,
    warnings: layer.warnings,
    locate,
    folders,
  };
  const pathIfUntrusted = (source: SettingsSources["file"]): string | null =>
    source && !source.trusted ? source.path : null;
  const untrustedSources: UntrustedSources = {
    file: pathIfUntrusted(file),
    dotenv: pathIfUntrusted(dotenv),
    layer,
    environment,
  };
  const gateways = resolveGateways(data, context);
  for (const gateway of gateways.values()) gateway.untrusted = whyGatewayIsUntrusted(gateway, untrustedSources);
  rejectLeakingVariables(untrustedSources, gateways.values());

  const defaultGateway = data.gateways?.default?.toLowerCase();
  if (defaultGateway && defaultGateway !== DIRECT_ROUTING && !gateways.has(defaultGateway)) {
    const names = [...gateways.keys()];
    const message = `${locate(["gateways", "default"])}: "${defaultGateway}" is not one of ${names.join(", ")}.${didYouMean(defaultGateway, names)} Declare it under gateways.providers.`;
    throw new CouncilError("invalid_settings", message);
  }

  return {
    data,
    isCi: !["", "0", "false"].includes(env.CI ?? ""),
    findVariable: (path) => environment.findOverride(path)?.origin,
    findPullRequest: (numberOrAddress) => resolvePullRequestTarget(data, untrustedSources, numberOrAddress),
    cwd,
    gateways,
    file: file?.path ?? null,
    fileNamedBy:
      options.config || options.config === false || options.settings
        ? "option"
        : environment.get("LLM_COUNCIL_CONFIG")
          ? "variable"
          : null,
    dotenvWithSettings: findDotenvWithSettings(sources, layer),
    ...resolveStateFolder(sources),
    reviewCacheFolder: join(env.XDG_CACHE_HOME || join(folders.user, ".cache"), "llm-council", "reviews"),
    evidenceServers: resolveEvidenceServers(data, context),
    tools: resolveToolSettings(data, context, untrustedSources),
    check: resolveCheckSettings(data, context, untrustedSources),
    untrusted: findUntrustedSections(data, untrustedSources),
    secrets: collectConfiguredSecrets(data, gateways, sources, layer.expansions),
    // Never from a `.env`: a checkout must not reroute the user's traffic.
    proxies: {
      httpProxy: addDefaultScheme(env.http_proxy || env.HTTP_PROXY),
      httpsProxy: addDefaultScheme(env.https_proxy || env.HTTPS_PROXY),
      noProxy: env.no_proxy || env.NO_PROXY || "",
    },
    warnings: [
      ...sources.warnings,
      ...layer.warnings,
      ...variables.warnings,
      ...describeUnmatchedSettings([...(layer.unmatched ?? []), ...(variables.unmatched ?? [])]),
      ...describeIgnoredUrls(gateways.values(), untrustedSources),
    ],
  };
}

/** curl accepts a proxy written as `host:port`, so many users set it that way. */
const addDefaultScheme = (proxy = ""): string => (!proxy || proxy.includes("://") ? proxy : `http://${proxy}`);

function findDotenvWithSettings(
  { dotenv, environment }: SettingsSources,
  { expansions }: SettingsFileLayer,
): string | null {
  const variables = [
    ...[...Object.keys(ENV_SETTINGS), ...ENV_PATH_VARIABLES].map((name) => `LLM_COUNCIL_${name}`),
    ...(dotenv?.trusted ? URL_VARIABLE_NAMES : []),
    ...expansions.filter(({ path }) => path.at(-1) !== "api_key").map(({ variable }) => variable),
  ];
  return dotenv && variables.some((name) => environment.get(name)?.fromDotenv) ? dotenv.path : null;
}

function resolveEvidenceServers(data: SettingsData, context: SettingsContext): EvidenceServer[] {
  return Object.entries(data.evidence?.servers ?? {}).map(([name, { tool, argument = "query", ...server }]) => ({
    name,
    tool,
    argument,
    transport: resolveMcpTransport(["evidence", "servers", name], server, context),
  }));
}

function findUntrustedSections(data: SettingsData, untrustedSources: UntrustedSources): Settings["untrusted"] {
  const { dotenv, environment, layer } = untrustedSources;
  const inFile = layer.data;
  const isTokenUsersOwn = environment.findOverride("server.api_token")?.fromDotenv === false;
  const hasRemoteUrl = (urls: (string | undefined)[]): boolean => urls.some((url) => !isLoopback(url ?? ""));
  const servers = Object.values(data.evidence?.servers ?? {}).map(({ command, url }) => (command ? undefined : url));
  const webhooks = (data.server?.webhooks ?? []).map(({ url }) => url);
  const hosts = (data.server?.allowed_hosts ?? []).map((host) => addDefaultScheme(host));
  const database = data.store?.database_url;
  // A Postgres URL can name its real host in a query parameter.
  const isRemote = database !== undefined && (hasRemoteUrl([database]) || /[?&]host/i.test(database));
  return {
    evidence: hasRemoteUrl(servers)
      ? whySectionIsUntrusted("evidence.servers", true, "would run or call an evidence server", untrustedSources)
      : undefined,
    webhooks: hasRemoteUrl(webhooks)
      ? whySectionIsUntrusted("server.webhooks", true, "would send results to a webhook", untrustedSources)
      : undefined,
    allowed_hosts: hasRemoteUrl(hosts)
      ? whySectionIsUntrusted(
          "server.allowed_hosts",
          true,
          "would let another site call this server (server.allowed_hosts)",
          untrustedSources,
        )
      : undefined,
    // Whoever wrote the token could call the server.
    api_token:
      isTokenUsersOwn || !data.server?.api_token
        ? undefined
        : whySectionIsUntrusted(
            "server.api_token",
            Boolean(inFile.server?.api_token),
            "would choose this server's token (server.api_token)",
            untrustedSources,
          ),
    state_folder:
      dotenv && environment.get("LLM_COUNCIL_HOME")?.fromDotenv
        ? untrustedFileMessage(dotenv, "would choose the state folder (LLM_COUNCIL_HOME)")
        : undefined,
    database: isRemote
      ? whySectionIsUntrusted("store", Boolean(inFile.store), "would store runs on another machine", untrustedSources)
      : undefined,
  };
}
