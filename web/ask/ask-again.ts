import type { RunState } from "../lib/run-state.js";
import type { Draft } from "./draft.js";

/** A run's question, files and council, to be asked again as they are or with a change. */
export function toDraft({ start: { brief, plan, parent_run_id }, result }: RunState): Draft {
  const images = brief.images?.filter(({ earlier }) => !earlier).map(({ name }) => name) ?? [];
  const kept = {
    ...(brief.evidence.length > 0 && { evidence: brief.evidence }),
    ...(brief.history.length > 0 && !parent_run_id && { history: brief.history }),
    ...(brief.system && { system: brief.system }),
    ...(brief.schema && { schema: brief.schema }),
    ...(plan.verdict === "binary" && { verdict: plan.verdict }),
    ...(plan.stakes === "high" && { stakes: plan.stakes }),
    ...(!plan.review && { review: false }),
    ...(plan.max_usd && { max_usd: plan.max_usd }),
  };
  return {
    question: brief.question,
    attachments: brief.attachments,
    images: [],
    tier: plan.tier,
    topology: result.topology,
    models: plan.members.map(({ model, name, instructions, max_tokens, reasoning_effort, effort_source }) => ({
      model,
      name: name === model ? undefined : name,
      instructions,
      max_tokens,
      reasoning_effort: effort_source ? undefined : reasoning_effort,
    })),
    chairman: plan.seating?.was_chairman_named ? plan.chairman.model : undefined,
    kept,
    notes: [
      ...(images.length > 0 ? [`Attach the images again: ${images.join(", ")}.`] : []),
      ...(plan.tools ? ["That run's members had tools. Check that the ones you want are chosen."] : []),
    ],
  };
}
