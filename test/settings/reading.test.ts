import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { ENV_SETTINGS, Environment } from "../../src/config/environment.js";
import { parseSettingsFile } from "../../src/config/file.js";
import { settingsJsonSchema } from "../../src/config/schema.js";
import { CouncilError } from "../../src/index.js";
import { FILE, idsOf, machine, OWN_FILE } from "./machine.js";

const EXAMPLE = `council:
  models: [acme/owl, bolt/hare, ollama/qwen3:8b]
  chairman: dune/camel
  chairman_fallback: [echo/bat]
  chairman_fallback_mode: on
tiers:
  default: high
  pools:
    quick: { models: [acme/wren, bolt/mouse], chairman: cove/tern, aggregator_model: acme/wren }
timeouts:
  high: { total: 180000, per_model: 90000 }
gateways:
  default: openrouter
  providers:
    openrouter: { api_key: "\${OPENROUTER_API_KEY}" }
    lab: { base_url: "http://127.0.0.1:8000/v1", concurrency: 1 }
`;
const WRAPPED = stringify({ council: parse(EXAMPLE) });
const read = (content, env = {}) => machine({ [FILE]: content }, env).load();
const chairedBy = (model) => `council: { chairman: ${model} }`;

describe("where settings come from", () => {
  test("the request, then the environment, then .env, then the file, then the defaults", () => {
    const { plan, write, env } = machine({}, { OPENROUTER_API_KEY: "key" });
    expect(plan().chairman.model).toBe("openai/gpt-6.1-sol");
    write(FILE, chairedBy("by/file"));
    expect(plan().chairman.model).toBe("by/file");
    write(".env", "LLM_COUNCIL_CHAIRMAN=by/dotenv");
    expect(plan().chairman.model).toBe("by/dotenv");
    env.LLM_COUNCIL_CHAIRMAN = "by/environment";
    expect(plan().chairman.model).toBe("by/environment");
    expect(plan({ chairman: "by/request" }).chairman.model).toBe("by/request");
  });

  test("the file is the one named, else the nearest, else the user's own; the state folder follows it", () => {
    const { load, write, env, cwd, home } = machine();
    const found = (options = {}) => {
      const { file, stateFolder } = load({ cwd: join(cwd, "a/b"), ...options });
      return [file, stateFolder];
    };
    expect(found()).toEqual([null, join(home, ".council")]);
    write(OWN_FILE, "");
    expect(found()).toEqual([join(cwd, OWN_FILE), join(home, ".council")]);
    write(FILE, "");
    expect(found()).toEqual([join(cwd, FILE), join(cwd, ".council")]);
    write(`a/${FILE}`, "");
    expect(found()).toEqual([join(cwd, "a", FILE), join(cwd, "a/.council")]);
    write("named.yaml", "");
    Object.assign(env, { LLM_COUNCIL_CONFIG: join(cwd, "named.yaml"), LLM_COUNCIL_HOME: "~/runs" });
    expect(found()).toEqual([join(cwd, "named.yaml"), join(home, "runs")]);
    expect(found({ config: `../${FILE}` })[0]).toBe(join(cwd, "a", FILE));
    expect(() => found({ config: "absent.yaml" })).toThrow(/absent.yaml: there is no such file/);
  });

  test("a file with nearly the right name is pointed out", () => {
    expect(machine({ "llm_council.yml": "" }).load().warnings).toEqual([
      expect.stringContaining(`is not read. Name it ${FILE}`),
    ]);
  });

  const variables = [
    ["MODELS", '["a/b", "c/d[1m]"]', (plan) => idsOf(plan.members), ["a/b", "c/d[1m]"]],
    ...["quick", "balanced", "high", "reasoning", "frontier"].map((tier) => [
      `MODELS_${tier.toUpperCase()}`,
      "a/b; c/d",
      (plan) => idsOf(plan.members),
      ["a/b", "c/d"],
      { tier },
    ]),
    ["DEFAULT_TIER", "Quick", (plan) => plan.total_ms, 60_000],
    ["CHAIRMAN", " a/b ", (plan) => plan.chairman.model, "a/b"],
    ["CHAIRMAN_DISABLED", "yes", (plan) => plan.chairman_disabled, true],
    ["CHAIRMAN_FALLBACK", "ON", (plan) => plan.fallback.mode, "on"],
    ["CHAIRMAN_FALLBACK_CANARY_PCT", "0", (plan) => plan.fallback.canary_pct, 0],
    ["CHAIRMAN_FALLBACK_EXTEND", "1", (plan) => plan.fallback.extend, true],
    ["CHAIRMAN_FALLBACK_MIN_BUDGET", "0.5", (plan) => plan.fallback.min_budget_ms, 500],
    ["CHAIRMAN_FALLBACK_MIN_BUDGET_CEILING", "7", (plan) => plan.fallback.ceiling_ms, 7000],
    ["EXCLUDE_SELF_VOTES", "False", (plan) => plan.exclude_self_votes, false],
    ["MAX_REVIEWERS", "2", (plan) => plan.max_reviewers, 2],
    ["TIMEOUT_MULTIPLIER", "2", (plan) => [plan.total_ms, plan.chairman.timeout_ms], [720_000, 360_000]],
    ["DEFAULT_GATEWAY", "Ollama", (plan) => plan.members[0].endpoint, "ollama", { models: ["owl"] }],
    [
      "OLLAMA_BASE_URL",
      "http://127.0.0.1:9/v1/",
      (_, { gateways }) => gateways.get("ollama").base_url,
      "http://127.0.0.1:9",
    ],
    ["STRUCTURED_FINDINGS", "off", (_, { data }) => data.gate.structured_findings, false],
    ["API_TOKEN", "0012345678", (_, { data }) => data.server.api_token, "0012345678"],
    ["DATABASE_URL", "postgres://127.0.0.1/c", (_, { data }) => data.store.database_url, "postgres://127.0.0.1/c"],
  ];
  test.each(variables)("LLM_COUNCIL_%s=%s", (name, value, look, expected, request = {}) => {
    expect(ENV_SETTINGS).toHaveProperty(name);
    const { plan, load } = machine({}, { OPENROUTER_API_KEY: "key", [`LLM_COUNCIL_${name}`]: value });
    expect(look(plan(request), load())).toEqual(expected);
  });
});

describe("the file as people write it", () => {
  test.each([
    ["wrapped in council", WRAPPED],
    ["with a byte-order mark and CRLF", `\uFEFF${EXAMPLE.replaceAll("\n", "\r\n")}`],
    ["in another case", EXAMPLE.replace("chairman_fallback_mode: on", "Chairman-Fallback-Mode: ON")],
    ["saved by a YAML 1.1 tool", EXAMPLE.replace("mode: on", "mode: true").replace("180000", "180_000")],
    ["with a list on one line", EXAMPLE.replace("[acme/wren, bolt/mouse]", '"acme/wren, bolt/mouse"')],
    ["with numbers in other forms", EXAMPLE.replace("90000", '"90000"').replace("180000", "1.8e5")],
    ["with no-break spaces", EXAMPLE.replace("  chairman: ", "\u00a0\u00a0chairman:\u00a0")],
    ["with an empty key", `${EXAMPLE}prompts:\n`],
  ])("%s", (_, content) => {
    expect(read(content)).toMatchObject({ data: read(EXAMPLE).data, warnings: [] });
  });

  test("text that YAML would take for a number stays as it was typed", () => {
    const { gateways } = read(
      "gateways: { providers: { openai: { api_key: 007 }, t: { command: [x, 1.10], env: { A: true } } } }",
    );
    expect(gateways.get("openai").api_key).toBe("007");
    expect(gateways.get("t").command).toMatchObject({ argv: ["x", "1.10"], env: { A: "true" } });
  });

  test("variables are expanded, with defaults, and a value is never read as YAML", () => {
    const content = 'council:\n  chairman: ${LLM_COUNCIL_MINE}\n  max_reviewers: ${N:-3}\n  models: "${LIST}"';
    const { data, warnings } = read(content, { LLM_COUNCIL_MINE: "a/b: $& ${N}", LIST: "c/d,e/f" });
    expect(data.council).toEqual({
      chairman: { model: "a/b: $& ${N}" },
      max_reviewers: 3,
      models: [{ model: "c/d" }, { model: "e/f" }],
    });
    expect(warnings).toEqual([]);
  });

  test.each([
    [EXAMPLE.replace("90000", "90s"), ":11: timeouts.high.per_model: expected a plain number"],
    [WRAPPED.replace("default: high", "default: top"), ":12: tiers.default: expected one of quick,"],
    [
      "council:\n  models:\n    - a/b\n    - model: c/d\n      max_tokens: -1",
      ":5: council.models.1.max_tokens: too small",
    ],
    ["council:\n  models: []", ":2: council.models: expected at least one model"],
    ["council:\n\tmodels: a", ":2: this is not valid YAML"],
    ["tiers: {}\ntiers: {}", ":2: this is not valid YAML"],
    ["a: 1\ncouncil: &loop\n  models: *loop", ":3: this is not valid YAML (an alias contains itself)"],
    ["council:\n  chairman: ${WHO}", ":2: council.chairman: WHO is not set"],
    [
      EXAMPLE.replace("default: openrouter", "default: lob"),
      /:13: gateways.default: "lob" is not one of .* Did you mean lab\?/,
    ],
    [EXAMPLE.replace("http://", ""), ":16: gateways.providers.lab.base_url: expected a URL"],
    [EXAMPLE.replace("/v1", "/v1?a=b"), ":16: gateways.providers.lab.base_url: expected a URL"],
    [
      EXAMPLE.replace("http://", "http://:pw@"),
      ":16: gateways.providers.lab.base_url: it contains a user name or password",
    ],
    [
      EXAMPLE.replace("base_url", "baseurl"),
      /:16: gateways.providers.lab: expected a base_url[\s\S]*Did you mean base_url\?/,
    ],
    ["gateways:\n  providers:\n    t: { command: tool --flag }", ":3: gateways.providers.t.command: expected a list"],
  ])("a bad value names file, line and key (%#)", (content, message) => {
    expect(() => read(content)).toThrow(typeof message === "string" ? FILE + message : message);
  });

  test("a bad variable is named, with its line in a .env", () => {
    expect(machine({ ".env": "A=1\nLLM_COUNCIL_MAX_REVIEWERS=two" }).load).toThrow(
      ".env:2: LLM_COUNCIL_MAX_REVIEWERS: expected",
    );
    expect(() => read(EXAMPLE, { LLM_COUNCIL_DEFAULT_GATEWAY: "lob" })).toThrow(/^LLM_COUNCIL_DEFAULT_GATEWAY: "lob"/);
    expect(() => read("", { LLM_COUNCIL_OLLAMA_BASE_URL: "box:1" })).toThrow(
      /^LLM_COUNCIL_OLLAMA_BASE_URL: expected a URL/,
    );
  });

  test("an unknown key is only a warning, which suggests the nearest and shows no value", () => {
    const content =
      'council:\n  chairmen: a/b\ncredentials: { a: "${UNSET_KEY}" }\ngateways: { providers: { openai: { api_key:sk-secret } } }';
    const { warnings } = machine({ [FILE]: content, ".env": "LLM_COUNCIL_MODLES=a\nOPENAI_API_KEY sk-secret" }).load();
    expect(warnings.map((warning) => warning.replace(/^.*project./, "")).sort()).toEqual([
      ".env:1: LLM_COUNCIL_MODLES is not a setting, and is ignored. Did you mean LLM_COUNCIL_MODELS?",
      ".env:2 is ignored. Write it as OPENAI_API_KEY=value.",
      "These settings of llm-council-core have no counterpart here, and are ignored: credentials (keep keys in the environment or a .env).",
      `${FILE}:2: council.chairmen is not a setting, and is ignored. Did you mean chairman?`,
      `${FILE}:4: gateways.providers.openai.api_key is ignored. Write a colon and a space after it.`,
    ]);
  });

  test("any document is read or refused; none crashes", () => {
    const key = fc.constantFrom(
      ..."council models Model tiers pools high gateways providers odd constructor __proto__".split(" "),
    );
    const { node } = fc.letrec((tie) => ({
      node: fc.oneof(
        { maxDepth: 5 },
        fc.jsonValue({ maxDepth: 0 }),
        fc.array(tie("node"), { maxLength: 2 }),
        fc.dictionary(key, tie("node"), { maxKeys: 3 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(key, node), (document) => {
        try {
          parseSettingsFile(FILE, JSON.stringify(document), new Environment({}, null));
        } catch (error) {
          expect(error).toBeInstanceOf(CouncilError);
        }
      }),
    );
  });

  test("the JSON Schema accepts both forms, and refuses a misspelt key", () => {
    const check = new AjvJsonSchemaValidator().getValidator(settingsJsonSchema());
    const forms = [EXAMPLE, WRAPPED, EXAMPLE.replace("chairman:", "chairmen:")];
    expect(forms.map((form) => check(parse(form)).valid)).toEqual([true, true, false]);
  });
});
