/** The settings file. Defaults are applied where a setting is used, so that "not set" can be told apart. */

import { z } from "zod";
import {
  FAIL_ON_SEVERITIES,
  FALLBACK_MODES,
  LIMITS,
  PROMPT_NAMES,
  REASONING_EFFORTS,
  TIERS,
  TOPOLOGIES,
  WEBHOOK_EVENTS,
} from "../core/schema/constants.js";
import { DAY_MS } from "../core/schema/request.js";
import { TOKEN_LIMIT_FIELDS } from "../providers/capabilities.js";
import { GATEWAY_TYPES } from "../providers/gateway.js";
import { SEARCH_PROVIDERS } from "../tools/open-tools.js";
import {
  booleanSetting,
  enumSetting,
  listSetting,
  numberSetting,
  plainNumberSchema,
  sectionSetting,
  textSetting,
} from "./values.js";

const positiveIntegerSetting = numberSetting(plainNumberSchema().int().positive());
const millisecondsSetting = numberSetting(plainNumberSchema().positive().max(DAY_MS));
const nonNegativeSetting = numberSetting(plainNumberSchema().nonnegative());
const errorRateSetting = numberSetting(plainNumberSchema().gt(0).lt(0.5));
const stringMapSetting = z.record(z.string(), textSetting);
const commandSetting = z
  .array(textSetting, { error: 'expected a list such as ["tool", "--flag"], since no shell is used' })
  .min(1);
const optionalFields = <Key extends string, T extends z.ZodType>(
  keys: readonly Key[],
  schema: T,
): Record<Key, z.ZodOptional<T>> =>
  Object.fromEntries(keys.map((key) => [key, schema.optional()])) as Record<Key, z.ZodOptional<T>>;

const modelId = z.string({ error: "expected a model id such as openai/gpt-5.6-sol" }).trim().min(1);
const seatSetting = z.preprocess(
  (value) => (typeof value === "string" ? { model: value } : value),
  sectionSetting({
    model: modelId,
    name: textSetting.optional(),
    timeout: millisecondsSetting.optional(),
    max_tokens: positiveIntegerSetting.optional(),
    context_tokens: positiveIntegerSetting.optional(),
    reasoning_effort: enumSetting(REASONING_EFFORTS).optional(),
    instructions: textSetting.optional(),
  }),
);
const seatListSetting = listSetting(seatSetting, (seats) =>
  seats.min(1, "expected at least one model").max(LIMITS.members, `a council seats at most ${LIMITS.members} members`),
);

const councilSection = sectionSetting({
  models: seatListSetting.optional(),
  chairman: seatSetting.optional(),
  chairman_disabled: booleanSetting.optional(),
  blind_chairman: booleanSetting.optional(),
  chairman_fallback: listSetting(seatSetting).optional(),
  chairman_fallback_mode: enumSetting(FALLBACK_MODES).optional(),
  chairman_fallback_canary_pct: numberSetting(plainNumberSchema().min(0).max(100)).optional(),
  chairman_fallback_extend: booleanSetting.optional(),
  chairman_fallback_min_budget: nonNegativeSetting.optional(),
  chairman_fallback_min_budget_ceiling: numberSetting(plainNumberSchema().positive()).optional(),
  breaker_cooldown: millisecondsSetting.optional(),
  topology: enumSetting(TOPOLOGIES).optional(),
  stakes: enumSetting(["normal", "high"]).optional(),
  review: booleanSetting.optional(),
  judge: seatSetting.optional(),
  files: listSetting(textSetting).optional(),
  stragglers: enumSetting(["overlap", "wait"]).optional(),
  exclude_self_votes: booleanSetting.optional(),
  max_reviewers: positiveIntegerSetting.optional(),
  max_usd: numberSetting(plainNumberSchema().positive()).optional(),
  confirm_above_usd: nonNegativeSetting.optional(),
});

const gatewaySection = sectionSetting({
  type: enumSetting(GATEWAY_TYPES).optional(),
  base_url: textSetting.optional(),
  api_key: textSetting.optional(),
  headers: stringMapSetting.optional(),
  extra_body: z.record(z.string(), z.unknown(), { error: "expected fields, indented under it" }).optional(),
  drop_fields: listSetting(textSetting).optional(),
  timeout: millisecondsSetting.optional(),
  concurrency: positiveIntegerSetting.optional(),
  context_tokens: positiveIntegerSetting.optional(),
  command: commandSetting.optional(),
  env: stringMapSetting.optional(),
});
export type GatewaySettings = z.output<typeof gatewaySection>;

const betaDistributionSetting = z.tuple([
  numberSetting(plainNumberSchema().positive()),
  numberSetting(plainNumberSchema().positive()),
]);

const sequentialStepSection = sectionSetting({
  role: enumSetting(["draft", "critique", "revise", "final"]),
  models: seatListSetting.optional(),
  instructions: textSetting.optional(),
  gate: sectionSetting({
    model: seatSetting.optional(),
    schema: z.record(z.string(), z.unknown()).optional(),
    function: textSetting.optional(),
  }).optional(),
});
export type StepSettings = z.output<typeof sequentialStepSection>;

const mcpServerFields = {
  command: commandSetting.optional(),
  env: stringMapSetting.optional(),
  url: textSetting.optional(),
  headers: stringMapSetting.optional(),
};

const toolsSection = sectionSetting({
  repo: textSetting.optional(),
  web: booleanSetting.optional(),
  compute: booleanSetting.optional(),
  use: listSetting(textSetting).optional(),
  max_steps: numberSetting(plainNumberSchema().int().positive().max(100)).optional(),
  timeout: millisecondsSetting.optional(),
  search: sectionSetting({
    provider: enumSetting(SEARCH_PROVIDERS),
    base_url: textSetting.optional(),
    api_key: textSetting.optional(),
  }).optional(),
  allowed_hosts: listSetting(textSetting).optional(),
  servers: z
    .record(
      z.string(),
      sectionSetting({
        ...mcpServerFields,
        tools: listSetting(textSetting, (names) =>
          names.min(1, "expected the names of the tools that members may call"),
        ),
      }),
    )
    .optional(),
});

const SETTINGS_SECTIONS = {
  council: councilSection.optional(),
  tiers: sectionSetting({
    default: enumSetting(TIERS).optional(),
    pools: sectionSetting(
      optionalFields(
        TIERS,
        sectionSetting({
          models: seatListSetting.optional(),
          chairman: seatSetting.optional(),
          aggregator_model: seatSetting.optional(),
        }),
      ),
    ).optional(),
  }).optional(),
  timeouts: sectionSetting({
    multiplier: numberSetting(plainNumberSchema().positive().max(100)).optional(),
    ...optionalFields(TIERS, sectionSetting(optionalFields(["total", "per_model", "chairman"], millisecondsSetting))),
  }).optional(),
  gateways: sectionSetting({
    default: textSetting.optional(),
    providers: z.record(z.string(), gatewaySection).optional(),
    model_name_map: z.record(z.string(), stringMapSetting).optional(),
  }).optional(),
  prices: z
    .record(
      z.string(),
      sectionSetting({
        input: nonNegativeSetting,
        output: nonNegativeSetting,
        cached_input: nonNegativeSetting.optional(),
        cache_write: nonNegativeSetting.optional(),
      }),
    )
    .optional(),
  capabilities: z
    .record(
      z.string(),
      sectionSetting({
        efforts: listSetting(enumSetting(REASONING_EFFORTS)).optional(),
        token_limit_field: enumSetting(TOKEN_LIMIT_FIELDS).optional(),
        reasons_by_default: booleanSetting.optional(),
        structured_output: booleanSetting.optional(),
        short_replies: booleanSetting.optional(),
        tools: booleanSetting.optional(),
        images: booleanSetting.optional(),
      }),
    )
    .optional(),
  prompts: sectionSetting(optionalFields(PROMPT_NAMES, textSetting)).optional(),
  debate: sectionSetting({
    max_rounds: numberSetting(
      plainNumberSchema()
        .int()
        .min(1)
        .max(LIMITS.debate_rounds, `a debate has at most ${LIMITS.debate_rounds} rounds, the first included`),
    ).optional(),
    converged: betaDistributionSetting.optional(),
    not_converged: betaDistributionSetting.optional(),
    alpha: errorRateSetting.optional(),
    beta: errorRateSetting.optional(),
    clamp: errorRateSetting.optional(),
    lower_from_round: positiveIntegerSetting.optional(),
  }).optional(),
  sequential: sectionSetting({ steps: z.array(sequentialStepSection).min(1).max(10).optional() }).optional(),
  evidence: sectionSetting({
    timeout: millisecondsSetting.optional(),
    servers: z
      .record(
        z.string(),
        sectionSetting({
          ...mcpServerFields,
          tool: textSetting,
          argument: textSetting.optional(),
        }),
      )
      .optional(),
  }).optional(),
  tools: toolsSection.optional(),
  check: sectionSetting({
    command: textSetting.optional(),
    timeout: millisecondsSetting.optional(),
    concurrency: positiveIntegerSetting.optional(),
  }).optional(),
  gate: sectionSetting({
    structured_findings: booleanSetting.optional(),
    fail_on: enumSetting(FAIL_ON_SEVERITIES).optional(),
    context: booleanSetting.optional(),
    rule_files: listSetting(textSetting).optional(),
    reuse: booleanSetting.optional(),
    forge: sectionSetting({
      type: enumSetting(["github", "gitea", "forgejo"]).optional(),
      base_url: textSetting.optional(),
      repository: textSetting.optional(),
      api_key: textSetting.optional(),
      account: textSetting.optional(),
    }).optional(),
  }).optional(),
  server: sectionSetting({
    api_token: textSetting.optional(),
    max_runs: positiveIntegerSetting.optional(),
    max_body_bytes: positiveIntegerSetting.optional(),
    daily_max_usd: numberSetting(plainNumberSchema().positive()).optional(),
    allowed_models: listSetting(modelId).optional(),
    allowed_tools: listSetting(textSetting).optional(),
    allow_addresses: booleanSetting.optional(),
    allow_checks: booleanSetting.optional(),
    chat_plain_content: booleanSetting.optional(),
    chat_stream_synthesis: booleanSetting.optional(),
    repos: stringMapSetting.optional(),
    allowed_hosts: listSetting(textSetting).optional(),
    webhooks: z
      .array(
        sectionSetting({
          url: textSetting,
          secret: textSetting,
          events: listSetting(enumSetting(WEBHOOK_EVENTS)).optional(),
        }),
      )
      .optional(),
    drain_timeout: millisecondsSetting.optional(),
    log_level: enumSetting(["debug", "info", "warn", "error", "silent"]).optional(),
  }).optional(),
  store: sectionSetting({ database_url: textSetting.optional() }).optional(),
};

export const SECTION_NAMES: readonly string[] = Object.keys(SETTINGS_SECTIONS);
export const settingsSchema = sectionSetting(SETTINGS_SECTIONS);
export type SettingsData = z.output<typeof settingsSchema>;

/** The JSON Schema for editors. It describes the canonical form, although the loader also accepts looser ones. */
export function settingsJsonSchema(): Record<string, unknown> {
  const { properties, ...schema } = z.toJSONSchema(settingsSchema, {
    target: "draft-7",
    override({ jsonSchema }) {
      if (!jsonSchema.properties?.reasoning_effort) return;
      const asObject = { ...jsonSchema };
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.anyOf = [{ type: "string" }, asObject];
    },
  });
  const { council: plain, ...others } = properties ?? {};
  const wrapping = {
    type: "object",
    additionalProperties: false,
    properties: { ...toJsonSchemaRefs(others), council: { $ref: "#/definitions/council" } },
  };
  return {
    ...schema,
    title: "llm_council.yaml",
    definitions: { council: plain, ...others },
    properties: { council: { anyOf: [{ $ref: "#/definitions/council" }, wrapping] }, ...toJsonSchemaRefs(others) },
  };
}

function toJsonSchemaRefs(sections: object): Record<string, { $ref: string }> {
  return Object.fromEntries(Object.keys(sections).map((name) => [name, { $ref: `#/definitions/${name}` }]));
}
