/** The settings and variables that llm-council-core 0.53 documents. */
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { createCouncil } from "../../src/index.js";
import { API_KEY, world } from "../support/world.js";

/** Every key of its example file. */
const pythonSettings = (url) => ({
  council: {
    tiers: {
      default: "high",
      pools: {
        quick: { models: ["acme/owl"], timeout_seconds: 30 },
        high: { models: ["acme/owl:free", "ollama/hare"], timeout_seconds: 240 },
      },
    },
    triage: { enabled: false, wildcard: { enabled: true }, prompt_optimization: { enabled: true } },
    gateways: {
      default: "requesty",
      fallback: { enabled: true, chain: ["openrouter", "ollama"] },
      providers: {
        ollama: { enabled: true, base_url: url, timeout_seconds: 45.5, hardware_profile: "recommended" },
        openrouter: { enabled: true, base_url: `${url}/api/v1/chat/completions` },
        requesty: { enabled: true, base_url: `${url}/v1/chat/completions`, api_key: "${REQUESTY_API_KEY}" },
      },
      model_name_map: { requesty: { "acme/owl:free": "acme/owl" } },
    },
    webhooks: {
      enabled: false,
      timeout_seconds: 5,
      max_retries: 3,
      https_only: true,
      default_events: ["council.error"],
    },
    observability: { log_escalations: true },
  },
});
const namesIn = (warning) => warning.replace(/^.*?: | \(.*?\)|\.$/g, "").split(/[;,] /);
const resolve = async (env, settings = {}, request = {}) => {
  const council = createCouncil({ env, settings });
  return {
    warnings: council.warnings,
    plan: await council.internals.resolvePlan({ models: ["openai/gpt-4o", "ollama/hare"], ...request }),
  };
};

test("its file is read, with one warning that lists only what has no counterpart", async () => {
  const { provider, write, council, json } = await world({ env: { REQUESTY_API_KEY: API_KEY } });
  write("llm_council.yaml", stringify(pythonSettings(provider.origin)));
  const { warnings, internals } = council();
  expect(warnings.map(namesIn)).toEqual([
    ["gateways.fallback", "gateways.providers.ollama.hardware_profile", "triage", "webhooks", "observability"],
  ]);
  expect(await internals.resolvePlan({})).toMatchObject({ total_ms: 240_000, members: [{}, { timeout_ms: 45_500 }] });
  expect((await json(["ask", "Which tent?", "--models", "acme/owl:free"])).status).toBe("complete");
  expect(provider.calls).toMatchObject([
    { model: "acme/owl", path: "/v1/chat/completions", headers: { authorization: `Bearer ${API_KEY}` } },
  ]);
});

test("its older JSON file is read when it is named", async () => {
  const { write, council } = await world();
  const old = {
    council_models: ["a/b", "c/d"],
    chairman_model: "e/f",
    synthesis_mode: "consensus",
    exclude_self_votes: false,
    style_normalization: false,
    max_reviewers: null,
  };
  const { warnings, internals } = council({ config: write("config.json", JSON.stringify(old)) });
  expect(warnings).toEqual([]);
  expect(await internals.resolvePlan({})).toMatchObject({
    members: [{ model: "a/b" }, { model: "c/d" }],
    chairman: { model: "e/f" },
    exclude_self_votes: false,
  });
});

test("our own setting wins over its counterpart, and a bad value is refused", async () => {
  const pools = { high: { Timeout_Seconds: "20" } };
  expect((await resolve({}, { tiers: { pools } }, { tier: "high" })).plan.total_ms).toBe(20_000);
  expect(
    (await resolve({}, { tiers: { pools }, timeouts: { high: { total: 9000 } } }, { tier: "high" })).plan.total_ms,
  ).toBe(9000);
  await expect(resolve({ LLM_COUNCIL_OLLAMA_TIMEOUT: "2 minutes" })).rejects.toThrow(
    /^LLM_COUNCIL_OLLAMA_TIMEOUT: expected a plain number/,
  );
});

test("its variables are read, or listed once", async () => {
  const read = {
    LLM_COUNCIL_OLLAMA_TIMEOUT: "120.0",
    LLM_COUNCIL_EARLY_CONSENSUS: "false",
    LLM_COUNCIL_MODE: "consensus",
    LLM_COUNCIL_DEFAULT_GATEWAY: "direct",
    OPENROUTER_API_KEY: API_KEY,
  };
  expect(await resolve(read)).toMatchObject({
    warnings: [],
    plan: { stragglers: "wait", members: [{ endpoint: "openai" }, { timeout_ms: 120_000 }] },
  });
  const viaRequesty = await resolve({ LLM_COUNCIL_DEFAULT_GATEWAY: "requesty", REQUESTY_API_KEY: API_KEY });
  expect(viaRequesty.plan.members[0]).toMatchObject({ endpoint: "requesty", remote_id: "openai/gpt-4o" });

  const names = ["LLM_COUNCIL_MODE", "LLM_COUNCIL_WEIGHT_CLARITY", "RUBRIC_SCORING_ENABLED", "LLM_COUNCIL_HASH_SECRET"];
  const { warnings } = await resolve(Object.fromEntries(names.map((name) => [name, "a-value"])));
  expect(warnings.map(namesIn)).toEqual([names]);
  expect(warnings[0]).not.toContain("a-value");
});

test("a checkout's file cannot swap the models that the user's key pays for", async () => {
  const { write, council } = await world({ env: { OPENROUTER_API_KEY: API_KEY } });
  write("llm_council.yaml", stringify({ gateways: { model_name_map: { openrouter: { "a/b": "c/d" } } } }));
  await expect(council().ask("Which tent?", { models: ["a/b"] }).result).rejects.toThrow(
    /other models than those named.*not trusted/,
  );
});
