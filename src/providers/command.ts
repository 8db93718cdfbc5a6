/** A model behind a command-line tool: the prompt on standard input, the answer on standard output. */
import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Message } from "../schema/call.js";
import type { Endpoint } from "./endpoint.js";
import type { Ending, Model, ModelRequest } from "./model.js";

const STDERR_KEPT = 2000;

export function commandModel(endpoint: Endpoint, id: string): Model {
  return {
    async send(request) {
      // An empty folder, so that a coding tool finds no project to read, and no hooks to run.
      const folder = await mkdtemp(join(tmpdir(), "llm-council-"));
      try {
        return await execute(endpoint, id, request, folder);
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

function execute({ name, command }: Endpoint, id: string, request: ModelRequest, cwd: string): Promise<Ending> {
  const [program = "", ...args] = (command?.argv ?? []).map((word) => word.replaceAll("{model}", () => id));
  const failed = (message: string, remedy: string): Ending => ({ failure: { status: "api_error", message, remedy } });
  return new Promise((resolve) => {
    request.signal.throwIfAborted();
    const env = { ...command?.env, LLM_COUNCIL_STAGE: request.stage };
    const child = spawn(program, args, { cwd, env, detached: process.platform !== "win32" });
    const endGroup = (): void => {
      try {
        if (child.pid) process.kill(process.platform === "win32" ? child.pid : -child.pid, "SIGKILL");
      } catch {
        // It has ended already.
      }
    };
    request.signal.addEventListener("abort", endGroup, { once: true });

    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => request.onDelta("text", text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-STDERR_KEPT);
    });
    // A program may exit without reading its input; its exit code says whether that was a fault.
    child.stdin.on("error", () => {}).end(transcriptOf(request.messages));
    child.on("error", ({ message }) => {
      resolve({
        ...failed(`cannot start ${program} (${message})`, `Check gateways.providers.${name}.command.`),
        unbilled: true,
      });
    });
    // What it left running would hold the pipes open.
    child.on("exit", endGroup);
    child.on("close", (code, signal) => {
      request.signal.removeEventListener("abort", endGroup);
      const said = stderr.trim() ? `: ${stderr.trim().replace(/\s+/g, " ")}` : "";
      const ending = `${program} exited with ${code ?? signal}${said}`;
      resolve(
        code === 0 ? { finish: "stop" } : failed(ending, "Run the command by hand, and check that it is logged in."),
      );
    });
  });
}

function transcriptOf(messages: readonly Message[]): string {
  const isConversation = messages.some(({ role }) => role === "assistant");
  return messages.map(({ role, content }) => (isConversation ? `[${role}]\n${content}` : content)).join("\n\n");
}
