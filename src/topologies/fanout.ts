import type { Run } from "../runtime/run.js";
import type { Conclusion } from "../schema/result.js";
import { collectAnswers } from "../stages/answer.js";
import { review } from "../stages/review.js";
import { synthesize } from "../stages/synthesize.js";

/** The default: everyone answers, everyone ranks, the chairman writes. N members cost 2N + 1 calls. */
export async function fanout(run: Run): Promise<Conclusion> {
  const panel = await collectAnswers(run);
  const { ballots, standings } = await review(run, panel.answers);
  return synthesize(run, { answers: await panel.everyone(), ballots, standings });
}
