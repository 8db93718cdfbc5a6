/** A run that is killed and then cancelled gives the best that its journal holds, and describes it truly. */
import { expect, test } from "vitest";
import { coding } from "../checks/support.js";
import { mark } from "../support/provider.js";
import { MEMBERS, world } from "../support/world.js";

const check = (_, { code }) => code.includes("GOOD");

/** Runs to the end, keeps the journal up to the first event that matches, and cancels the resume of that. */
async function cancelAfter(isLast, script, options) {
  const council = (await world({ script })).council();
  const events = await council.store.events((await council.ask("Write it.", options)).run_id);
  expect(events.some(isLast)).toBe(true);
  const kept = events.slice(0, events.findIndex(isLast) + 1).map((event) => ({ ...event, run_id: "killed" }));
  await (await council.store.create(kept)).release();
  return council.resume("killed", { check: options.check, signal: AbortSignal.abort() });
}

const isSynthesisCheck = (event) => event.type === "check.finished" && event.check.candidate === "synthesis";

test.each([
  ["verdict", isSynthesisCheck],
  ["notice", ({ key }) => key === "final/check/notice"],
])("a failed synthesis whose %s is saved gives way to the answer that passed", async (_, isLast) => {
  const result = await cancelAfter(isLast, coding({ answer: MEMBERS }), { check });
  expect(result).toMatchObject({ answer_source: "passing_member", checked: true });
  expect(result.answer).toContain("GOOD");
});

test("a synthesis whose check had not ended is given as not checked", async () => {
  const isLast = ({ type, candidate }) => type === "check.started" && candidate === "synthesis";
  const result = await cancelAfter(isLast, coding({ answer: MEMBERS }), { check });
  expect(result).toMatchObject({ answer_source: "synthesis", checked: null });
});

test("a tied vote whose review was not finished is no deadlock", async () => {
  const script = ({ stage, model }) => (stage === "answer" ? `Because.\nAnswer: ${mark(model)}` : undefined);
  const isLast = ({ type, stage }) => type === "call.started" && stage === "review";
  const result = await cancelAfter(isLast, script, { topology: "vote" });
  expect(result).toMatchObject({ status: "cancelled", answer_source: "unranked_member", needs_human: false });
  expect(result.notices.join()).toContain("The vote was tied, and its review was not finished.");
});
