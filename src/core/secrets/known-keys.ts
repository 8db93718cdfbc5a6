/** Withholds the user's own keys, whatever they look like, from whole texts and from texts that arrive in pieces. */
const KEY_PLACEHOLDER = "[key withheld]";

/** A shorter beginning of a key gives nothing away, and is more likely the beginning of a word. */
const MIN_WITHHELD_BEGINNING = 4;

const MIN_KEY_LENGTH = 8;
const USUAL_PLACEHOLDER =
  /^(?:password|postgres(?:ql)?|database|change-?me|anything|whatever|placeholder|not[-_ ]?(?:needed|required|used)|lm-?studio|llama[-.]?cpp|llm[-_]council|localhost)$/i;

/** Whether a configured key only fills its place, as `none` does. Hiding such a word would garble questions and answers. */
export function isPlaceholderKey(key: string): boolean {
  return key.length < MIN_KEY_LENGTH || USUAL_PLACEHOLDER.test(key);
}

export interface KeyStream {
  /** Returns what can be shown now. An ending that may be the beginning of a key is kept back. */
  push(piece: string): string;
  /** Returns what was kept back. If the text was cut off, that may be most of a key, and is withheld. */
  end(options: { isCutOff: boolean }): string;
}

export class KnownKeys {
  readonly #keys: readonly string[];
  readonly #pattern: RegExp;

  constructor(keys: readonly string[]) {
    const forms = keys.flatMap((key) => [
      key,
      JSON.stringify(key).slice(1, -1),
      encodeURIComponent(Buffer.from(key).toString()),
    ]);
    // Longest first, in case one begins with another.
    this.#keys = [...new Set(forms)].sort((a, b) => b.length - a.length);
    const escaped = this.#keys.map((key) => key.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.#pattern = new RegExp(escaped.join("|") || "(?!)", "g");
  }

  find(text: string): [start: number, end: number][] {
    if (!this.#keys.some((key) => text.includes(key))) return [];
    return Array.from(text.matchAll(this.#pattern), ({ 0: key, index }) => [index, index + key.length]);
  }

  withhold(text: string): string {
    // Most texts are the names of fields, which are shorter than any key.
    return text.length < (this.#keys.at(-1)?.length ?? Infinity) ? text : text.replace(this.#pattern, KEY_PLACEHOLDER);
  }

  /** For a text that may stop in the middle of a key. */
  withholdFromCutText(text: string): string {
    const stream = this.openStream();
    return stream.push(text) + stream.end({ isCutOff: true });
  }

  /** However the text is split, the pieces that come out add up to what `withhold` gives for the whole. */
  openStream(): KeyStream {
    let pending = "";
    return {
      push: (piece) => {
        const text = pending + piece;
        let keepFrom = this.#findUnfinishedKey(text, 0);
        for (const [start, end] of this.find(text))
          if (start < keepFrom && end > keepFrom) keepFrom = this.#findUnfinishedKey(text, end);
        pending = text.slice(keepFrom);
        return this.withhold(text.slice(0, keepFrom));
      },
      end: ({ isCutOff }) =>
        isCutOff && pending.length >= MIN_WITHHELD_BEGINNING ? KEY_PLACEHOLDER : this.withhold(pending),
    };
  }

  /** The first position, at or after `from`, from which more text could complete a key. Else the text's length. */
  #findUnfinishedKey(text: string, from: number): number {
    let first = text.length;
    for (const key of this.#keys) {
      let at = text.indexOf(key.charAt(0), Math.max(from, text.length - key.length + 1));
      while (at >= 0 && !key.startsWith(text.slice(at))) at = text.indexOf(key.charAt(0), at + 1);
      if (at >= 0) first = Math.min(first, at);
    }
    return first;
  }
}
