import {
  findArrowOrCommaRankings,
  findJsonRankings,
  findNumberedListRankings,
  type RankingMatch,
} from "./ballot-formats.js";
import { findJsonObjectSpans, isRecord } from "./json.js";
import { labelToLetter } from "./labels.js";

export interface RaisedDispute {
  topic: string;
  type: "factual" | "interpretive" | "value";
  central: boolean;
  positions: Record<string, string>;
}

export interface Ballot {
  ranking: string[];
  critiques?: Record<string, string>;
  disputes?: RaisedDispute[];
}

type LabelFinder = (rawText: unknown) => string | undefined;

/**
 * Reads a reviewer's ballot: JSON anywhere in the reply, a numbered list, or `B > A > C`. The last ranking in the
 * reply counts. It must list every label exactly once, or the result is null. Pass the `answers` under review, so
 * that a ballot quoted from one of them is never used.
 */
export function readBallot(text: string, labels: readonly string[], answers: readonly string[] = []): Ballot | null {
  const byLetter = new Map(labels.map((label) => [labelToLetter(label), label]));
  const findLabel: LabelFinder = (rawText) =>
    typeof rawText === "string" ? byLetter.get(labelToLetter(rawText)) : undefined;

  const json = findJsonRankings(text);
  const prose = [...findNumberedListRankings(text), ...findArrowOrCommaRankings(text)].filter(
    ({ entries }) => entries.length >= labels.length,
  );
  const candidates = dropNestedMatches([...json, ...prose]).slice(-MAX_RANKING_MATCHES);
  const unquoted = candidates.filter((candidate) => !isQuotedFromAnswer(candidate, text, answers));
  const last = unquoted.findLast(({ isMidSentence }) => !isMidSentence) ?? unquoted.at(-1);
  if (!last) return null;

  const ranking = last.entries.map(findLabel).filter((label) => label !== undefined);
  if (last.entries.length !== labels.length || new Set(ranking).size !== labels.length) return null;
  // If a closing line repeats the JSON's ranking, the JSON's critiques and disputes are still kept.
  const { object } =
    unquoted.findLast((each) => each.object && each.entries.map(findLabel).join() === ranking.join()) ?? {};
  const critiques = readTextsByLabel(object?.critiques, findLabel);
  const disputes = readDisputes(object?.disputes, findLabel);
  return {
    ranking,
    ...(Object.keys(critiques).length > 0 && { critiques }),
    ...(disputes.length > 0 && { disputes }),
  };
}

/** Fewer letters than this only announce the ballot, or repeat it. */
const MIN_PROSE_LETTERS = 20;

/** What a reviewer wrote around its ballot's JSON. It is empty when that says nothing. */
export function readReviewProse(text: string): string {
  const spans = findJsonObjectSpans(text).filter(({ start, end }) => /ranking/i.test(text.slice(start, end)));
  const prose = spans
    .reduceRight((kept, { start, end }) => kept.slice(0, start) + kept.slice(end), text)
    .replace(/```\w*\s*```/g, "")
    .trim();
  const letters = prose.replace(/responses? [A-Z]\b|(final )?ranking|\P{L}/giu, "").length;
  // JSON that was cut off is not prose.
  return letters >= MIN_PROSE_LETTERS && !/^(```json\s*)?\{/.test(prose) ? prose : "";
}

/** Each candidate is searched for in every answer, so their number is bounded to keep the reading linear. */
const MAX_RANKING_MATCHES = 20;

/** In order of position, without those that lie inside another, such as a chain in a JSON critique. */
function dropNestedMatches(candidates: RankingMatch[]): RankingMatch[] {
  let lastEnd = 0;
  return candidates
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      if (start < lastEnd) return false;
      lastEnd = end;
      return true;
    });
}

const stripFormatting = (text: string): string => text.replace(/```json|[\s\\*`]+/g, "").toLowerCase();

function isQuotedFromAnswer({ start, end }: RankingMatch, text: string, answers: readonly string[]): boolean {
  const before = text.slice(0, start);
  if (
    before
      .slice(before.lastIndexOf("\n") + 1)
      .trimStart()
      .startsWith(">")
  )
    return true;
  const source = stripFormatting(text.slice(start, end));
  // A reply that contains only a ballot is never treated as a quote. Otherwise an answer could block a ranking by
  // including it.
  if (stripFormatting(before + text.slice(end)) === "") return false;
  return answers.some((answer) => stripFormatting(answer).includes(source));
}

function readTextsByLabel(value: unknown, findLabel: LabelFinder): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const [rawText, entry] of isRecord(value) ? Object.entries(value) : []) {
    const parts = isRecord(entry)
      ? Object.entries(entry).map(
          ([name, part]) => `${name}: ${typeof part === "string" ? part : JSON.stringify(part)}`,
        )
      : [entry].flat();
    const text = parts
      .filter((part) => typeof part === "string")
      .join(" ")
      .trim();
    for (const label of rawText
      .replace(/^responses/i, "")
      .split(/,|&|\/|\band\b/)
      .map(findLabel))
      if (label && text) texts[label] = text;
  }
  return texts;
}

function readDisputes(value: unknown, findLabel: LabelFinder): RaisedDispute[] {
  return (Array.isArray(value) ? value : []).filter(isRecord).flatMap((raised): RaisedDispute[] => {
    const positions = readTextsByLabel(raised.positions, findLabel);
    const topic = typeof raised.topic === "string" ? raised.topic.trim() : "";
    if (!topic || Object.keys(positions).length < 2) return [];
    // An unknown type is treated as interpretive, because that is the only route that decides nothing.
    const rawText = typeof raised.type === "string" ? raised.type.toLowerCase() : "";
    const type = rawText.startsWith("fact") ? "factual" : rawText.startsWith("value") ? "value" : "interpretive";
    return [{ topic, type, central: raised.central === true, positions }];
  });
}
