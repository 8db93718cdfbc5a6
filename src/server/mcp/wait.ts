/** A tool call waits for its run for a limited time. The run then continues without it. */
import type { ServerContext } from "@modelcontextprotocol/server";
import type { Result } from "../../core/schema/result.js";
import { onAbort, systemClock } from "../../runtime/clock.js";
import type { CouncilService } from "../service.js";
import { createProgressFormatter } from "../telemetry/progress.js";
import type { McpOptions } from "./server.js";

/** Under the 60 s that the strictest clients allow a call. */
const DEFAULT_WAIT_SECONDS = 50;
/** Some clients give a call up when it has been silent, however long they would otherwise wait. */
const HEARTBEAT_MS = 10_000;

export interface McpToolCall extends McpOptions {
  request: ServerContext["mcpReq"];
  /** The client's workspace folders, if the call names a path. */
  roots: readonly string[];
}

/** For the call that started the run: cancelling the call cancels the run. */
export function waitAndCancelOnAbort(
  service: CouncilService,
  run: string,
  seconds: number | undefined,
  call: McpToolCall,
): Promise<Result> {
  const { signal } = call.request;
  // A client whose own timer has run out sends a cancel as well, but the user still wants the answer.
  const shouldKeepRun = (): boolean => !call.cancelOnDisconnect || /time[d ]*out/i.test(String(signal.reason));
  return waitWithProgress(service, run, seconds, call).finally(service.cancelOnAbort(run, signal, shouldKeepRun));
}

export async function waitWithProgress(
  service: CouncilService,
  run: string,
  seconds: number | undefined,
  { request, waitSeconds = DEFAULT_WAIT_SECONDS }: McpToolCall,
): Promise<Result> {
  const progressToken = request._meta?.progressToken;
  let progress = 0;
  const notify = (message: string | null): void => {
    if (progressToken === undefined || message === null) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has gone, or does not read, must not hold anything up.
    request.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const formatProgress = createProgressFormatter();

  const stop = new AbortController();
  const heartbeat = setInterval(() => notify(`Run ${run}: waiting for the models`), HEARTBEAT_MS);
  const cleanups = [
    () => clearInterval(heartbeat),
    onAbort(request.signal, () => stop.abort()),
    systemClock.after((seconds ?? waitSeconds) * 1000, () => stop.abort()),
  ];
  try {
    return await service.waitForResult(run, stop.signal, (event) => notify(formatProgress(event)));
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
}
