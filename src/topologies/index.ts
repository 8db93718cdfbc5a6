import type { Topology } from "../runtime/run.js";
import { fanout } from "./fanout.js";

export const BUILT_IN_TOPOLOGIES: Readonly<Record<string, Topology>> = { fanout };
