/** What a request needs so that its provider reads the start of it from a cache. */
import { createHash } from "node:crypto";
import { getMessageText, type MultipartMessage } from "../core/schema/message.js";
import type { ModelCapabilities } from "./capabilities.js";
import type { ModelRequest } from "./model.js";

/** Anthropic refuses a fifth mark. Of each kind, the last is written and the one before it is what can be read. */
const MARKS_OF_EACH_KIND = 2;

export function limitCacheMarks(
  messages: readonly MultipartMessage[],
  { cacheBreakpoints }: ModelCapabilities,
): readonly MultipartMessage[] {
  // OpenAI takes no breakpoint on an assistant's turn.
  const marked = messages.filter(({ cache, role }) => cache && !(cacheBreakpoints && role === "assistant"));
  const kept = [true, undefined].flatMap((kind) =>
    marked.filter(({ shared }) => shared === kind).slice(-MARKS_OF_EACH_KIND),
  );
  return messages.map((message) => (message.cache && !kept.includes(message) ? { ...message, cache: false } : message));
}

const findSharedDocuments = (messages: readonly MultipartMessage[]): MultipartMessage | undefined =>
  messages.find(({ shared, cache }) => shared && cache);

/**
 * With a schema in front of them, the documents would be billed in full again. A ballot, a critique and a revision are
 * read leniently and repaired if need be, so they can do without.
 */
export function schemaWouldMissCache({ stage, shape, messages }: ModelRequest, model: ModelCapabilities): boolean {
  const canDoWithout = (stage === "review" || stage === "revise") && !shape?.isCallers;
  return model.schemaPrecedesPrompt && canDoWithout && findSharedDocuments(messages) !== undefined;
}

/** OpenRouter sends the requests of one session to one upstream, which is where the cache is. */
export function getCacheSessionId(messages: readonly MultipartMessage[]): string | undefined {
  const first = findSharedDocuments(messages) && messages.find(({ shared }) => shared);
  return first && createHash("sha256").update(getMessageText(first)).digest("hex").slice(0, 32);
}
