/** What a run's prompts would cost at a provider that caches them, as a share of their cost with no cache. */
import type { Call } from "./provider.js";

const READ_PRICE = 0.1;
const WRITE_PRICE = 1.25;

/** A request as its provider reads it, and the places in that text where a cache mark stands. */
function serialize({ body }: Call, schemaComesFirst: boolean): { text: string; marks: number[]; ends: number[] } {
  let text = JSON.stringify([body.tools, schemaComesFirst && body.response_format]);
  const [marks, ends] = [[], []];
  for (const { role, content, tool_calls } of body.messages) {
    text += `<${role}>`;
    for (const part of Array.isArray(content) ? content : [{ text: content ?? "" }]) {
      text += part.text ?? part.image_url.url;
      ends.push(text.length);
      if (part.cache_control || part.prompt_cache_breakpoint) marks.push(text.length);
    }
    text += JSON.stringify(tool_calls) ?? "";
  }
  return { text, marks, ends };
}

function countSameStart(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/**
 * `automatic`: any start that the same model was sent before costs a tenth. `marked`: only a start that ended in a mark
 * does, and only up to a mark. Writing it costs a quarter more, and a response schema counts as the prompt's start.
 * `earlier` are calls that have filled the cache, and are not billed here.
 */
export function shareBilled(
  calls: readonly Call[],
  cache: "automatic" | "marked",
  earlier: readonly Call[] = [],
): number {
  const kept = new Map<string, string[]>();
  let [billed, whole] = [0, 0];
  for (const call of [...earlier, ...calls]) {
    const { text, marks, ends } = serialize(call, cache === "marked");
    const before = kept.get(call.model) ?? [];
    const lastMark = marks.at(-1) ?? 0;
    const read =
      cache === "automatic"
        ? Math.max(0, ...before.map((each) => countSameStart(each, text)))
        : (ends.findLast((end) => end <= lastMark && before.includes(text.slice(0, end))) ?? 0);
    const written = cache === "marked" ? lastMark - read : 0;
    kept.set(call.model, [...before, ...(cache === "automatic" ? [text] : marks.map((end) => text.slice(0, end)))]);
    if (!calls.includes(call)) continue;
    billed += read * READ_PRICE + written * WRITE_PRICE + (text.length - read - written);
    whole += text.length;
  }
  return billed / whole;
}
