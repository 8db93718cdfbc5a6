/** Cuts a tool's output to a size, and says where it did. */
import { keepStart } from "../../core/rules/cut-text.js";
import { isRecord } from "../../core/rules/json.js";

const encoder = new TextEncoder();
const jsonByteLength = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Ids, labels and statuses are shorter than this, so they are never cut. */
const MIN_TRUNCATED_LENGTH = 120;
/** What the caller came for is the last to be cut. */
const FIELDS_TRUNCATED_LAST: readonly string[] = ["answer", "notices", "rationale", "blocking_issues"];

const OBJECT_TOO_LARGE =
  "The object is too large for one result. Call get_run with offset 0 to read its JSON in pages.";

/** As many whole characters from `offset` on as fit in so many bytes. */
export function readTextPage(
  text: string,
  offset: number,
  bytes: number,
): { text: string; next_offset: number | null } {
  // A caller may name an offset that is between the halves of a code point.
  const start = (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
  const rest = text.slice(start);
  const { read } = encoder.encodeInto(rest, new Uint8Array(bytes));
  // A page must not be empty, so a character that is longer than a page is split between its code points.
  const page = keepStart(rest, read) || rest.slice(0, read);
  return { text: page, next_offset: page.length < rest.length ? start + page.length : null };
}

/**
 * The same object if it is small enough. Otherwise secondary fields shrink toward `targetBytes`, and
 * all to `maxBytes`.
 */
export function shrinkResult(
  data: object,
  { targetBytes, maxBytes }: { targetBytes: number; maxBytes: number },
): object {
  const entries = Object.entries(data);
  // A shortened object might not fit its schema, so it is given whole or not at all.
  if ("object" in data && data.object !== null && data.object !== undefined) {
    const { object, ...others } = data;
    const bytes = jsonByteLength(object);
    if (bytes > maxBytes / 2)
      return { ...shrinkResult(others, { targetBytes, maxBytes }), object: null, next_step: OBJECT_TOO_LARGE };
    const shrunk = shrinkResult(others, { targetBytes, maxBytes: maxBytes - bytes });
    return shrunk === others ? data : { ...shrunk, object };
  }
  const [essential, secondary] = [true, false].map((isEssential) =>
    Object.fromEntries(entries.filter(([key]) => FIELDS_TRUNCATED_LAST.includes(key) === isEssential)),
  ) as [object, object];
  const kept = shrinkToBytes(essential, maxBytes * 0.8);
  const rest = shrinkToBytes(secondary, Math.min(targetBytes, maxBytes - jsonByteLength(kept)));
  return kept === essential && rest === secondary ? data : { ...data, ...kept, ...rest };
}

/** Texts are cut first, all to one length. Only when that is not enough do lists lose their ends. */
function shrinkToBytes(data: object, bytes: number): object {
  let shrunk = data;
  for (let length = Math.floor(bytes), items = 64; jsonByteLength(shrunk) > bytes && items >= 1; ) {
    if (length > MIN_TRUNCATED_LENGTH) length = Math.max(MIN_TRUNCATED_LENGTH, Math.floor(length * 0.8));
    else items /= 2;
    shrunk = truncateValues(data, length, items === 64 ? Infinity : Math.floor(items)) as object;
  }
  return shrunk;
}

function truncateValues(value: unknown, length: number, items: number): unknown {
  if (typeof value === "string") {
    const { text, next_offset } = readTextPage(value.slice(0, length + 2), 0, length);
    return next_offset === null ? value : `${text}… [${value.length - next_offset} more characters]`;
  }
  if (Array.isArray(value)) return value.slice(0, items).map((item) => truncateValues(item, length, items));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, truncateValues(field, length, items)]));
}
