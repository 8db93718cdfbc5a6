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

/** A redo that was cancelled, or whose chairman failed, has only a member's answer from before it. */
export function isFailedRedo({ result }: Pick<TurnVersion, "result">): boolean {
  return isRedo(result) && !(result.answer_source === "synthesis" && result.status !== "cancelled");
}

/** For a version with no ruling, the newest in which the user has ruled. */
export function findRuledVersion({ versions }: Turn, { ruling }: TurnVersion): TurnVersion | undefined {
  return ruling ? undefined : versions.findLast((each) => each.ruling && !isFailedRedo(each));
}

/** The version that the conversation went on from, or else the newest that a chairman finished. */
export function chooseVersion({ turns }: Thread, { versions }: Turn): TurnVersion {
  const isOwn = (run: string | null): boolean => versions.some(({ result }) => result.run_id === run);
  const followed = turns.findLast(({ follows_run_id }) => isOwn(follows_run_id))?.follows_run_id;
  const chosen = versions.findLast((each) => (followed ? each.result.run_id === followed : !isFailedRedo(each)));
  return (chosen ?? versions.at(-1)) as TurnVersion;
}

/** What sets a version apart from the one that it was made from. */
export function describeVersion({ versions }: Turn, version: TurnVersion): string {
  const { result, ruling } = version;
  if (!isRedo(result)) return "First answer";
  const parent = versions.find((each) => each.result.run_id === result.parent_run_id);
  const isNewRuling = ruling && ruling !== parent?.ruling;
  const hasEnded = result.status !== "running" && result.status !== "queued";
  if (hasEnded && isFailedRedo(version))
    return isNewRuling ? "Your ruling, not applied" : "Another chairman, unfinished";
  if (isNewRuling) return "With your ruling";
  const chairman = result.chairman_model_used ?? result.chairman_model;
  return chairman ? `Chaired by ${chairman}` : "With another chairman";
}

/** Empty when the turn follows the one before it, and that has one version, as most do. */
export function describeBranch({ turns }: Thread, { number, follows, follows_run_id }: Turn): string {
  const earlier = turns.find((turn) => turn.number === follows);
  const version = earlier?.versions.find(({ result }) => result.run_id === follows_run_id);
  if (!earlier || !version) return follows_run_id ? `It follows run ${follows_run_id}, which is not shown.` : "";
  if (earlier.versions.length > 1) return `It follows turn ${follows}, “${describeVersion(earlier, version)}”.`;
  return follows === number - 1 ? "" : `It follows turn ${follows}.`;
}
