import OpenAI from "openai";
import { expect, test } from "vitest";
import { startTestServer } from "../serve/support.js";
import { png } from "../support/images.js";
import { blocksIn, fails } from "../support/provider.js";
import { CHAIRMAN, MEMBERS, world } from "../support/world.js";

const QUESTION = { role: "user", content: "Which tent?" };
const lostMember = ({ model }) => (model === MEMBERS[0] ? fails(400, "x".repeat(9000)) : undefined);

async function chatting(script, settings = {}) {
  const made = await startTestServer({ script, settings });
  const { completions } = new OpenAI({ baseURL: `${made.url}/v1`, apiKey: "unused" }).chat;
  const create = (messages = [QUESTION]) => completions.create({ model: "council", messages });
  const stream = async (pieces = []) => {
    for await (const { choices } of await completions.create({ model: "council", messages: [QUESTION], stream: true }))
      if (choices[0].delta.content) pieces.push(choices[0].delta.content);
    return pieces;
  };
  return { ...made, create, stream };
}

test("--system reaches the chairman as its last instructions, outside any fence, and stands in a follow-up", async () => {
  const { cli, provider } = await world();
  await cli(["ask", "Which tent?", "--system", "Reply in one word."]);
  await cli(["ask", "--continue", "last", "And for winter?"]);
  expect(provider.of("synthesis")).toHaveLength(2);
  for (const { body, prompt } of provider.of("synthesis")) {
    expect(body.messages[0].content).toMatch(/override everything above\.\n\nReply in one word\.$/);
    expect(Object.values(blocksIn(prompt)).join()).not.toContain("Reply in one word.");
  }
  for (const { body } of provider.of("answer")) expect(body.messages[0].content).toBe("Reply in one word.");
  // A reviewer must give a ballot, so to it they are only material.
  expect(Object.values(blocksIn(provider.of("review")[0].prompt))).toContain("Reply in one word.");
  await cli(["ask", "--continue", "last", "And now?", "--system", ""]);
  expect(provider.calls.at(-1).prompt).not.toContain("Reply in one word.");
});

test("with plain content, the notices are only in the header and the council field", async () => {
  const { create, stream, provider } = await chatting(lostMember, { server: { chat_plain_content: true } });
  const { data, response } = await create().withResponse();
  expect(data.choices[0].message.content).toBe("The synthesis marked LEMAC.");
  expect(JSON.parse(response.headers.get("x-council-notices"))[0]).toMatch(/^acme\/owl gave no answer/);
  expect(response.headers.get("x-council-run-id")).toBe(data.council.run_id);
  expect(provider.of("synthesis")[0].prompt).not.toContain("Cite the answers");
  expect(await stream()).toEqual(["The synthesis marked LEMAC."]);
});

const STREAMING = {
  server: { chat_stream_synthesis: true },
  council: { chairman_fallback: ["echo/bat"], chairman_fallback_mode: "on" },
};

test("a streamed synthesis comes in pieces, with any warning after it", async () => {
  const text = "\n\nTake the dome, since it stands alone. \n";
  const { stream, provider } = await chatting(
    ({ stage }) => (stage === "synthesis" ? { text, pace: 5 } : undefined),
    STREAMING,
  );
  const pieces = await stream();
  expect([pieces.length > 2, pieces.join("")]).toEqual([true, text.trim()]);
  provider.script = ({ model }) => (model === CHAIRMAN ? fails(503) : undefined);
  expect((await stream()).join("")).toMatch(/^The synthesis marked TAB\.\n\n> The chairman dune\/camel failed/);
});

test("a streamed synthesis that breaks off ends in an error, and the run keeps its answer", async () => {
  const { stream, call } = await chatting(
    ({ model }) => (model === CHAIRMAN ? { text: "Half a thought", cut: "reset" } : undefined),
    STREAMING,
  );
  const pieces = [];
  await expect(stream(pieces)).rejects.toThrow("is not the council's answer");
  expect(pieces.join("")).toBe("Half a thought");
  expect((await call("/v1/runs/last")).body.answer).toBe("The synthesis marked TAB.");
});

test("images reach the members and the chairman, from earlier messages too, whatever type they declare", async () => {
  const { create, provider } = await chatting(undefined);
  const image = { type: "image_url", image_url: { url: `data:image/jpg;base64,${png().data}` } };
  await create([{ role: "user", content: [image] }]);
  await create([{ role: "user", content: [image] }, { role: "assistant", content: "A tent." }, QUESTION]);
  expect(provider.calls).toHaveLength(14);
  for (const { body } of provider.calls) expect(JSON.stringify(body)).toContain(`data:image/png;base64,${png().data}`);
  const address = { type: "image_url", image_url: { url: `${provider.origin}/a.png` } };
  await expect(create([{ role: "user", content: [address] }])).rejects.toThrow(/^403 .*server\.allow_addresses/);
});
