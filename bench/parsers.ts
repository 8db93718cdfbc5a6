/** npx tsx bench/parsers.ts [NAME…]: fuzzes every parser that reads a model's text, and shows how its time grows with the input. */

import { renderMarkdown } from "../src/cli/terminal/markdown.js";
import { parseMarkdown } from "../src/core/markdown/parse.js";
import { toQuotedMarkdown } from "../src/core/markdown/portable.js";
import { listStatedDecisions, statesApproval } from "../src/core/rules/approval.js";
import { readBareAnswer } from "../src/core/rules/bare-answer.js";
import { checkCitations, locateCitations } from "../src/core/rules/citations.js";
import { findLastCodeBlock } from "../src/core/rules/code-block.js";
import { isBlank, isEcho } from "../src/core/rules/echo.js";
import { readJsonAnswer } from "../src/core/rules/json-answer.js";
import { findStandaloneCapitalLetters, rewriteLabels } from "../src/core/rules/labels.js";
import { findQuotation } from "../src/core/rules/quotes.js";
import { seededRandom } from "../src/core/rules/random.js";
import { splitAtLoneClosingTag } from "../src/core/rules/reasoning-guess.js";
import { readCheckResult, readCritiqueIssues, readJudgement, readRevision } from "../src/core/rules/replies.js";
import { ThinkTagSplitter } from "../src/core/rules/think-tags.js";
import { findMatch } from "../src/core/search/match.js";
import { listIndexTerms } from "../src/core/search/terms.js";
import { parseLocation } from "../src/gate/findings/locations.js";
import { isHarmlessProse, namesUnlistedHarm, statesRejection } from "../src/gate/findings/objections.js";
import { readFindingsReply } from "../src/gate/findings/reply.js";
import { fenced, readBallot, readShortAnswer, sameAnswer, selfMasker, unsupportedClaims } from "../src/index.js";
import { parseProviderError } from "../src/providers/error-body.js";
import { createEventReader } from "../src/providers/server-events.js";
import { readToolCallsInText } from "../src/providers/text-tool-calls.js";

const mask = selfMasker(["acme/owl-2"]);
const inPieces = (text, size) =>
  Array.from({ length: Math.ceil(text.length / size) }, (_, index) => text.slice(index * size, (index + 1) * size));
const ALL_PARSERS = {
  ballots: (text) => readBallot(text, ["A", "B", "C"], [text]),
  findings: readFindingsReply,
  "short answers": (text) => sameAnswer(readShortAnswer(text) ?? text, text),
  "think tags": (text) => {
    const splitter = new ThinkTagSplitter();
    for (const piece of inPieces(text, 7)) splitter.push(piece);
    return splitAtLoneClosingTag(text, () => false);
  },
  masking: mask,
  labels: (text) => rewriteLabels(text, new Map([["A", "B"]]), findStandaloneCapitalLetters([text])),
  fences: (text) => fenced([{ title: "t", text }]),
  claims: (text) => unsupportedClaims(text, [text]),
  "other replies": (text) => [
    readRevision(text),
    readCritiqueIssues(text),
    readCheckResult(text),
    readJudgement(text, ["A"]),
  ],
  citations: (text) => checkCitations(text, [{ uri: "a", title: "a", text }]),
  markdown: (text) => parseMarkdown(text, locateCitations),
  "markdown export": toQuotedMarkdown,
  "markdown terminal": (text) => renderMarkdown(text, (_, plain) => plain, 100),
  search: (text) => [[...listIndexTerms(text)], findMatch([{ place: "", text }], ["a", "zebra"])],
  "JSON answers": (text) => readJsonAnswer({ text, truncated: false }),
  "bare answers": readBareAnswer,
  "code blocks": findLastCodeBlock,
  echoes: (text) => [isBlank(text), isEcho(text, [{ role: "user", content: [{ type: "text", text }] }], "review")],
  quotations: (text) => findQuotation([{ uri: "a", title: "a", text }], `${text.slice(0, 200)} zebra`),
  approvals: (text) => [statesApproval(text), listStatedDecisions(text)],
  objections: (text) => [statesRejection(text), namesUnlistedHarm(text), isHarmlessProse(text)],
  locations: parseLocation,
  "provider errors": (text) => parseProviderError(400, text),
  "server events": (text) => {
    const reader = createEventReader(() => {});
    for (const piece of inPieces(`data: ${text}`, 1000)) reader.feed(Buffer.from(piece));
    reader.end();
  },
  "tool calls in text": (text) =>
    readToolCallsInText({
      async send({ onDelta }) {
        for (const piece of inPieces(text, 7)) onDelta("text", piece);
        return { finish: "stop" };
      },
    }).send({ messages: [], tools: [{ name: "a" }], onDelta() {} }),
};
const names = process.argv.slice(2);
const PARSERS = Object.fromEntries(
  Object.entries(ALL_PARSERS).filter(([name]) => names.length === 0 || names.some((start) => name.startsWith(start))),
);
if (Object.keys(PARSERS).length === 0) throw new Error(`Choose from ${Object.keys(ALL_PARSERS).join(", ")}.`);

// biome-ignore format: a table of fragments
const PIECES = [
  "{", "}", "[", "]", '"', "\\", ":", ",", " ", "\n", "\t", "`", "```", "```json\n", "*", "1", "1,000", "1.", "a", "A", "A > ", "A, ", "-", "'",
  '{"', '{"a":', '{"ranking":', '"ranking":[', '{"ranking":["A","B","C"]}', "{ranking:[A]}", '{"findings":[', '{"findings":[]}', '{"severity":"critical"},',
  '{"text":"', "{pass:1 1}", "1. Response A\n", "Response A, ", "Answer:", '"answer":"', "\\boxed{", "<think>", "</think>", "<", "I am ", "I am Owl ",
  "As a ", "Owl 2 ", "gpt-", "https://", "\u0000", "\ud800",
  "$", "$a ", "$$", "\\(", "\\[", "**a ", "*a ", "_a ", "~~", "> ", "- ", "- a\n", "a\n", "|a|b|\n|-|-|\n|1|2|3|\n", "[^1]: a\n", "[a](", '[a: "', "東", "\u200b ", "a@",
  "<tool_call>", '<tool_call>{"name":"a"}</tool_call>', "<|a|>", "not ", "approved ", "a:1", "\r",
];

const CASES = 20_000;
let thrown = 0;
for (let seed = 0; seed < CASES; seed++) {
  const text = Array.from(
    { length: 1 + (seed % 40) },
    (_, index) => PIECES[Math.floor(seededRandom(seed, index) * PIECES.length)],
  ).join("");
  for (const [name, parse] of Object.entries(PARSERS)) {
    try {
      await parse(text);
    } catch (error) {
      if (thrown++ < 10) console.log(`${name} threw on ${JSON.stringify(text)}: ${error}`);
    }
  }
}
console.log(`${CASES} random texts through each of ${Object.keys(PARSERS).length} parsers: ${thrown} threw`);

async function cpuMs(parse, text) {
  let least = Infinity;
  for (let repeat = 0; repeat < 3; repeat++) {
    const before = process.cpuUsage();
    await parse(text);
    const { user, system } = process.cpuUsage(before);
    least = Math.min(least, (user + system) / 1000);
  }
  return least;
}

// Each fragment repeated, bare and inside what the parsers look for. Linear growth is 10, and quadratic 100.
const FRAMES = [
  (body) => body,
  (body) => `{"ranking":["A"],"findings":[],"text":1,"pass":${body}}`,
  (body) => `<think>I am ${body}`,
];
const NOISE_MS = 0.5;
const rows = [];
for (const [parser, parse] of Object.entries(PARSERS)) {
  // Markdown of over 100,000 characters is not parsed.
  const size = parser.startsWith("markdown") ? 9000 : 40_000;
  const trials = [];
  for (const piece of PIECES)
    for (const frame of FRAMES) {
      const small = await cpuMs(parse, frame(piece.repeat(size / piece.length)));
      const large = await cpuMs(parse, frame(piece.repeat((10 * size) / piece.length)));
      trials.push({ piece, growth: large / Math.max(small, NOISE_MS), large });
    }
  const [steepest] = trials.toSorted((a, b) => b.growth - a.growth);
  const [slowest] = trials.toSorted((a, b) => b.large - a.large);
  rows.push({
    parser,
    "worst growth for 10× the input": Math.round(steepest.growth),
    on: steepest.piece,
    "slowest ms": Math.round(slowest.large),
    "slowest on": slowest.piece,
  });
}
console.table(rows);
process.exitCode = thrown > 0 ? 1 : 0;
