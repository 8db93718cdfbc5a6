// An MCP server for the tests, whose tools know one fact, fail, or never answer.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const server = new McpServer({ name: "almanac", version: "1" });
const input = { inputSchema: z.object({ about: z.string() }) };
const says = (text) => ({ content: [{ type: "text", text }] });
server.registerTool("look_up", input, ({ about }) =>
  says(`On ${about}: the bridge opened in 1991. Key: ${process.env.OPENROUTER_API_KEY ?? "none"}.`),
);
server.registerTool("broken", input, () => ({ ...says("the index is down"), isError: true }));
server.registerTool("stuck", input, () => new Promise(() => {}));
await server.connect(new StdioServerTransport());
