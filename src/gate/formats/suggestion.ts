import type { Finding } from "../result.js";

const MAX_SUGGESTION_LENGTH = 10_000;

const UNSAFE_PATTERNS: readonly RegExp[] = [
  // What the models were shown in place of a secret, an invisible character or a raw byte would be written over the real one.
  /\[(?:secret|key) withheld\]|<U\+[\da-f]{4}>|<0x[\da-f]{2}>/i,
  // These end the fence that a forge, or reviewdog, puts around it.
  /```|^[^\S\r\n\u2028\u2029]*~~~/m,
  // Bots read a comment's raw lines, fenced or not.
  /^[^\S\r\n\u2028\u2029]*(?:\/[a-z][\w-]*(?:\s|$)|@\w)|<!-- llm-council/im,
  // The person who commits it could not see these.
  /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u,
];

/** The finding's fix, if it is safe to offer for one click. An empty text means that there is none. */
export function committableSuggestion({
  suggestion,
  location,
  location_verified,
  location_removed,
}: Finding): string | null {
  if (typeof suggestion !== "string" || !location_verified || location_removed || !/:\d+$/.test(location ?? ""))
    return null;
  const text = suggestion.replaceAll("\r\n", "\n").replace(/\n$/, "");
  return !text.trim() || text.length > MAX_SUGGESTION_LENGTH || UNSAFE_PATTERNS.some((pattern) => pattern.test(text))
    ? null
    : text;
}
