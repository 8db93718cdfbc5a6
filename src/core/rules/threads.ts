/** A conversation is a run and all that were built on it. A ruling or another chairman is a version of the same turn. */
import type { Result } from "../schema/result.js";
import type { Thread, Turn, TurnVersion } from "../schema/thread.js";

/** Saved runs are known as versions by this notice, so its words must not change. */
export const describeRedo = (parent: string): string =>
  `This run reuses every answer and review that run ${parent} had finished.`;

export function isRedo({ parent_run_id, notices }: Pick<Result, "parent_run_id" | "notices">): boolean {
  return parent_run_id !== null && notices.includes(describeRedo(parent_run_id));
}

/** `versions` are oldest first. `turnIds` gives a run's turn where the store knows it, which outlasts a deleted parent. */
export function groupIntoTurns(versions: readonly TurnVersion[], turnIds: ReadonlyMap<string, string>): Turn[] {
  const turns: Turn[] = [];
  const turnByRun = new Map<string | null | undefined, Turn>();
  for (const version of versions) {
    const { run_id, parent_run_id } = version.result;
    const key = turnIds.get(run_id) ?? (isRedo(version.result) ? parent_run_id : run_id);
    const turn = turnByRun.get(key) ?? {
      number: turns.length + 1,
      follows: turnByRun.get(parent_run_id)?.number ?? null,
      follows_run_id: isRedo(version.result) ? null : parent_run_id,
      versions: [],
    };
    if (turn.versions.length === 0) turns.push(turn);
    turn.versions.push(version);
    turnByRun.set(key, turn).set(run_id, turn);
  }
  return turns;
}

export function toThreadOfOne(version: TurnVersion): Thread {
  return { thread_id: version.result.run_id, turns: groupIntoTurns([version], new Map()), notices: [] };
}

/** The version that the conversation went on from, or else the newest with an answer. */
export function chooseVersion({ turns }: Thread, { versions }: Turn): TurnVersion {
  const followed = turns.findLast(({ follows_run_id }) =>
    versions.some(({ result }) => result.run_id === follows_run_id),
  );
  const chosen = versions.findLast(({ result }) =>
    followed ? result.run_id === followed.follows_run_id : result.answer !== null,
  );
  return (chosen ?? versions.at(-1)) as TurnVersion;
}

/** What sets a version apart from the one that it was made from. */
export function describeVersion({ versions }: Turn, { result, ruling }: TurnVersion): string {
  if (!isRedo(result)) return "First answer";
  const parent = versions.find((version) => version.result.run_id === result.parent_run_id);
  if (ruling && ruling !== parent?.ruling) return "With your ruling";
  const chairman = result.chairman_model_used ?? result.chairman_model;
  return chairman ? `Chaired by ${chairman}` : "With another chairman";
}

/** Empty when the turn follows the one before it, as most do. */
export function describeBranch({ number, follows, follows_run_id }: Turn): string {
  if (follows_run_id === null || follows === number - 1) return "";
  return follows === null ? `It follows run ${follows_run_id}, which is not shown.` : `It follows turn ${follows}.`;
}
