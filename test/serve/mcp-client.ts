import { pathToFileURL } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { CLI } from "../support/world.js";

/** The official client, over HTTP to `url`, or else over standard I/O to the built command. */
export async function connect(
  testWorld,
  { era = "modern", url = "", args = ["mcp"], headers = {}, roots = undefined } = {},
) {
  const mode = era === "modern" ? { pin: "2026-07-28" } : "legacy";
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode }, capabilities: roots && { roots: {} } },
  );
  if (roots)
    client.setRequestHandler("roots/list", () => ({ roots: roots.map((root) => ({ uri: pathToFileURL(root).href })) }));
  await client.connect(
    url
      ? new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } })
      : new StdioClientTransport({
          command: process.execPath,
          args: [CLI, ...args],
          cwd: testWorld.cwd,
          env: testWorld.env,
          stderr: "ignore",
        }),
  );
  onTestFinished(() => client.close());
  // From here on, the client checks each result against its tool's output schema.
  const { tools } = await client.listTools();
  const use = async (name: string, input = {}, options = {}) => {
    const { content, structuredContent, isError = false } = await client.callTool({ name, arguments: input }, options);
    // biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever was returned
    return { text: content[0].text, data: structuredContent as any, isError };
  };
  return { client, tools, use };
}
