import { expect, test } from "vitest";
import { USAGE_FORMS } from "../money/usage-forms.js";
import { simulate } from "./simulate.js";
import { TOOL_FAULTS } from "./tools.js";

test.each([
  ["a resume whose first write meets a lock", 20_115],
  ["a lock that begins at the deadline", 144_588],
  ["a kill before the fallback is called", 104_070],
  ["a kill after an open breaker has skipped the chairman", 94_513],
  ["a run that is deleted while it is ahead of its writes", 127_360],
  ["a store that is removed during the resume of a run with unsaved spend", 262_529],
  ["a cascade whose resume is cancelled at once", 444_303],
  ["false counts that would add up by chance", 465_459],
  ["a day on which a run with unsaved spend is resumed", 38_320],
])("%s", async (_, seed) => expect((await simulate(seed, 1)).violations).toEqual([]));

test("600 councils with faults, kills and cancels satisfy every invariant", async () => {
  const { seen, violations } = await simulate(0, 600);
  expect(violations).toEqual([]);
  expect(Object.keys(seen.topology).sort()).toEqual(["cascade", "debate", "fanout", "sequential", "vote"]);
  expect(Object.keys(seen.checked).sort()).toEqual(["false", "null", "true"]);
  expect(Object.keys(seen.chairman_fallback_outcome).sort()).toEqual([
    "failed",
    "no_budget",
    "no_candidate",
    "null",
    "shadow",
    "succeeded",
  ]);
  expect(Object.keys(seen.answer_source)).toHaveLength(9);
  expect(Object.keys(seen.debate)).toEqual(["a majority and no synthesis"]);
  expect(new Set(Object.keys(seen.tool))).toEqual(new Set(TOOL_FAULTS));
  expect(Object.keys(seen["citation held"]).sort()).toEqual(["false", "true"]);
  expect(Object.keys(seen.interruption).sort()).toEqual(["cancel", "kill"]);
  expect(Object.keys(seen.store).sort()).toEqual(["locked", "locked, not saved", "vanished"]);
  expect(Object.keys(seen.usage)).toHaveLength(Object.keys(USAGE_FORMS).length);
  expect(Object.keys(seen["spend cap"]).sort()).toEqual(["refused", "run"]);
  expect(Object.keys(seen["daily cap"])).toEqual(expect.arrayContaining(["finished", "refused", "resumed"]));
});
