import {
  type CallToolResult,
  type InputRequiredResult,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { ZodType } from "zod";
import { VERSION } from "../../config/version.js";
import type { CouncilService } from "../service.js";
import { findRoots, needsRoots } from "./roots.js";
import { MCP_TOOLS, type ToolName } from "./tools.js";

export interface McpOptions {
  /** Called for each tool call and not before, so that listing the tools waits for nothing else to load. */
  service(): Promise<CouncilService>;
  /** The caller is not the user of this machine, and may name no path on it. */
  isRemote: boolean;
  /** Whether a request that ends early cancels its run. */
  cancelOnDisconnect: boolean;
  waitSeconds?: number;
}

/** One definition of the tools, for both transports and both versions of the protocol. */
export function createMcpServer(options: McpOptions): McpServer {
  const server = new McpServer(
    { name: "llm-council", version: VERSION },
    { capabilities: { tools: { listChanged: false } } },
  );
  for (const name of Object.keys(MCP_TOOLS) as ToolName[]) {
    const call = async (input: unknown, { mcpReq }: ServerContext): Promise<CallToolResult | InputRequiredResult> => {
      const roots = !options.isRemote && needsRoots(name, input) ? await findRoots(server, mcpReq) : [];
      if (!Array.isArray(roots)) return roots;
      return (await import("./handlers.js")).callTool(name, input, { ...options, request: mcpReq, roots });
    };
    server.registerTool<ZodType, ZodType>(name, MCP_TOOLS[name], call);
  }
  return server;
}
