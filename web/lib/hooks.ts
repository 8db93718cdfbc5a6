import { useEffect, useReducer, useState } from "react";
import { keepStart } from "../../src/core/rules/cut-text.js";
import { requestJson } from "./api.js";

export interface Query<Data> {
  /** The latest reply. It stays while the next is fetched, so that the view does not blink. */
  data?: Data;
  /** When `data` arrived, in epoch milliseconds. */
  at?: number;
  error?: Error;
  isStale: boolean;
  /** Sends the same request again. If that fails, `data` stays beside the error. */
  refresh(): void;
}

/** Fetches whenever the request changes, once it has been unchanged for `delay` ms. A null path fetches nothing. */
export function useQuery<Data>(
  path: string | null,
  { body, delay = 0 }: { body?: object; delay?: number } = {},
): Query<Data> {
  const key = JSON.stringify({ path, body });
  const [reply, setReply] = useState<{ key?: string; data?: Data; at?: number; error?: Error }>({});
  const [round, refresh] = useReducer((count: number) => count + 1, 1);
  useEffect(() => {
    const { path, body } = JSON.parse(key);
    if (path === null || !round) return;
    const stop = new AbortController();
    const ask = async (): Promise<void> => {
      const ended = await requestJson<Data>(path, { body, signal: stop.signal }).then(
        (data) => ({ data, at: Date.now(), error: undefined }),
        (error: Error) => ({ error }),
      );
      if (!stop.signal.aborted) setReply((last) => ({ ...(last.key === key && last), key, ...ended }));
    };
    const timer = setTimeout(ask, delay);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [key, delay, round]);
  return { data: reply.data, at: reply.at, error: reply.error, isStale: reply.key !== key, refresh };
}

/** Refreshes a query so long after each reply, while the tab is in view. Null stops it. */
export function usePolling({ refresh, at, error }: Query<unknown>, intervalMs: number | null): void {
  useEffect(() => {
    if (intervalMs === null || !(at || error)) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      refresh();
    }, intervalMs);
    return () => clearInterval(timer);
  }, [refresh, at, error, intervalMs]);
}

const TICK_MS = 200;

/** The time, while it is wanted. */
export function useNow(isTicking: boolean): number | null {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, [isTicking]);
  return isTicking ? now : null;
}

export interface Action {
  /** Does nothing while the last is under way, since a second click would be a second paid run. */
  run(work: () => Promise<unknown>): void;
  isBusy: boolean;
  error?: Error;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  const run: Action["run"] = (work) => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: Error) => setState({ isBusy: false, error }),
    );
  };
  return { ...state, run };
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${keepStart(title, 80)} · llm-council`;
  }, [title]);
}
