/** Asks a client for its workspace folders, in either version of the protocol. */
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
import type { ToolInput } from "./tools.js";

const ROOTS_TIMEOUT_MS = 5000;

/** The folders, or a result that asks the client to make the same call again with them. */
export async function findRoots(
  { server }: McpServer,
  { envelope, inputResponses, signal }: ServerContext["mcpReq"],
  { files, repo }: ToolInput<"consult_council">,
): Promise<string[] | InputRequiredResult> {
  if (!files?.length && !repo) return [];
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
