/**
 * Turns text into the terms of the search index. The databases' own tokenisers differ, and neither splits Chinese or
 * Japanese, so both are given terms that are ready. Stored indexes hold them, so a change here needs a migration.
 */

const PLAIN_LETTERS = new Map(Object.entries({ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" }));
/** The accents of Latin, Greek and Cyrillic, the points and stretching of Hebrew and Arabic, and invisible characters. */
const ACCENT_PATTERN = /[\u0300-\u036f]|(?=\p{Mn})[\u0591-\u06ed]|\u0640|(?!\u200b)\p{Cf}/gu;
/** Scripts that put no space between words, or join particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const MAX_WORD_LENGTH = 40;
/** `C++` and `C#` are not `C`. */
const WORD_PATTERN = new RegExp(
  String.raw`(?<unspaced>[${UNSPACED}]{1,2000})|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,2000}[+#]{0,2}`,
  "gu",
);

export function foldForSearch(text: string): string {
  const lower = text.normalize("NFKD").toLowerCase().replace(ACCENT_PATTERN, "").normalize("NFC");
  return lower.replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS.get(letter) ?? letter);
}

function* splitWords(text: string): Generator<{ characters: string[]; isUnspaced: boolean }> {
  for (const { 0: word, groups } of foldForSearch(text).matchAll(WORD_PATTERN))
    yield { characters: [...word], isUnspaced: groups?.unspaced !== undefined };
}

const termAt = (characters: readonly string[], at: number, isUnspaced: boolean): string =>
  characters.slice(at, at + (isUnspaced ? 2 : MAX_WORD_LENGTH)).join("");

/** Each word, and each pair of unspaced characters. With `withEndings`, any part of a word finds it, and not only its start. */
export function* listIndexTerms(text: string, { withEndings = false } = {}): Generator<string> {
  for (const { characters, isUnspaced } of splitWords(text))
    for (let at = 0; at < (isUnspaced || withEndings ? characters.length : 1); at++)
      yield termAt(characters, at, isUnspaced);
}

const MAX_QUERY_LENGTH = 2000;
const MAX_QUERY_TERMS = 64;

/** A text matches if each of these begins one of its terms. */
export function listQueryTerms(query: string): string[] {
  const terms = [...splitWords(query.slice(0, MAX_QUERY_LENGTH))].flatMap(({ characters, isUnspaced }) =>
    Array.from({ length: isUnspaced ? Math.max(1, characters.length - 1) : 1 }, (_, at) =>
      termAt(characters, at, isUnspaced),
    ),
  );
  return [...new Set(terms)].slice(0, MAX_QUERY_TERMS);
}
