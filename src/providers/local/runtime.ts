import { CouncilError } from "../../schema/errors.js";
import type { Endpoint } from "../endpoint.js";
import type { Model } from "../model.js";
import type { Fetch } from "../transport.js";

/** Models that run inside this process. */
export interface LocalRuntime {
  /** Throws if the runtime is not installed or the id names nothing. It downloads nothing: `prepare` does. */
  model(id: string): Promise<Model>;
  /** Whether the model is on disk, so that using it needs no download. */
  isReady(id: string): Promise<boolean>;
  close(): Promise<void>;
}

export function createLocalRuntime(_endpoint: Endpoint, _fetch: Fetch): LocalRuntime {
  throw new CouncilError("not_set_up", "Embedded models are not available in this build.");
}
