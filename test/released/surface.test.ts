/**
 * Nothing that version 0.1.0 offered may go or narrow. surface.json is what `currentSurface` gave at commit d00bdb4.
 * A failure here is mended in the product, and never in that file.
 */
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { world } from "../support/world.js";
import { breakingChanges, type Schema, type Surface } from "./compare.js";
import { readFixture } from "./fixtures.js";
import { currentSurface, serve } from "./surface.js";

const RELEASED: Surface = JSON.parse(readFixture("surface.json"));
const CHAT_MODELS = [
  "council",
  "council/quick",
  "council/balanced",
  "council/high",
  "council/reasoning",
  "council/frontier",
  "council/fanout",
  "council/vote",
  "council/sequential",
  "council/debate",
  "council/auto",
];

const setting = ({ definitions }: Surface, name: string): Schema => definitions.council.properties[name];
const result = ({ outputs }: Surface): Schema => outputs.resultSchema;
const request = ({ definitions }: Surface): Schema => definitions.RunRequest;
const ask = ({ inputs }: Surface): Schema => inputs["llm-council ask"];
const without = (list: string[], unwanted: string) => list.splice(list.indexOf(unwanted), 1);

/** A break, and the end of the sentence that must report it. */
const BREAKS: [(surface: Surface) => unknown, string][] = [
  [({ outputs }) => delete outputs.exports.properties.tally, "exports.tally is gone"],
  [({ outputs }) => delete outputs["package bin"].properties["llm-council"], "package bin.llm-council is gone"],
  [({ inputs }) => delete inputs["llm-council trust"], "llm-council trust is gone"],
  [({ inputs }) => delete inputs["DELETE /v1/runs/{id}"], "DELETE /v1/runs/{id} is gone"],
  [({ inputs }) => delete inputs["tool get_run"].properties.offset, "tool get_run.offset is gone"],
  [({ inputs }) => (inputs["action inputs"].properties.tier.default = "high"), "inputs.tier has another default"],
  [(surface) => delete ask(surface).properties["--seed"], "ask.--seed is gone"],
  [(surface) => delete ask(surface).properties["-f"], "ask.-f is gone"],
  [(surface) => without(ask(surface).properties["--continue"].enum, "no value"), "--continue lost the value no value"],
  [(surface) => (ask(surface).required = ["argument 1"]), "ask.argument 1 is now required"],
  [(surface) => without(request(surface).properties.tier.enum, "quick"), "json.tier lost the value quick"],
  [(surface) => request(surface).required.push("tier"), "json.tier is now required"],
  [(surface) => (setting(surface, "models").maxItems = 5), "council.models has a tighter maxItems"],
  [(surface) => setting(surface, "models").items.anyOf.shift(), "council.models[] can no longer be string"],
  [(surface) => delete result(surface).properties.members.items.properties.model, "members[].model is gone"],
  [(surface) => without(result(surface).required, "seed"), "resultSchema.seed is now optional"],
  [(surface) => (result(surface).properties.question.type = ["string", "null"]), "question may now be null"],
  [(surface) => (result(surface).properties.seed.type = "string"), "seed may now be string"],
];

function addToEverything(surface: Surface) {
  surface.inputs["llm-council new"] = {};
  ask(surface).properties["--new"] = { enum: ["no value"] };
  request(surface).properties.new = { type: "string" };
  request(surface).properties.tier.enum.push("new");
  without(request(surface).required, "prompt");
  setting(surface, "models").maxItems *= 2;
  setting(surface, "models").items.anyOf.push({ type: "number" });
  result(surface).properties.new = { type: "string" };
  result(surface).required.push("new");
  result(surface).properties.status.enum.push("new");
}

test("no export, command, flag, route, tool, setting, action input or field has gone or narrowed", async () => {
  const current = await currentSurface(await world());
  // Only a reply with tool calls has no content, and the release refused every request that could get one.
  const onlyWithTools =
    "POST /v1/chat/completions response.200.application/json.choices[].message.content may now be null";
  expect(breakingChanges(RELEASED, current)).toEqual([onlyWithTools]);

  // The comparison is only worth something if it objects to each kind of break, and to no addition.
  const after = (change: (surface: Surface) => unknown) => {
    const changed = structuredClone(current);
    change(changed);
    return breakingChanges(current, changed);
  };
  for (const [change, sentence] of BREAKS) expect.soft(after(change).join("\n")).toContain(sentence);
  expect(after(addToEverything)).toEqual([]);
});

test("the routes that the OpenAPI document leaves out still answer", async () => {
  const url = await serve(await world());
  for (const path of ["/", "/runs", "/runs/any", "/stats", "/status"]) {
    const page = await fetch(url + path);
    expect([page.status, page.headers.get("content-type")], path).toEqual([200, expect.stringContaining("text/html")]);
    const [asset] = /\/assets\/[^"]+/.exec(await page.text());
    expect((await fetch(url + asset)).status, asset).toBe(200);
  }

  const { data: listed } = await (await fetch(`${url}/v1/models`)).json();
  for (const id of CHAT_MODELS) {
    const model = { id, object: "model", created: expect.any(Number), owned_by: "llm-council" };
    expect(await (await fetch(`${url}/v1/models/${id}`)).json()).toMatchObject(model);
    expect(listed).toContainEqual(expect.objectContaining(model));
  }

  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`)));
  onTestFinished(() => client.close());
  const releasedTools = Object.keys(RELEASED.inputs).flatMap((name) => /^tool (.*)/.exec(name)?.[1] ?? []);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(releasedTools));
});
