import type { LanguageModel } from "../providers/ai-sdk.js";
import type { Gateway } from "../providers/gateway.js";
import { SDK_GATEWAY_PREFIX } from "../providers/price-list.js";
import type { Settings } from "./settings.js";
import { DIRECT_ROUTING } from "./vendors.js";

export interface ModelRoute {
  endpoint: string;
  remote_id: string;
}

/** Models that the library's caller passed as objects, by the id that each was given. */
export type SdkModelsById = ReadonlyMap<string, LanguageModel>;

/** Ids as their vendors write them, with no prefix. */
const VENDOR_BY_MODEL_PREFIX: readonly [RegExp, string][] = [
  [/^(gpt-|o\d)/, "openai"],
  [/^claude-/, "anthropic"],
  [/^gemini-/, "google"],
];

/** These suffixes exist only on OpenRouter. */
const OPENROUTER_VARIANT = /:(free|nitro|floor|exacto|online|thinking|extended)$/;

/** OpenRouter serves these. OpenAI does not serve its open-weight models, and the rest only through its Responses API. */
const NOT_IN_OPENAI_CHAT_API = /^gpt-oss|^(o\d|gpt-[\d.]+)-pro\b|\bcodex\b|-deep-research\b/i;

export function routeModel(id: string, { data, gateways }: Settings, objects?: SdkModelsById): ModelRoute {
  const object = objects?.get(id);
  if (object) return { endpoint: SDK_GATEWAY_PREFIX + object.provider.split(".")[0], remote_id: object.modelId };

  const [head = "", ...tail] = id.split("/");
  const [prefix, rest] = [head.toLowerCase(), tail.join("/")];
  const routeTo = (name: string, remote: string): ModelRoute => ({
    endpoint: name,
    remote_id: findMappedName(data, name, [id, remote]) ?? toVendorModelId(remote, gateways.get(name)),
  });

  // A vendor prefix names a gateway only if that gateway is declared. Otherwise it is part of an OpenRouter id.
  const declared = Object.keys(data.gateways?.providers ?? {}).map((name) => name.trim().toLowerCase());
  if (rest && [...declared, "ollama", "local", "openrouter"].includes(prefix)) {
    // In the ids of OpenRouter's own models, such as openrouter/auto, the prefix is the author and must be kept.
    return routeTo(prefix, prefix === "openrouter" && tail.length === 1 ? id : rest);
  }
  if (!rest && gateways.get(prefix)?.type === "command") return routeTo(prefix, id);
  const defaultGateway = data.gateways?.default?.toLowerCase();
  const isDirectOnly = defaultGateway === DIRECT_ROUTING && !gateways.has(DIRECT_ROUTING);
  if (defaultGateway && !isDirectOnly) return routeTo(defaultGateway, defaultGateway === prefix && rest ? rest : id);
  const vendor = rest ? prefix : VENDOR_BY_MODEL_PREFIX.find(([pattern]) => pattern.test(prefix))?.[1];
  if (isDirectOnly && vendor && VENDOR_BY_MODEL_PREFIX.some(([, name]) => name === vendor))
    return routeTo(vendor, rest || id);
  if (vendor === "openai" && NOT_IN_OPENAI_CHAT_API.test(rest || id) && gateways.get("openrouter")?.api_key)
    return routeTo("openrouter", `openai/${rest || id}`);
  const isDirect = vendor && gateways.get(vendor)?.api_key && !OPENROUTER_VARIANT.test(id);
  return isDirect ? routeTo(vendor, rest || id) : routeTo("openrouter", id);
}

function findMappedName({ gateways }: Settings["data"], gateway: string, ids: readonly string[]): string | undefined {
  const [, names = {}] =
    Object.entries(gateways?.model_name_map ?? {}).find(([name]) => name.trim().toLowerCase() === gateway) ?? [];
  return ids.map((id) => (Object.hasOwn(names, id) ? names[id] : undefined)).find(Boolean);
}

/** OpenRouter writes `claude-haiku-4.5` where Anthropic writes `claude-haiku-4-5`. */
function toVendorModelId(id: string, gateway: Gateway | undefined): string {
  return gateway?.type === "anthropic" && id.startsWith("claude-") ? id.replaceAll(".", "-") : id;
}

export function isGatewayUsable({ endpoint }: ModelRoute, { gateways }: Settings): boolean {
  const found = gateways.get(endpoint);
  return !found?.missing_key && !found?.untrusted;
}
