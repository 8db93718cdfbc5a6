/** Browsers take a paragraph's direction from its first letter, so Arabic that opens with "React" comes out scrambled. */

export type Direction = "ltr" | "rtl";

const RTL_LETTER_PATTERN = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** That of most of its words. Undefined for a text with no letter, which follows its surroundings. */
export function detectDirection(text: string): Direction | undefined {
  const words = text.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  if (words.length === 0) return undefined;
  // Technical prose in Arabic or Hebrew is full of English terms, and the reverse is rare, so a tie goes right to left.
  return words.filter((word) => RTL_LETTER_PATTERN.test(word)).length * 2 >= words.length ? "rtl" : "ltr";
}

/** For plain text, which has no attribute for it: an invisible mark to put first, if the first letter would mislead. */
export function getDirectionMark(prose: string, shown: string): string {
  const direction = detectDirection(prose);
  if (!direction || direction === detectDirection(/\p{L}/u.exec(shown)?.[0] ?? "")) return "";
  return direction === "rtl" ? "\u200f" : "\u200e";
}
