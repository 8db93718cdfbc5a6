/** What is searched of a run, and the passage that shows why it was found. */
import type { Result, SearchMatch } from "../schema/result.js";
import { foldForSearch } from "./terms.js";

export interface SearchedText {
  /** Where it stands, such as "the answer". */
  place: string;
  text: string;
}

export function listSearchedTexts({ question, answer, members, disputes, run_id }: Result): SearchedText[] {
  const ruling = disputes.find(({ resolution }) => resolution?.source === "user")?.resolution?.finding;
  return [
    { place: "the question", text: question },
    { place: "the answer", text: answer ?? "" },
    { place: "the ruling", text: ruling ?? "" },
    ...members.map((member) => ({ place: `the answer of ${member.name}`, text: member.answer ?? "" })),
    { place: "the run's id", text: run_id },
  ];
}

const LEAD_LENGTH = 50;
const PASSAGE_LENGTH = 200;
/** A long text is folded in pieces of this length. Each runs on into the next, so that no word is lost between two. */
const STEP_LENGTH = 1000;

/** The passage that holds the most terms. An earlier text wins a tie. */
export function findMatch(texts: readonly SearchedText[], terms: readonly string[]): SearchMatch | undefined {
  let best: (SearchedText & { from: number; score: number }) | undefined;
  const startsWord = terms.map((term) => new RegExp(`(?<![a-z])${term.replaceAll("+", "\\+")}`));
  for (const searched of texts)
    for (let from = 0; from < searched.text.length && best?.score !== terms.length * 2; from += STEP_LENGTH) {
      const folded = foldForSearch(searched.text.slice(from, from + STEP_LENGTH + PASSAGE_LENGTH));
      const score = terms.reduce(
        (sum, term, at) => sum + (startsWord[at]?.test(folded) ? 2 : +folded.includes(term)),
        0,
      );
      if (score > (best?.score ?? 0)) best = { ...searched, from, score };
    }
  if (!best) return undefined;
  const start = Math.max(0, best.from - LEAD_LENGTH);
  const end = best.from + STEP_LENGTH + 2 * PASSAGE_LENGTH;
  const characters = [...best.text.slice(start, end).replace(/\s+/g, " ").normalize("NFC")];
  const marks = markTerms(characters, terms);
  const countAfter = (at: number): number => new Set(marks.slice(at, at + PASSAGE_LENGTH - LEAD_LENGTH)).size;
  const first = marks.reduce(
    (found, mark, at) => (mark && (!marks[found] || countAfter(at) > countAfter(found)) ? at : found),
    0,
  );
  const lead = Math.max(0, first - LEAD_LENGTH);
  const firstSpace = lead > 0 ? characters.slice(lead, first).indexOf(" ") : -1;
  const from = lead + firstSpace + 1;
  const to = Math.min(characters.length, from + PASSAGE_LENGTH);

  const parts: SearchMatch["parts"] = [];
  const add = (text: string, is_match = false): void => {
    const last = parts.at(-1);
    if (last?.is_match === is_match) last.text += text;
    else parts.push({ text, is_match });
  };
  if (start + from > 0) add("…");
  for (let at = from; at < to; at++) add(characters[at] as string, marks[at] !== undefined);
  if (to < characters.length || end < best.text.length) add("…");
  return { place: best.place, parts };
}

/** For each character, the term that it is a part of. The middle of a word counts only if no word begins with the term. */
function markTerms(characters: readonly string[], terms: readonly string[]): (string | undefined)[] {
  const forms = characters.map(foldForSearch);
  const owners = forms.flatMap((form, index) => Array<number>(form.length).fill(index));
  const folded = forms.join("");
  const marks = characters.map((): string | undefined => undefined);
  for (const term of terms) {
    const places: number[] = [];
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + 1)) places.push(at);
    const starts = places.filter((at) => !/[a-z]/.test(folded[at - 1] ?? ""));
    for (const at of starts.length > 0 ? starts : places)
      marks.fill(term, owners[at], (owners[at + term.length - 1] as number) + 1);
  }
  return marks;
}
