/** What each model accepts. The `capabilities` setting overrides the table. */
import { IMAGE_TOKENS } from "../core/rules/tokens.js";
import { REASONING_EFFORTS, type ReasoningEffort } from "../core/schema/constants.js";

export const TOKEN_LIMIT_FIELDS = ["max_tokens", "max_completion_tokens"] as const;

export interface ModelCapabilities {
  /** The efforts that it accepts. Empty when it takes none, and undefined when that is not known. */
  efforts: readonly ReasoningEffort[] | undefined;
  /** It is known to think unless it is told not to. */
  reasonsByDefault: boolean;
  /** The name of the output cap on an OpenAI-compatible gateway. Every other type of gateway has only one name for it. */
  tokenLimitField: (typeof TOKEN_LIMIT_FIELDS)[number];
  /** It can be held to a JSON Schema. */
  structuredOutput: boolean;
  /** Its schema limits lengths and counts, since a small model may otherwise never end its reply. */
  shortReplies: boolean;
  /** A response schema is put in front of the prompt, so a request with one shares no cache with a request without. */
  schemaPrecedesPrompt: boolean;
  /** It reads from its cache only up to a marked place, in OpenAI's format. */
  cacheBreakpoints: boolean;
  tools: boolean;
  images: boolean;
  /** What one image is billed as, in prompt tokens: usually, and at most. */
  imageTokens: { typical: number; most: number };
}

/** An unknown model is assumed to accept everything, until it refuses. */
const UNKNOWN_MODEL: ModelCapabilities = {
  efforts: undefined,
  reasonsByDefault: false,
  tokenLimitField: "max_tokens",
  structuredOutput: true,
  shortReplies: false,
  schemaPrecedesPrompt: false,
  cacheBreakpoints: false,
  tools: true,
  images: true,
  imageTokens: { typical: IMAGE_TOKENS, most: 5000 },
};

interface CapabilityRow extends Partial<ModelCapabilities> {
  /** Matched against the id in lower case, with dashes for dots, and without its author or variant. */
  id: RegExp;
  /** The row holds only on this type of gateway. */
  gateway?: string;
}

const LOW_TO_HIGH = ["low", "medium", "high"] as const;
const LOW_TO_MAX = [...LOW_TO_HIGH, "xhigh", "max"] as const;

/**
 * Every row that matches applies, and a later one overrides an earlier one. So a family comes first, with what its
 * newest models accept, and its exceptions follow.
 */
const CAPABILITY_TABLE: readonly CapabilityRow[] = [
  { id: /./, gateway: "local", shortReplies: true, images: false },
  { id: /^/, gateway: "command", tools: false, images: false },
  { id: /./, gateway: "ollama", shortReplies: true },
  { id: /^smollm2\b|\b(\d{3}m|0-\db)\b/, shortReplies: true },

  { id: /^(gpt-\d|o\d\b|claude-)/, schemaPrecedesPrompt: true },
  { id: /^gpt-(5-[6-9]|[6-9])\b/, cacheBreakpoints: true },

  { id: /^gpt-(3|35|4|4o)\b/, efforts: [] },
  { id: /^gpt-(3|35|4(?!-[15]\b))\b/, structuredOutput: false },
  { id: /^gpt-35?\b/, images: false },
  { id: /^(gpt-[5-9]|o\d)\b/, efforts: LOW_TO_HIGH, reasonsByDefault: true, tokenLimitField: "max_completion_tokens" },
  { id: /^o[13]-mini/, images: false },
  { id: /^o1-(mini|preview)/, efforts: [], structuredOutput: false, tools: false, images: false },
  { id: /^gpt-5(-mini|-nano)?(-\d{4}-.*)?$/, efforts: ["minimal", ...LOW_TO_HIGH] },
  { id: /^gpt-5-1(-\d{4}-.*)?$/, efforts: ["none", ...LOW_TO_HIGH], reasonsByDefault: false },
  { id: /^gpt-5-[2-5](-mini|-nano)?(-\d{4}-.*)?$/, efforts: ["none", ...LOW_TO_HIGH, "xhigh"] },
  { id: /^gpt-5-[24](-mini|-nano)?(-\d{4}-.*)?$/, reasonsByDefault: false },
  { id: /^gpt-[6-9]\b/, efforts: LOW_TO_MAX },
  { id: /^gpt-(5-6|6-sol|6-luna|6-1-terra)\b/, efforts: ["none", ...LOW_TO_MAX] },
  { id: /^gpt-5-pro/, efforts: ["high"] },
  { id: /^gpt-5-\d-pro/, efforts: ["medium", "high", "xhigh"] },
  { id: /^gpt-.*-chat\b/, efforts: [], reasonsByDefault: false },
  // It counts 2,833 tokens and 5,667 for each of up to eight tiles, so that an image costs about as much as on gpt-4o.
  { id: /^gpt-4o-mini/, imageTokens: { typical: 36_835, most: 48_169 } },
  // These read an image at its original size.
  { id: /^gpt-(5-[5-9]|[6-9])\b/, imageTokens: { typical: 2500, most: 12_000 } },
  { id: /^gpt-oss/, efforts: LOW_TO_HIGH, reasonsByDefault: true, images: false },

  // Other gateways turn an effort into the thinking budget that the older models of Anthropic and Google take.
  { id: /^claude-(3|[a-z]+-4)\b/, gateway: "anthropic", efforts: [] },
  { id: /^claude-(3\b|(sonnet|opus)-4(-0|-\d{8})?$)/, structuredOutput: false },
  { id: /^claude-opus-4-5/, efforts: LOW_TO_HIGH },
  { id: /^claude-(opus|sonnet)-4-6/, efforts: [...LOW_TO_HIGH, "max"] },
  { id: /^claude-opus-4-[78]/, efforts: LOW_TO_MAX },
  { id: /^claude-[a-z]+-[5-9]\b/, efforts: LOW_TO_MAX, reasonsByDefault: true },

  { id: /^gemini-[12]\b/, gateway: "google", efforts: [] },
  { id: /^gemini-2-5-(pro|flash(?!-lite))/, reasonsByDefault: true },
  { id: /^gemini-([3-9]\b|(pro|flash|flash-lite)-latest)/, efforts: LOW_TO_HIGH, reasonsByDefault: true },
  { id: /^gemini-3-pro/, efforts: ["low", "high"] },
  { id: /^gemini-3(-[15])?-flash/, efforts: ["minimal", ...LOW_TO_HIGH] },
  { id: /^gemini-3-[15]-flash-lite/, reasonsByDefault: false },

  { id: /\b(thinking|reasoner)\b|^(deepseek-r1|qwq|magistral|grok-4(-0709)?$)/, reasonsByDefault: true },
  { id: /^grok-4(-0709)?$/, efforts: [] },
  { id: /^grok-4-[3-9]\b/, efforts: LOW_TO_HIGH, reasonsByDefault: true },
  { id: /^deepseek-v4-(flash|pro)/, efforts: ["none", "high", "xhigh"], reasonsByDefault: true, images: false },
  { id: /^glm-5-2\b/, efforts: ["none", "high", "xhigh"], reasonsByDefault: true, images: false },
  { id: /^(glm-5-3|kimi-k3)\b/, efforts: ["low", "high", "max"], reasonsByDefault: true },
  { id: /^glm-5-3$/, images: false },
];

/** `id` is the model's id at its gateway, and `gateway` is that gateway's type. */
export function lookUpCapabilities(
  id: string,
  gateway: string,
  overrides: Partial<ModelCapabilities> = {},
): ModelCapabilities {
  const name = id.toLowerCase().replace(/^.*\//, "").replace(/:.*$/, "").replaceAll(".", "-");
  const rows = CAPABILITY_TABLE.filter((row) => row.id.test(name) && (row.gateway ?? gateway) === gateway);
  const known = rows.map(({ id: _id, gateway: _gateway, ...capabilities }) => capabilities);
  const overridden = Object.entries(overrides).filter(([, value]) => value !== undefined);
  return Object.assign({}, UNKNOWN_MODEL, ...known, Object.fromEntries(overridden));
}

/**
 * The accepted effort that is nearest to the requested one, and the lower of two that are equally near. A request for
 * some thinking never becomes `none` while the model has another effort.
 */
export function nearestAcceptedEffort(
  requested: ReasoningEffort | undefined,
  { efforts }: Pick<ModelCapabilities, "efforts">,
): ReasoningEffort | undefined {
  if (!requested || !efforts || efforts.includes(requested)) return requested;
  const distance = (effort: ReasoningEffort): number =>
    effort === "none"
      ? REASONING_EFFORTS.length
      : Math.abs(REASONING_EFFORTS.indexOf(effort) - REASONING_EFFORTS.indexOf(requested));
  return REASONING_EFFORTS.filter((effort) => efforts.includes(effort)).sort((a, b) => distance(a) - distance(b))[0];
}
