/**
 * Which stars are emphasis. Standard Markdown pairs any two that it can, and so drops those of `a**2 + b**2`,
 * `COUNT(*)` and a glob, while it misses bold text that ends in Chinese punctuation. When in doubt a star stays.
 */

const MAX_EMPHASIS_LENGTH = 2000;
/** What may stand before one star that opens, and before two. Chinese and Japanese put no space before bold text. */
const BEFORE_ONE_PATTERN = /^$|[\s("'“‘[—–*_~\u3000-\u303f\uff00-\uff1f]/;
const OPERAND_PATTERN = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\d)\]}^\\]/u;

/** The length of the emphasised text that `text` opens, its stars included, or null if its first stars are only stars. */
export function measureEmphasis(before: string, text: string, stars: number): number | null {
  const inner = text.slice(stars, stars + MAX_EMPHASIS_LENGTH);
  const isPath = /^[/.]/.test(inner);
  const opens =
    stars === 1
      ? BEFORE_ONE_PATTERN.test(before) && /^[\p{L}\p{N}"'“‘([$~¿¡\u2e00-\u2e2d]/u.test(inner)
      : stars <= 3 && !OPERAND_PATTERN.test(before) && /^[^\s)]/.test(inner) && !(isPath && before === "/");
  if (!opens) return null;
  for (const { 0: run, index } of inner.matchAll(/\*+/g)) {
    // Three stars close both kinds at once, as in `**bold and *soft***`.
    if (run.length !== stars && run.length !== 3) continue;
    const [last = "", next = ""] = [inner[index - 1], inner[index + run.length]];
    // These open something themselves, so the first stars were those of `**kwargs` or of a glob.
    if (/\s/.test(last) && /\S/.test(next) && run.length === stars) return null;
    const closes =
      stars === 1
        ? /[^\s^(/\\_{]/.test(last) && !/[\p{L}\p{N}(]/u.test(next) && isBalanced(inner.slice(0, index))
        : /\S/.test(last) &&
          !(isPath && [last, next].includes("/")) &&
          !(OPERAND_PATTERN.test(last) && /\d/.test(next)) &&
          !(/[,(]/.test(last) && /\w/.test(next));
    if (closes) return stars + index + run.length;
  }
  // As in `***Dune* is best**`.
  return stars === 3 ? measureEmphasis(before, text, 2) : null;
}

/** No bracket closes before it opens, or stays open. An interval such as `(0, 1]` counts as balanced. */
export function isBalanced(text: string): boolean {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[()[\]]/g)) {
    depth += "([".includes(bracket) ? 1 : -1;
    if (depth < 0) return false;
  }
  return depth === 0;
}
