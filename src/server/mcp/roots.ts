/** Asks a client for its workspace folders, in either version of the protocol. */
import { homedir } from "node:os";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type McpServer,
  type Root,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { ToolInput, ToolName } from "./tools.js";

const ROOTS_TIMEOUT_MS = 5000;

/** A client that is not tied to one project starts its servers in the home folder, or at the top of the file system. */
export function isProjectFolder(folder: string): boolean {
  return folder !== homedir() && dirname(folder) !== folder;
}

export function needsRoots(name: ToolName, input: unknown): boolean {
  const { files, repo, diff, cwd } = input as ToolInput<"verify">;
  if (name === "consult_council") return Boolean(files?.length || repo);
  return name === "verify" && (files ?? diff ?? cwd) === undefined && !isProjectFolder(process.cwd());
}

/** The folders, or a result that asks the client to make the same call again with them. */
export async function findRoots(
  { server }: McpServer,
  { envelope, inputResponses, signal }: ServerContext["mcpReq"],
): Promise<string[] | InputRequiredResult> {
  const modern = (envelope as Record<string, { roots?: object }> | undefined)?.[CLIENT_CAPABILITIES_META_KEY];
  if (!(modern ?? server.getClientCapabilities())?.roots) return [];
  if (!modern) {
    // A client that does not answer still has the working folder.
    const listed = await server.listRoots(undefined, { signal, timeout: ROOTS_TIMEOUT_MS }).catch(() => undefined);
    return toFolders(listed?.roots ?? []);
  }
  if (!inputResponses) return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
  const response = inputResponse(inputResponses, "roots");
  return toFolders(response.kind === "roots" ? response.roots : []);
}

function toFolders(roots: readonly Root[]): string[] {
  return roots.flatMap((root) => {
    try {
      return fileURLToPath(root.uri);
    } catch {
      // It is on another machine.
      return [];
    }
  });
}
