/** Many chat templates refuse a conversation unless the user and the assistant take turns. */
import { getMessageText, type MessagePart, type MultipartMessage, partsOfType } from "../core/schema/message.js";

/**
 * Joins neighbouring messages of one role. With `keepsCacheMarks`, a message that ends a cached prefix stays apart:
 * the providers that take such marks join turns themselves.
 */
export function joinTurns(messages: readonly MultipartMessage[], keepsCacheMarks = false): MultipartMessage[] {
  const joined: MultipartMessage[] = [];
  for (const message of messages) {
    const previous = joined.at(-1);
    if (
      previous?.role !== message.role ||
      (keepsCacheMarks && (previous.cache || previous.shared)) ||
      [previous, message].some(hasProviderData)
    )
      joined.push(message);
    else joined[joined.length - 1] = { ...message, content: joinParts(previous, message) } as MultipartMessage;
  }
  return joined;
}

/** It describes the parts of that one turn, and may be signed. */
function hasProviderData(message: MultipartMessage): boolean {
  return message.role === "assistant" && message.provider_data !== undefined;
}

function joinParts(first: MultipartMessage, second: MultipartMessage): MessagePart[] {
  const [last, next] = [first.content.at(-1), second.content[0]];
  if (last?.type !== "text" || next?.type !== "text") return [...first.content, ...second.content];
  const text = `${last.text}\n\n${next.text}`;
  return [...first.content.slice(0, -1), { type: "text", text }, ...second.content.slice(1)];
}

/** The strictest templates have no system role, and want the user to speak first. */
export function needsPlainTurns(messages: readonly MultipartMessage[]): boolean {
  return messages[0]?.role !== "user" || messages.some(({ role }) => role === "system");
}

/**
 * Instructions, and anything that the assistant said before the user spoke, become part of the user's turns. A tool
 * call stays, since its result follows.
 */
export function toPlainTurns(messages: readonly MultipartMessage[]): MultipartMessage[] {
  const firstUserTurn = messages.findIndex(({ role }) => role === "user");
  // A message that ends a cached prefix would not be joined to its neighbour.
  return messages.map(({ cache: _cache, shared: _shared, ...message }, index) => {
    const isGreeting =
      message.role === "assistant" && index < firstUserTurn && partsOfType(message, "tool_call").length === 0;
    if (message.role !== "system" && !isGreeting) return message;
    const text = `${isGreeting ? "You said earlier: " : ""}${getMessageText(message)}`;
    return { role: "user", content: [{ type: "text", text }] };
  });
}
