/** Reads a short answer out of the words that models put around it: "The answer is B.", or "B, because…". */

const OPTION = String.raw`\([A-Za-z]\)|\[[A-Z]\]|[A-Z]\)?`;
const NUMBER = String.raw`[-−+]?\\?[$€£]?-?(?:\d{1,30}(?:,\d{3}){0,10}(?:\.\d{1,30})?|\.\d{1,30})(?:\/\d{1,30})?(?:%|°)?`;
const MATH = String.raw`\$[^$\n]{1,150}\$|\\\([^\n]{1,150}?\\\)`;
/** A value whose end can be told without understanding it. */
const VALUE_PATTERN = new RegExp(
  String.raw`^(?:(?:[Oo]ption|[Cc]hoice) )?(${NUMBER}|${MATH}|${OPTION}|[Yy]es|[Nn]o|[Tt]rue|[Ff]alse)(?![\w'’])(.*)$`,
);
const OPTION_PATTERN = new RegExp(`^(?:${OPTION})$`);

const BECAUSE_PATTERN = /(?<=\S)(?:,? \(?because|, since|, as)\b.*$/i;
/** After a value, these begin its explanation. */
const EXPLANATION_PATTERN =
  /^(?:[.!。]?$|,? \(?(?:because|since|as|given|due to|based on|which)\b|[.!:;,] (?:it|this|that|the|here|i)\b|。| ?[—–] ?\p{L}| - \p{L}{2}| \((?!mod|sqrt|or )\p{L}{3}[^()]*\)\.?$)/iu;
const NEXT_SENTENCE_PATTERN = /^[.!] \p{Lu}\S* \S+ \S/u;
const UNIT_PATTERN = /^(?: (?!(?:or|and|to|if|but|when|for|because|since|as|which|given)\b)[a-z]{1,20}){1,3}(?![a-z])/;
/** The option's own text may follow its letter, as in "B) Paris" or "B: Paris". */
const OPTION_TEXT_PATTERN = /^[).:] (?!or\b|and\b)\S/;

/** "B, Paris" names one option, but "B, C", "B, or Paris" and "C, Python, Rust" do not. */
const OPTION_TEXT_AFTER_COMMA_PATTERN =
  /^, (?!(?:or|and|but|yet|then|though|although|however|unless|if|maybe|perhaps|possibly|probably|no|wait)\b)(?:\p{L}{2}|\d)(?:(?! or | and )[^,.])*(?:\.|$)/iu;
const REJECTED_RIVAL_PATTERN = /^(?:,| and|, and) not \S|^; [A-Z] is (?:wrong|incorrect|not)\b/;
/** A small letter is also an article or a variable, so only the end of the sentence or a reason may follow it. */
const SMALL_OPTION_PATTERN = /^([a-j])(?=\)?(?:[.!]?$|[.!] \p{Lu}|,? (?:because|since) ))/u;
const IS_THE_ANSWER_PATTERN = /^ is (?:the|my) (?:final |correct )?answer[.!]?$/;
const QUOTED_VALUE_PATTERN = /^[*_"'“‘]([^\s*_"'”’]{1,30}?)(\.?)[*_"'”’](?!\w)/;

const removeEmphasis = (text: string): string => text.replace(/\*\*|`/g, "").trim();

/** The option, number, formula or yes or no with which a text begins, if all that follows it is explanation. */
export function readLeadingValue(text: string): string | null {
  const plain = removeEmphasis(text).replace(QUOTED_VALUE_PATTERN, "$1$2");
  const [, value, rest = ""] = VALUE_PATTERN.exec(plain) ?? [];
  if (!value) return SMALL_OPTION_PATTERN.exec(plain)?.[1] ?? null;
  if (IS_THE_ANSWER_PATTERN.test(rest) || REJECTED_RIVAL_PATTERN.test(rest)) return value;
  if (OPTION_PATTERN.test(value) && OPTION_TEXT_AFTER_COMMA_PATTERN.test(rest)) return value;
  const unit = /\d$/.test(value) ? (UNIT_PATTERN.exec(rest)?.[0] ?? "") : "";
  const after = rest.slice(unit.length);
  if (!EXPLANATION_PATTERN.test(after) && !NEXT_SENTENCE_PATTERN.test(after)) return null;
  return value + unit;
}

/** An answer that was labelled as one, without the reason that was given for it. */
export function removeExplanation(answer: string): string {
  return readLeadingValue(answer) ?? answer.replace(BECAUSE_PATTERN, "");
}

const ANSWER_IS_PATTERN =
  /(?:\b(?:the|my|our) (?:(?:final|correct|right|best|short|closest|most (?:likely|appropriate|accurate)) ){0,2}answer(?: (?:to|for) (?:this|the|your) (?:question|problem)| here| choice)?|\b(?:correct|right|best) (?:option|choice)|\bmy (?:final )?choice|^(?:final |correct )?answer) (?:is|would be|must be|should be)(?:,? (?:therefore|thus|clearly),?)?:? |\bI(?: would| will|['’]d|['’]ll)? (?:choose|pick|select|go with) (?=\W{0,3}(?:option |choice )?\(?[A-Z]\b)|^answer ?[-–—=] |答案(?:是|为|[:：])[:：]? ?/gi;
const OPTION_IS_CORRECT_PATTERN =
  /(?:^|[.!] |\b(?:[Ss]o|[Tt]hus|[Tt]herefore|[Hh]ence|I think|I believe),? )(?:[Oo]ption |[Cc]hoice )?(\([A-Z]\)|[A-Z]) is (?:correct|the (?:correct|right|best) (?:answer|option|choice))(?:[.!]?$|(,? (?:because|since|as)\b))/g;
/** In a sentence with one of these, an answer is supposed, denied or attributed to someone else. */
const HEDGE_PATTERN =
  /\b(?:if|whether|unless|suppose|assum\w+|not|never|doubt|might|says?|said|claims?|thinks|thought|argues?|Responses?|at first|tempting|naive(?:ly)?)\b|(?<!\b(?:I|we)(?: \w{1,12})? )\b(?:think|believe[sd]?|expect|guess)\b|n['’]t\b|["“]$/i;
/** What comes before one of these is a premise, and its "not" or "assuming" does not hedge the answer. */
const PREMISE_PATTERN =
  /^(?:.*,? (?:so|thus|therefore|hence)\b|(?:since|because|as|given|assuming)\b.*, |.*, (?:and|but) $)/i;
export const RETRACTION_PATTERN = /\b(?:wait|actually|correction|on second thought|cannot tell)\b/i;
/** Within a reason, "actually" and "wait" are ordinary words unless they are set off. */
const REASON_PATTERN = /\b(?:because|since) [^.!?,;…—]*/g;
const RETRACTION_IN_REASON_PATTERN = /\b(?:wait|actually)(?:$| \(?[A-Z]\b)|on second thought|cannot tell/;
/** A later sentence that puts another option in the place of the stated one. */
const OTHER_OPTION_PATTERN =
  /[.!;,] (?:(?:[Bb]ut |However, )?[Ii]t(?: is|['’]s) (?:really )?([A-Z])[.!]|(?:[Bb]ut|However,) ([A-Z]) (?:fits better|is (?:better|correct|right)))/;

/** A name or a category: capitalised words, or one word that is not a remark about the answer. */
const NAME_PATTERN =
  /^["“]?(\p{Lu}[\p{L}-]{1,30}(?: \p{Lu}[\p{L}-]{1,30}){0,3}|\p{L}[\p{L}-]{1,30})["”]?(?:[.!]["”]?(?: .*)?)?$/u;
const REMARK_PATTERN =
  /^(?:not|un(?:clear|known|certain)|ambiguous|simple|easy|obvious|clear|straightforward|complex|complicated|nuanced|subtle|subjective|(?:in)?correct|right|wrong|(?:in)?complete|above|below|here|this|that|it|maybe)$/i;

/**
 * The answer that the last such sentence of these lines states. Unlike a labelled answer it must be a bare value, since
 * "The answer is to add an index" begins an explanation.
 */
export function readAnswerSentence(lines: readonly string[]): string | null {
  // The value may stand on the line after "the answer is".
  const joined = lines
    .map(removeEmphasis)
    .join("\n")
    .replace(/(\banswer is:?)\n/gi, "$1 ");
  const reasonedOptions = new Set<string>();
  for (const line of joined.split("\n").toReversed()) {
    const match = [...line.matchAll(ANSWER_IS_PATTERN)].at(-1);
    if (match) {
      const opening = line
        .slice(0, match.index)
        .split(/[.!?] /)
        .at(-1) as string;
      const stated = line.slice(match.index + match[0].length);
      const isOwn = !HEDGE_PATTERN.test(opening.replace(PREMISE_PATTERN, ""));
      const value = isOwn && !line.startsWith(">") && !isRetracted(stated) ? readStatedValue(stated) : null;
      const other = OTHER_OPTION_PATTERN.exec(stated)?.slice(1).find(Boolean);
      return other && !value?.includes(other) ? null : value;
    }
    for (const [, option = "", reason] of line.matchAll(OPTION_IS_CORRECT_PATTERN)) {
      if (!reason) return option;
      reasonedOptions.add(option);
    }
    if (isRetracted(line)) return null;
  }
  // A reply that goes through the options may call several of them correct.
  return reasonedOptions.size === 1 ? ([...reasonedOptions][0] as string) : null;
}

function isRetracted(text: string): boolean {
  return RETRACTION_PATTERN.test(
    text.replace(REASON_PATTERN, (reason) => (RETRACTION_IN_REASON_PATTERN.test(reason) ? reason : "")),
  );
}

function readStatedValue(stated: string): string | null {
  const leading = readLeadingValue(stated);
  if (leading) return leading;
  const [, value = "", rest = ""] = VALUE_PATTERN.exec(stated) ?? [];
  if (OPTION_PATTERN.test(value) && OPTION_TEXT_PATTERN.test(/[)\]]$/.test(value) ? `)${rest}` : rest)) return value;
  const name = NAME_PATTERN.exec(stated.replace(BECAUSE_PATTERN, ""))?.[1];
  return name && !REMARK_PATTERN.test(name) ? name : null;
}
