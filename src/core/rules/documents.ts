/** The files and the evidence that the user gave, with this question or with an earlier one of the conversation. */
import type { ToolStep } from "../schema/caller.js";
import type { Brief, Plan } from "../schema/plan.js";
import type { ConversationTurn, Evidence } from "../schema/request.js";
import { type FencedBlock, fenced, splitFenced } from "./fence.js";

export function documentBlocks({ attachments, evidence }: Brief): FencedBlock[] {
  return [
    ...attachments.map(({ name, content }) => ({ title: `File: ${name}`, text: content })),
    ...evidence.map(({ source, content }) => ({ title: `Evidence: ${source}`, text: content })),
  ];
}

/** One step of the caller's tool loop as material, for a model that is not to continue it. */
export function toolStepBlocks({ calls }: ToolStep): FencedBlock[] {
  return calls.flatMap(({ name, input, output }) => [
    { title: `The assistant's call of ${name}`, text: JSON.stringify(input) },
    { title: `The result of ${name}`, text: output },
  ]);
}

/** The name that the user gave a document, from its block's title. */
export function documentName(title: string): string {
  return title.replace(/^(?:File|Evidence|Source): /, "");
}

/** An earlier question is kept as the members were sent it: its documents, and then its words. */
export function writeQuestionTurn(documents: readonly FencedBlock[], words: string): ConversationTurn {
  return { role: "user", content: documents.length > 0 ? `${fenced(documents)}\n\n${words}` : words };
}

export function readTurn({ role, content }: ConversationTurn): { documents: FencedBlock[]; words: string } {
  const { blocks, rest } = role === "user" ? splitFenced(content) : { blocks: [], rest: content };
  return { documents: blocks, words: rest };
}

/** The names of the earlier turns' documents and images that a brief still holds. */
export function listEarlierFiles({ history, images = [] }: Brief): string[] {
  const documents = history.flatMap((turn) => readTurn(turn).documents).map(({ title }) => documentName(title));
  return [...new Set([...documents, ...images.flatMap(({ name, earlier }) => (earlier ? name : []))])];
}

/** What the user supplied that may settle a factual dispute. */
export function listUserEvidence(plan: Plan, brief: Brief): Evidence[] {
  if (!plan.attachments_are_evidence) return brief.evidence;
  const earlier = brief.history.flatMap((turn) => readTurn(turn).documents);
  return [
    ...brief.evidence,
    ...brief.attachments.map(({ name, content }) => ({ source: name, content })),
    ...earlier.map(({ title, text }) => ({ source: documentName(title), content: text })),
  ];
}
