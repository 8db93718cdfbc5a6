import { getStartEvent } from "../core/fold/result.js";
import { CouncilError } from "../core/schema/errors.js";
import type { StoredEvent } from "../core/schema/events.js";
import type { Plan } from "../core/schema/plan.js";
import type { Redacted, SecretGuard } from "../core/secrets/guard.js";
import { redactionNotice } from "../core/secrets/guard.js";
import { mapStrings } from "../core/secrets/map-strings.js";
import { GATE_TOPOLOGY_NAME } from "../gate/result.js";

/** A new run's first events without their secrets. Every new run passes through here before it is stored or started. */
export async function guardNewRun(guard: SecretGuard, past: readonly StoredEvent[]): Promise<StoredEvent[]> {
  const start = getStartEvent(past);
  // The gate has redacted its change line by line. Searched again as a whole, a patch file's lines could be dropped.
  const isGate = start.plan.topology === GATE_TOPOLOGY_NAME;
  const brief = await guard.redactBrief(isGate ? { ...start.brief, data: undefined } : start.brief);
  if (isGate) brief.value.data = guard.withholdKeys(start.brief.data);
  if (writeRules(brief.value.schema) !== writeRules(start.brief.schema))
    throw new CouncilError(
      "invalid_request",
      "The schema's rules hold what looks like a secret. It would be withheld from the models, so their answer could not fit. Take it out of the schema.",
    );
  const plan = await redactInstructions(guard, start.plan);

  const earlier = guard.withholdKeys(plan.value.notices);
  const added = [...brief.notices, ...plan.notices].filter(({ text }) => !earlier.some((each) => each.text === text));
  const reused = past
    .slice(1)
    .map((event) =>
      "outcome" in event ? ({ ...event, outcome: guard.withholdKeys(event.outcome) } as StoredEvent) : event,
    );
  return [{ ...start, brief: brief.value, plan: { ...plan.value, notices: [...earlier, ...added] } }, ...reused];
}

/** A schema without the texts that only describe it. */
function writeRules(schema: unknown): string | undefined {
  const isAnnotation = (key: string, value: unknown): boolean =>
    key === "examples"
      ? Array.isArray(value)
      : /^(description|title|default|\$comment)$/.test(key) && typeof value === "string";
  return JSON.stringify(schema, (key, value) => (isAnnotation(key, value) ? undefined : value));
}

/** The rest of a plan is names and numbers, which the run could not do without. */
async function redactInstructions(guard: SecretGuard, plan: Plan): Promise<Redacted<Plan>> {
  const isInstructions = (field: string): boolean => field === "instructions" || Object.hasOwn(plan.prompts, field);
  const texts: string[] = [];
  mapStrings(plan, (text, field) => {
    if (isInstructions(field)) texts.push(text);
    return text;
  });
  const redact = await guard.loadRedactor(texts);
  const value = mapStrings(plan, (text, field) => (isInstructions(field) ? redact(text).text : text));
  return { value, notices: value === plan ? [] : [redactionNotice(["the models' instructions"])] };
}
