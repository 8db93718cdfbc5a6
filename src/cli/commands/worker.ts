import type { Command } from "commander";
import { type CommonFlags, command, positiveInteger } from "../define.js";
import { port } from "./serve.js";

export interface WorkerFlags extends CommonFlags {
  concurrency: number;
  host: string;
  port?: number;
}

export function addWorkerCommand(program: Command): void {
  command(program, "worker", "carry out the runs that servers and batches queue in Postgres")
    .option("--concurrency <runs>", "how many to take from the queue at once", positiveInteger, 50)
    .option("--port <number>", "serve /health and /metrics; 0 takes a free one", port)
    .option("--host <address>", "for --port; any but loopback needs LLM_COUNCIL_API_TOKEN", "127.0.0.1")
    .action(async (flags: WorkerFlags) => (await import("../actions/worker.js")).worker(flags));
}
