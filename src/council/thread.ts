/** Reads the conversation that a run belongs to. */
import { foldResult, getStartEvent } from "../core/fold/result.js";
import { toTurnVersion } from "../core/fold/version.js";
import { groupIntoTurns } from "../core/rules/threads.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Thread, TurnVersion } from "../core/schema/thread.js";
import { type Store, StoreUnavailableError } from "../store/store.js";

const MAX_THREAD_RUNS = 500;

export async function readThread(store: Store, reference: string): Promise<Thread> {
  const { run_id } = await store.find(reference);
  const links = (await store.listThread?.(run_id)) ?? [];
  const notices = new Set<string>();
  const versions = new Map<string, TurnVersion>();
  const add = async (id: string): Promise<void> => {
    const { run_id: found, status } = await store.find(id);
    // The id of a deleted run may be the start of another's.
    if (found !== id) return;
    const events = await store.events(id);
    versions.set(id, toTurnVersion(foldResult(events, status), getStartEvent(events).brief));
  };
  await add(run_id);

  const wanted = new Set([run_id, ...links.map((link) => link.run_id).reverse()]);
  for (const id of wanted) {
    if (versions.size === MAX_THREAD_RUNS) {
      notices.add(
        `Only ${MAX_THREAD_RUNS} of this conversation's runs are shown. Open an earlier run to see that one.`,
      );
      break;
    }
    if (!versions.has(id))
      await add(id).catch((error) => {
        if (!(error instanceof CouncilError) || error instanceof StoreUnavailableError) throw error;
        if (error.code === "storage") notices.add(error.message);
      });
    // A program's own store may not know conversations, but each run knows its parent.
    const parent = versions.get(id)?.result.parent_run_id;
    if (parent) wanted.add(parent);
  }

  // The store's own order is kept where it has one, since two machines' clocks can differ.
  const order = new Map(links.map((link, index) => [link.run_id, index]));
  const placeOf = ({ result }: TurnVersion): number => order.get(result.run_id) ?? links.length;
  const oldestFirst = [...versions.values()]
    .reverse()
    .sort((a, b) => placeOf(a) - placeOf(b) || a.result.started_at.localeCompare(b.result.started_at));
  return {
    thread_id: links[0]?.thread_id ?? oldestFirst[0]?.result.run_id ?? run_id,
    turns: groupIntoTurns(oldestFirst, new Map(links.map((link) => [link.run_id, link.turn_id]))),
    notices: [...notices],
  };
}
