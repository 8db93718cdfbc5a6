import type { MessageInput } from "../schema/message.js";
import { hash32 } from "./random.js";

export interface FencedBlock {
  title: string;
  text: string;
}

/**
 * Wraps each untrusted text, unchanged, in a delimited block. The marker is derived from the texts and occurs in none
 * of them, so no text can close its own block or open another.
 */
export function fenced(blocks: readonly FencedBlock[]): string {
  const all = blocks.map((block) => block.title + block.text).join("");
  let value = hash32(all);
  const marker = (): string => value.toString(36).padStart(7, "0");
  while (all.includes(marker())) value = hash32(marker());
  return blocks
    .map(({ title, text }) => `<<<${marker()} ${title.replace(/\s+/g, " ")}>>>\n${text}\n<<<${marker()} end>>>`)
    .join("\n\n");
}

/** The blocks that `fenced` wrote at the start of a text, and what follows them. */
export function splitFenced(text: string): { blocks: FencedBlock[]; rest: string } {
  const blocks: FencedBlock[] = [];
  const marker = /^<<<[\da-z]{7} /.exec(text)?.[0];
  const closing = `\n${marker}end>>>`;
  let at = 0;
  while (marker && text.startsWith(marker, at)) {
    const titleEnd = text.indexOf(">>>\n", at);
    const end = titleEnd < 0 ? -1 : text.indexOf(closing, titleEnd + ">>>\n".length);
    if (end < 0) break;
    blocks.push({ title: text.slice(at + marker.length, titleEnd), text: text.slice(titleEnd + ">>>\n".length, end) });
    at = end + closing.length;
    if (text.startsWith("\n\n", at)) at += 2;
  }
  return { blocks, rest: text.slice(at) };
}

/**
 * Shared documents keep their markers from stage to stage, so a member that has seen one could write a false document
 * with it. In any other message such a marker is spoilt.
 */
export function spoilSharedMarkers<Each extends MessageInput>(messages: readonly Each[]): readonly Each[] {
  const shared = messages.flatMap(({ shared, content }) => (shared && typeof content === "string" ? content : []));
  const markers = new Set(shared.flatMap(listMarkers));
  if (markers.size === 0) return messages;
  const spoil = (text: string): string =>
    text.replace(/<<<[\da-z]{7} /g, (found) => (markers.has(found) ? "<<<copied " : found));
  return messages.map((each) =>
    each.shared || typeof each.content !== "string" ? each : { ...each, content: spoil(each.content) },
  );
}

/** The markers of blocks that were each fenced by itself. One that only stands inside a block is not among them. */
function listMarkers(text: string): string[] {
  const markers: string[] = [];
  for (
    let rest = text, split = splitFenced(rest);
    split.blocks.length > 0;
    rest = split.rest, split = splitFenced(rest)
  )
    markers.push(rest.slice(0, rest.indexOf(" ") + 1));
  return markers;
}
