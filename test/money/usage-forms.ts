/** The ways in which providers report one request's true usage. Each is given the meter's own figures. */
export interface Metered {
  /** All of the prompt, and the part of it that was read from a cache. */
  prompt: number;
  cached: number;
  /** All of the output, and the part of it that was thinking. */
  completion: number;
  reasoning: number;
  usd: number;
}

const plain = ({ prompt, completion, cached }: Metered) => ({
  prompt_tokens: prompt,
  completion_tokens: completion,
  prompt_tokens_details: { cached_tokens: cached },
});

/** Forms from which the whole cost can be told. */
export const COMPLETE_FORMS = {
  plain,
  cost: (m) => ({ ...plain(m), cost: m.usd }),
  "cost alone": (m) => ({ cost: m.usd }),
  "cost beside its upstream part": (m) => ({
    cost: m.usd,
    is_byok: false,
    cost_details: { upstream_inference_cost: m.usd },
  }),
  "own key, no fee": (m) => ({ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: m.usd } }),
  "own key, with a fee": (m) => ({
    cost: m.usd * 0.05,
    is_byok: true,
    cost_details: { upstream_inference_cost: m.usd * 0.95 },
  }),
  "own key, not marked": (m) => ({ cost: 0, cost_details: { upstream_inference_cost: m.usd } }),
  "own key, no upstream cost": (m) => ({ ...plain(m), cost: 0, is_byok: true, cost_details: null }),
  "a cost of zero": (m) => ({ ...plain(m), cost: 0 }),
  "a cost of next to nothing": (m) => ({ ...plain(m), cost: 1e-9 }),
  "a negative cost": (m) => ({ ...plain(m), cost: -m.usd }),
  "reasoning beside the completion": (m) => ({
    ...plain(m),
    completion_tokens: m.completion - m.reasoning,
    total_tokens: m.prompt + m.completion,
    completion_tokens_details: { reasoning_tokens: m.reasoning },
  }),
  "reasoning only in the total": (m) => ({
    ...plain(m),
    completion_tokens: m.completion - m.reasoning,
    total_tokens: m.prompt + m.completion,
  }),
  "reasoning beside the completion, no total": (m) => ({
    ...plain(m),
    completion_tokens: m.completion - m.reasoning,
    reasoning_tokens: m.reasoning,
  }),
  "a total that is too small": (m) => ({ ...plain(m), total_tokens: 1 }),
  "more cached than prompt": (m) => ({ ...plain(m), prompt_tokens_details: { cached_tokens: m.prompt * 3 } }),
  "more cached than prompt, and reasoning only in the total": (m) => ({
    prompt_tokens: m.prompt,
    // If the two were equal, this would be a true report of a cheaper call, which no reader could tell from one.
    prompt_tokens_details: { cached_tokens: m.prompt * 3 + Number(m.prompt * 3 === m.reasoning) },
    completion_tokens: m.completion - m.reasoning,
    total_tokens: m.prompt + m.completion,
  }),
  "numbers as strings": (m) => ({ prompt_tokens: `${m.prompt}`, completion_tokens: `${m.completion}` }),
  "the Responses names": (m) => ({ input_tokens: m.prompt, output_tokens: m.completion }),
  "Anthropic's names": (m) => ({
    input_tokens: m.prompt - m.cached,
    cache_read_input_tokens: m.cached,
    output_tokens: m.completion,
  }),
  "Google's names": (m) => ({
    promptTokenCount: m.prompt,
    candidatesTokenCount: m.completion - m.reasoning,
    thoughtsTokenCount: m.reasoning,
  }),
};

/** Forms that leave part of the cost unknown. */
const INCOMPLETE_FORMS = {
  none: () => null,
  empty: () => ({}),
  "not an object": () => "n/a",
  zeros: () => ({ prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }),
  "zeros, with a cost of zero": () => ({ prompt_tokens: 0, completion_tokens: 0, cost: 0 }),
  nulls: () => ({ prompt_tokens: null, completion_tokens: null, cost: null }),
  negative: (m) => ({ prompt_tokens: -m.prompt, completion_tokens: -1 }),
  "the prompt alone": (m) => ({ prompt_tokens: m.prompt }),
  "the completion alone": (m) => ({ completion_tokens: m.completion }),
  "no prompt, and reasoning only in the total": (m) => ({
    completion_tokens: m.completion - m.reasoning,
    total_tokens: m.prompt + m.completion,
  }),
  "the total alone": (m) => ({ total_tokens: m.prompt + m.completion }),
  "own key, and nothing else": () => ({ cost: 0, is_byok: true }),
  "one token each way": () => ({ prompt_tokens: 1, completion_tokens: 1 }),
};

export const USAGE_FORMS: Record<string, (metered: Metered) => unknown> = { ...COMPLETE_FORMS, ...INCOMPLETE_FORMS };
