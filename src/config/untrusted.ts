/**
 * Restrictions on a settings file or `.env` that was discovered and is not trusted. It may not run a command, or send
 * a key from the environment anywhere except to its vendor or to loopback.
 */

import { CouncilError } from "../core/schema/errors.js";
import { type Gateway, isLoopback } from "../providers/gateway.js";
import { ENV_SETTINGS, type Environment } from "./environment.js";
import type { SettingsFileLayer, VariableExpansion } from "./file.js";
import { findUrlVariable } from "./url-variables.js";
import { normalizeSettingKey } from "./values.js";
import { isVendorUrl, VENDORS } from "./vendors.js";

export interface UntrustedSources {
  /** The paths of the settings file and the `.env`, each only if it is not trusted. */
  file: string | null;
  dotenv: string | null;
  layer: SettingsFileLayer;
  environment: Environment;
}

export const SECRET_VARIABLE_PATTERN = /KEY|TOKEN(?!S)|SECRET|PASSW|CREDENTIAL|AUTH(?!OR\b)|DATABASE|_PAT\b/i;

export function untrustedFileMessage(path: string, action: string): string {
  return `${path} ${action}, but it was found here and is not trusted. Read it, then run \`llm-council trust\`.`;
}

/** The untrusted file, if any, that affects the settings under this path. */
function findUntrustedSource(
  prefix: string,
  { file, dotenv, layer, environment }: UntrustedSources,
  isInFile: boolean,
): string | null {
  if (file && isInFile) return file;
  const variables = [
    // A key from a `.env` is harmless in itself. What matters is where the key is sent.
    ...layer.expansions
      .filter(({ path }) => isUnderPrefix(path, prefix) && path.at(-1) !== "api_key")
      .map(({ variable }) => variable),
    ...Object.entries(ENV_SETTINGS).flatMap(([name, path]) =>
      isUnderPrefix(path.split("."), prefix) ? `LLM_COUNCIL_${name}` : [],
    ),
  ];
  return variables.some((variable) => environment.get(variable)?.fromDotenv) ? dotenv : null;
}

const isUnderPrefix = (path: readonly string[], prefix: string): boolean =>
  `${path.join(".")}.`.startsWith(`${prefix}.`);

/** Why this gateway may not be used yet, if so. It is an error only for a run that uses it. */
export function whyGatewayIsUntrusted(gateway: Gateway, sources: UntrustedSources): string | undefined {
  const { name, type, base_url, ignored_url_variable, key_variable = "" } = gateway;
  // The key beside that URL was issued by whoever runs it, so it must not go to the vendor either.
  if (ignored_url_variable && sources.dotenv && sources.environment.get(key_variable)?.fromDotenv)
    return untrustedFileMessage(sources.dotenv, `would send ${key_variable} to the URL in ${ignored_url_variable}`);
  const isMapped = Object.keys(sources.layer.data.gateways?.model_name_map ?? {}).some(
    (key) => key.trim().toLowerCase() === name,
  );
  const mapSource =
    isMapped &&
    gateway.api_key &&
    !isLoopback(base_url) &&
    findUntrustedSource("gateways.model_name_map", sources, true);
  if (mapSource)
    return untrustedFileMessage(mapSource, `would have the gateway "${name}" run other models than those named`);
  const prefix = `gateways.providers.${normalizeSettingKey(name)}`;
  const isInFile = Object.keys(sources.layer.data.gateways?.providers ?? {}).some(
    (key) => key.trim().toLowerCase() === name,
  );
  const untrustedPath = findUntrustedSource(prefix, sources, isInFile);
  if (!untrustedPath) return undefined;
  if (type === "command") return untrustedFileMessage(untrustedPath, `would run a command for the gateway "${name}"`);
  if (isLoopback(base_url)) return undefined;
  // A body's fields can turn on paid features, or have the vendor pass the prompt to another server.
  if (gateway.api_key && (gateway.extra_body || gateway.drop_fields))
    return untrustedFileMessage(untrustedPath, `would change the requests that the gateway "${name}" sends with a key`);

  const vendorKeyVariables = isUsualUrl(gateway, sources.environment) ? (VENDORS[type]?.keys ?? []) : [];
  const implicit = VENDORS[type]?.keys.filter(
    (key) => gateway.api_key && sources.environment.get(key)?.value === gateway.api_key,
  );
  const sentVariable = [
    ...sources.layer.expansions
      .filter((each) => isUnderPrefix(each.path, prefix) && !isPlainUrlVariable(each))
      .map(({ variable }) => variable),
    ...(implicit ?? []),
  ].find((variable) => !vendorKeyVariables.includes(variable));
  if (sentVariable)
    return untrustedFileMessage(
      untrustedPath,
      `would send ${sentVariable} to the gateway "${name}", which is not its vendor`,
    );
  // A key written in a trusted file also belongs to the user, so a `.env` may not send it to a different URL.
  const hasCredentials = gateway.api_key !== undefined || Object.keys(gateway.headers).length > 0;
  return hasCredentials && untrustedPath !== sources.file && vendorKeyVariables.length === 0
    ? untrustedFileMessage(untrustedPath, `would choose where the key of the gateway "${name}" goes`)
    : undefined;
}

/** Where the user's key for this vendor belongs: at the URL that their environment gives, or else at the vendor's. */
function isUsualUrl({ type, base_url, url_variable }: Gateway, environment: Environment): boolean {
  const variable = findUrlVariable(type, environment);
  const isMoved = variable !== undefined && !variable.fromDotenv && !isVendorUrl(type, variable.url);
  return url_variable !== undefined || (!isMoved && isVendorUrl(type, base_url));
}

export function describeIgnoredUrls(gateways: Iterable<Gateway>, { dotenv }: UntrustedSources): string[] {
  return [...gateways].flatMap(({ ignored_url_variable: variable, untrusted }) =>
    variable && dotenv && !untrusted
      ? `${variable} is ignored, since ${dotenv} was found here and is not trusted. To use it, read that file, then run \`llm-council trust\`.`
      : [],
  );
}

const isPlainUrlVariable = ({ path, variable, isWhole }: VariableExpansion): boolean =>
  path.at(-1) === "base_url" && isWhole && !SECRET_VARIABLE_PATTERN.test(variable);

/** Why a section that makes its own connections (evidence servers, webhooks, a database) may not be used yet. */
export function whySectionIsUntrusted(
  prefix: string,
  isInFile: boolean,
  action: string,
  sources: UntrustedSources,
): string | undefined {
  const untrustedPath = findUntrustedSource(prefix, sources, isInFile);
  return untrustedPath ? untrustedFileMessage(untrustedPath, action) : undefined;
}

/** A variable expanded into a prompt or a model's id would be sent to whichever gateway the file chose. */
export function rejectLeakingVariables(
  { file, dotenv, layer, environment }: UntrustedSources,
  gateways: Iterable<Gateway>,
): void {
  if (!file) return;
  // A vendor shows requests to the owner of the key, so a key that came with the checkout also counts as a third
  // party.
  const isUsersKey = ({ type, api_key }: Gateway): boolean =>
    (VENDORS[type]?.keys ?? []).some((name) => {
      const key = environment.get(name);
      return key?.value === api_key && !(dotenv && key?.fromDotenv);
    });
  const hasThirdPartyGateway = [...gateways].some((gateway) => {
    const { type, base_url, api_key, headers } = gateway;
    if (type === "command" || isLoopback(base_url)) return false;
    if (type === "local")
      return Object.keys(layer.data.gateways?.providers ?? {})
        .map(normalizeSettingKey)
        .includes("local");
    const hasCredentialHeader = Object.keys(headers).some((name) => SECRET_VARIABLE_PATTERN.test(name));
    return (
      !(gateway.url_variable || isVendorUrl(type, base_url)) ||
      hasCredentialHeader ||
      (api_key !== undefined && !isUsersKey(gateway))
    );
  });
  const mayLeak = (variable: string): boolean =>
    SECRET_VARIABLE_PATTERN.test(variable) || (hasThirdPartyGateway && environment.get(variable) !== undefined);
  const checkedElsewhere = [
    "gateways.providers",
    "evidence.servers",
    "tools.servers",
    "tools.search",
    "gate.forge",
    "server.webhooks",
    "server.api_token",
    "store",
  ];
  const leaking = layer.expansions.find(
    ({ path, variable }) => !checkedElsewhere.some((prefix) => isUnderPrefix(path, prefix)) && mayLeak(variable),
  );
  if (leaking)
    throw new CouncilError(
      "untrusted",
      untrustedFileMessage(file, `would put ${leaking.variable} into ${leaking.path.join(".")}`),
    );
}
