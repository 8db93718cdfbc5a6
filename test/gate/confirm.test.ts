import { describe, expect, test } from "vitest";
import { gateResultOf } from "../../src/index.js";
import { blocksIn, fails, lookingUp } from "../support/provider.js";
import { CHAIRMAN, MEMBERS } from "../support/world.js";
import {
  askedToCheck,
  check,
  councilScript,
  dismisses,
  HARE,
  OWL,
  QUOTE,
  review,
  shownToChairman,
  TERN,
  upholds,
} from "./council.js";
import { APP, BUG, findings, numberedLines, repository } from "./support.js";

const lone = { [OWL]: findings(BUG) };

test.each([
  ["no finding", {}],
  ["a finding that does not block", { [OWL]: findings({ ...BUG, severity: "major" }) }],
  ["a finding that most raised", { [OWL]: findings(BUG), [HARE]: findings(BUG) }],
])("%s costs one call for each member, and the chairman's", async (_, answer) => {
  const { provider } = await review({ answer });
  expect(provider.calls.map(({ stage }) => stage)).toEqual(["answer", "answer", "answer", "synthesis"]);
});

test("a lone finding goes blind to the others, with its whole function and no other", async () => {
  const body = Array.from({ length: 60 }, (_, at) => `  step${at}(items);\n`).join("");
  const file = (last) =>
    `${numberedLines(30)}function total(items) {\n  if (!items) return 0;\n${body}  ${last}\n}\n${numberedLines(30, "late")}`;
  const finding = { ...BUG, description: "I am Owl. The total is lost.", location: "app.js:93" };
  const { provider } = await review(
    { answer: { [OWL]: findings(finding) } },
    { base: { "app.js": file("return sum;") }, change: { "app.js": file(QUOTE) } },
  );
  expect(provider.modelsOf("confirm").sort()).toEqual([HARE, TERN]);
  expect(provider.of("answer")[0].prompt).not.toContain("if (!items)");
  for (const { prompt } of [...provider.of("confirm"), ...provider.of("synthesis")]) {
    const code = blocksIn(prompt)["Code in app.js"];
    expect(code).toMatch(/^31 {3}function total.*if \(!items\).*93 - {3}return sum;\n93 \+ {3}items\.reduce/s);
    expect(code).not.toMatch(/line30|late9/);
    expect(prompt).not.toMatch(/owl/i);
  }
  const { properties } =
    provider.of("confirm")[0].body.response_format?.json_schema.schema.properties.checks.items ?? {};
  expect(Object.keys(properties)).toEqual(["id", "reason", "quote", "verdict"]);
});

describe("a lone critical finding", () => {
  test("that both others refute is dismissed with their reasons, and the chairman never sees it", async () => {
    const { result, provider } = await review({ answer: lone, confirm: check("refuted"), synthesis: findings(BUG) });
    expect(result).toMatchObject({
      exit_code: 0,
      findings: [],
      dismissed: [
        { ...BUG, dismissed_by: "members", refuted_by: [HARE, TERN], reason: expect.stringContaining("I traced it.") },
      ],
    });
    expect(shownToChairman(provider.of("synthesis")[0])).toEqual([]);
  });

  test.each([
    ["one confirms", { [HARE]: check("confirmed"), [TERN]: check("refuted") }, dismisses, "fail", "confirmed"],
    ["the chairman upholds", { [HARE]: check("refuted") }, upholds, "fail", "unconfirmed"],
    ["only one refutes", { [HARE]: check("refuted") }, dismisses, "unclear", "unconfirmed"],
    [
      "one refutes and one is down",
      { [HARE]: check("refuted"), [TERN]: fails(401) },
      dismisses,
      "unclear",
      "unconfirmed",
    ],
    [
      "they quote code that is not there",
      check("refuted", "return items.reduce(add);"),
      dismisses,
      "unclear",
      "unconfirmed",
    ],
    ["they quote a bracket", check("refuted", "}"), dismisses, "unclear", "unconfirmed"],
    ["they quote the finding", check("refuted", BUG.description), dismisses, "unclear", "unconfirmed"],
    ["they give no reason", check("refuted", QUOTE, ""), dismisses, "unclear", "unconfirmed"],
    [
      "they name another finding",
      (call) => check("refuted")(call).replace("F1", "F2"),
      dismisses,
      "unclear",
      "unconfirmed",
    ],
    ["they refute it in prose", "Refuted: this is fine.", dismisses, "unclear", "unconfirmed"],
    [
      "they refute it and say not to merge",
      (call) => `Do not merge this. ${check("refuted")(call)}`,
      dismisses,
      "unclear",
      "unconfirmed",
    ],
  ])("stands when %s", async (_, confirm, synthesis, verdict, support) => {
    const { result } = await review({ answer: lone, confirm, synthesis });
    expect(result).toMatchObject({ verdict, findings: [{ ...BUG, support }], dismissed: [] });
  });

  test.each([`2 +   ${QUOTE}`, `\`\`\`js\n${QUOTE}\n\`\`\``, "1 + function total(items) {\n2 +   items.reduce(add);"])(
    "is refuted by the quotation %j",
    async (quote) =>
      expect((await review({ answer: lone, confirm: check("refuted", quote) })).result.exit_code).toBe(0),
  );

  test("is refuted by code that the member looked up, and only if it did", async () => {
    const refute = check("refuted", "total = accumulate(total)");
    const confirm = (call) => lookingUp([["read_file", { path: "add.js" }]])(call) ?? refute(call);
    const base = { "add.js": "total = accumulate(total);\n" };
    const { result, verify } = await review({ answer: lone, confirm }, { base, options: { repo: true } });
    expect([result.verdict, (await verify()).verdict]).toEqual(["pass", "unclear"]);
  });

  test.each([
    ["a comment", "// The total is not needed here."],
    ["another file", "const line1 = 1;"],
  ])("is not refuted by %s", async (_, quote) => {
    const change = { "app.js": `${APP}// The total is not needed here.\n`, "b.js": numberedLines(1) };
    expect((await review({ answer: lone, confirm: check("refuted", quote) }, { change })).result.verdict).toBe(
      "unclear",
    );
  });

  test.each([
    ["confirms it under a bare number", (call) => check("confirmed")(call).replace('"F1"', "1"), "fail"],
    ["leaves it out", '{"checks": []}', "unclear"],
    [
      "refutes it and raises a worse one",
      (call) => check("refuted")(call).replace("{", `{"findings": [${JSON.stringify(BUG)}],`),
      "unclear",
    ],
    [
      "refutes it and names a worse one in its reason",
      check("refuted", QUOTE, "Not that, but line 2 allows SQL injection."),
      "unclear",
    ],
    [
      "rejects the finding in its reason",
      check("refuted", QUOTE, "A caller cannot access it, so I reject this finding."),
      "pass",
    ],
    [
      "refutes it after a harmless preamble",
      (call) => `F1 (critical): I traced the code.\n${check("refuted")(call)}`,
      "pass",
    ],
  ])("that two refute, when a third %s", async (_, reply, verdict) => {
    const confirm = { [HARE]: check("refuted"), [TERN]: check("refuted"), "echo/bat": reply };
    const { result } = await review({ answer: lone, confirm }, { options: { models: [...MEMBERS, "echo/bat"] } });
    expect(result.verdict).toBe(verdict);
  });

  test("is checked by a member that only remarked on it", async () => {
    const answer = { ...lone, [HARE]: findings({ ...BUG, severity: "info" }) };
    expect((await review({ answer, confirm: check("refuted") })).result.verdict).toBe("pass");
  });

  test("is not refuted by a line that the change removes", async () => {
    const base = { "app.js": APP.replace(QUOTE, "return checked(items);") };
    const { result } = await review({ answer: lone, confirm: check("refuted", "return checked(items);") }, { base });
    expect([result.verdict, result.notices.join()]).toEqual([
      "unclear",
      expect.stringContaining("quotes no code that is there"),
    ]);
  });
});

test("what two of five raise needs three refutations", async () => {
  const models = [...MEMBERS, "echo/bat", "fern/elk"];
  const answer = { [OWL]: findings(BUG), [HARE]: findings(BUG) };
  const { result, provider, verify } = await review({ answer, confirm: check("refuted") }, { options: { models } });
  expect([result.verdict, provider.of("confirm").length]).toEqual(["pass", 3]);
  provider.script = councilScript({ answer, confirm: { [TERN]: check("refuted"), "echo/bat": check("refuted") } });
  expect((await verify({ models })).verdict).toBe("fail");
});

test("--fail-on decides what is checked and what blocks", async () => {
  const major = { ...BUG, severity: "major", suggestion: "  return items.reduce(add);" };
  const { result, cli, configure, verify } = await review({
    answer: { [OWL]: findings(major) },
    confirm: check("confirmed"),
  });
  expect(result).toMatchObject({ exit_code: 0, findings: [{ ...major, support: "unconfirmed" }] });
  const { code, stdout } = await cli(["gate", "--fail-on", "Major"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("confirmed by bolt/hare, cove/tern")]);
  configure({ gate: { fail_on: "minor" } });
  expect((await verify()).blocking_issues).toMatchObject([major]);
});

test("a fix for several lines is not offered as one for the first", async () => {
  const fixes = ["app.js:2-3", "app.js:2-2"].map((location, at) => ({
    severity: "minor",
    description: `Flaw ${at}.`,
    location,
    suggestion: "a();",
  }));
  expect((await review({ answer: { [OWL]: findings(...fixes) } })).result.findings).toMatchObject([
    { suggestion: null },
    { suggestion: "a();" },
  ]);
});

test("many findings are checked ten at a time, and each by name", async () => {
  const many = Array.from({ length: 12 }, (_, at) => ({
    ...BUG,
    description: `Fault ${at}.`,
    location: `a.js:${at + 1}`,
  }));
  const confirm = (call) =>
    JSON.stringify({
      checks: askedToCheck(call).map(({ id, description }) => ({
        ...{ id, reason: "No.", quote: "const line1 = 1;" },
        verdict: description === "Fault 11." ? "confirmed" : "refuted",
      })),
    });
  const { result, provider } = await review(
    { answer: { [OWL]: findings(...many) }, confirm },
    { change: { "a.js": numberedLines(12) } },
  );
  expect(
    provider
      .of("confirm")
      .map((call) => askedToCheck(call).length)
      .sort(),
  ).toEqual([10, 10, 2, 2]);
  expect([result.findings.map(({ description }) => description), result.dismissed.length]).toEqual([["Fault 11."], 11]);
});

test("another chairman merges again without repeating a check", async () => {
  const { council, provider } = await review({
    answer: lone,
    confirm: check("refuted"),
    synthesis: { [CHAIRMAN]: fails(401) },
  });
  expect(gateResultOf(await council().resume("last", { chairman: "echo/bat" })).verdict).toBe("pass");
  expect([provider.of("answer").length, provider.of("confirm").length]).toEqual([3, 2]);
});

test("an export keeps each member's answer on every part", async () => {
  const answer = ({ prompt }) => findings({ severity: "info", description: `Read ${/part \d/.exec(prompt)}.` });
  const { cli } = await review(
    { answer },
    {
      settings: { gateways: { providers: { lab: { context_tokens: 8000 } } } },
      change: Object.fromEntries(["a", "b", "c"].map((name) => [`${name}.js`, numberedLines(250)])),
    },
  );
  const [, members] = (await cli(["export", "last", "--format", "md"])).stdout.split("### Response");
  expect(members.match(/Read part \d/g)).toEqual(["Read part 1", "Read part 2", "Read part 3"]);
});

test("a review cut after every event resumes to the same report, and repeats no finished call", async () => {
  const look = lookingUp([["read_file", { path: "app.js" }]]);
  const stages = {
    answer: { [OWL]: `It hands over the basket. ${findings()}` },
    repair: findings(BUG),
    confirm: (call) => look(call) ?? check("refuted")(call),
  };
  const { council, provider, result } = await review(stages, { options: { repo: true, reuse: true } });
  expect(result).toMatchObject({ verdict: "pass", dismissed: [BUG] });
  const made = council();
  const journal = await made.store.events(result.run_id);
  const describeCalls = (calls) => calls.map(({ stage, model }) => `${stage} ${model}`).sort();
  for (let kept = 1; kept < journal.length; kept++) {
    await made.store.delete(result.run_id);
    await (await made.store.create(journal.slice(0, kept))).release();
    provider.calls.length = 0;
    expect((await made.resume("last")).data).toEqual(journal.at(-1).result.data);
    expect(describeCalls(provider.calls)).toEqual(
      describeCalls(journal.slice(kept).filter(({ type }) => type === "call.finished")),
    );
  }
});

test.each([
  ["confirmed", BUG.description, TERN],
  ["refuted", "No findings.", OWL],
])(
  "with no chairman, a lone finding that is %s decides whose findings are the answer",
  async (verdict, text, model) => {
    const script = councilScript({ answer: { [TERN]: findings(BUG) }, confirm: check(verdict), synthesis: fails(401) });
    const { stage, verify, council } = await repository({ script });
    stage({ "app.js": APP });
    const result = await council().get((await verify({ staged: true })).run_id);
    expect(result).toMatchObject({ answer: expect.stringContaining(text), answer_model: model });
  },
);
