import type { GatewayType } from "../providers/gateway.js";

export interface Vendor {
  base_url: string;
  /** The variables that may hold its key; the first is the one to recommend. */
  keys: readonly string[];
}

export const VENDORS: Readonly<Partial<Record<GatewayType, Vendor>>> = {
  openrouter: { base_url: "https://openrouter.ai/api/v1", keys: ["OPENROUTER_API_KEY"] },
  openai: { base_url: "https://api.openai.com/v1", keys: ["OPENAI_API_KEY"] },
  anthropic: { base_url: "https://api.anthropic.com/v1", keys: ["ANTHROPIC_API_KEY"] },
  google: { base_url: "https://generativelanguage.googleapis.com/v1beta", keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"] },
  requesty: { base_url: "https://router.requesty.ai/v1", keys: ["REQUESTY_API_KEY"] },
};

/** As the default gateway, this sends each of OpenAI's, Anthropic's and Google's models to its own vendor. */
export const DIRECT_ROUTING = "direct";

export const API_KEY_VARIABLES: readonly string[] = Object.values(VENDORS).flatMap(({ keys }) => keys);

export function isVendorUrl(type: GatewayType, url: string): boolean {
  const vendor = VENDORS[type];
  return vendor !== undefined && URL.canParse(url) && new URL(url).origin === new URL(vendor.base_url).origin;
}
