import { sqliteStore } from "./sqlite.js";
import type { Store } from "./store.js";

/** As much of the settings as says where runs are kept. */
export interface StoreSettings {
  stateFolder: string;
  data: { store?: { database_url?: string } };
  untrusted: { database?: string };
}

export function openStore({ stateFolder }: StoreSettings): Store {
  return sqliteStore(stateFolder);
}
