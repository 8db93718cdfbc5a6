/** What the chairman is asked. */

import { documentBlocks } from "../../core/rules/documents.js";
import { type FencedBlock, fenced } from "../../core/rules/fence.js";
import { selfMasker } from "../../core/rules/mask.js";
import { createResponseSchema, strictObjectSchema } from "../../core/rules/response-schema.js";
import { estimateTokens } from "../../core/rules/tokens.js";
import type { ResponseSchema } from "../../core/schema/call.js";
import type { Message } from "../../core/schema/message.js";
import type { Attachment } from "../../core/schema/request.js";
import type { Run } from "../../runtime/run.js";
import { joinParagraphs, UNTRUSTED_TEXT_WARNING } from "../../stages/prompt.js";
import { findSharedPrefix } from "../../stages/shared-prefix.js";
import type { CouncilFinding } from "../findings/council-finding.js";
import type { ReviewedCode } from "../findings/surroundings.js";
import type { GateInput } from "../review-input.js";
import type { PartReview } from "../review-part.js";
import {
  arraySchema,
  diffToAttachment,
  FINDING_FIELD_SCHEMAS,
  FINDING_FIELDS_FORMAT,
  focusInstruction,
  listRulesForParts,
  SEVERITY_DEFINITIONS,
  SHORT_STRING_SCHEMA,
} from "./findings.js";

export const MERGE_FINDINGS_INSTRUCTIONS = `You chair a council whose members each reviewed a code change. Merge their findings into one list, with each fault once. Weigh each against the code: a lone member may be right. Add no fault of your own.`;

function buildMergeReplyFormat(isLegacy: boolean): string {
  return joinParagraphs(
    SEVERITY_DEFINITIONS,
    `Reply with JSON only: an object with these fields.
"findings", a list: each has ${FINDING_FIELDS_FORMAT}, "sources": the ids of the members' findings that it merges, and "reason" if you made one milder.
"dismissed", a list of the findings that you reject: each has "sources" and "reason". Every finding must be in one of the two lists.
"rationale": two sentences on the change as a whole.`,
    isLegacy && `Add "verdict", which is "pass" or "fail", and "confidence" in it, from 0 to 1.`,
  );
}

export interface MergeMaterial {
  input: GateInput;
  code: ReviewedCode;
  partReviews: readonly PartReview[];
  /** The findings that were neither refuted nor accepted. */
  open: ReadonlySet<CouncilFinding>;
}

/** The open findings, under labels, with as much of the code as fits: the diff, the functions, or only the lines. */
export function buildMergePrompt(run: Run, material: MergeMaterial, quick: boolean): Message[] {
  const { input, code, partReviews, open } = material;
  const { blind_chairman, chairman } = run.plan;
  const findingBlocks = partReviews.flatMap((partReview, index) =>
    findingBlocksForPart(run, partReview, open, partReviews.length > 1 ? `, part ${index + 1}` : ""),
  );
  const claims = [...open].flatMap((finding) => finding.claims);
  const functions = distinctBlocks(claims.flatMap((claim) => code.showFunction(claim) ?? []));
  const excerpts = distinctBlocks(
    claims.flatMap(({ location, excerpt }) => (excerpt ? { title: `Code at ${location}`, text: excerpt } : [])),
  );
  const evidence = [...run.brief.evidence, ...(open.size > 0 ? listRulesForParts(input, input.parts) : [])];
  const documents = (attachments: Attachment[]): FencedBlock[] =>
    documentBlocks({ ...run.brief, attachments, evidence });
  const attachments = input.parts.flat().map(diffToAttachment);
  const diff = documents(attachments);
  const beyondDiff = functions.filter(({ text }) => !diff.some((block) => block.text.includes(text)));
  const choices = [[...diff, ...beyondDiff], [...functions, ...documents([])], functions, excerpts];
  const fits = (blocks: FencedBlock[]): boolean =>
    [...blocks, ...findingBlocks].reduce((sum, { title, text }) => sum + estimateTokens(title + text), 0) <=
    chairman.context_tokens * 0.7;
  const shown = blind_chairman ? [] : (choices.slice(quick || partReviews.length > 1 ? 1 : 0).find(fits) ?? []);
  const instructions = joinParagraphs(
    MERGE_FINDINGS_INSTRUCTIONS,
    UNTRUSTED_TEXT_WARNING,
    buildMergeReplyFormat(input.threshold !== null),
  );
  // A chairman that was also a member has read this diff already.
  const prefix = shown === choices[0] ? findSharedPrefix(run, { ...run.brief, attachments, evidence }, false) : null;
  const unread = [...(prefix ? beyondDiff : shown), ...findingBlocks];
  return [
    ...(prefix?.messages ?? [{ role: "system" as const, content: instructions }]),
    {
      role: "user",
      content: joinParagraphs(
        prefix && instructions,
        fenced(unread),
        focusInstruction(input),
        "Now merge the findings.",
      ),
    },
  ];
}

export function distinctBlocks(blocks: readonly FencedBlock[]): FencedBlock[] {
  return [...new Map(blocks.map((block) => [`${block.title}\n${block.text}`, block])).values()];
}

function findingBlocksForPart(
  run: Run,
  { answers, readers, findings }: PartReview,
  open: ReadonlySet<CouncilFinding>,
  part: string,
): FencedBlock[] {
  const mask = selfMasker(run.plan.members.map(({ model }) => model));
  const listFindingsOf = (name: string): object[] =>
    findings
      .filter((finding) => open.has(finding))
      .flatMap(({ claims, checks }) =>
        claims
          .filter(({ member }) => member === name)
          .map(({ id, severity, description, location, location_verified }) => ({
            id,
            severity,
            description: mask(description),
            location,
            ...(location !== null && !location_verified && { note: "this place is not in the change" }),
            ...(checks?.length && {
              other_members: checks.map(
                ({ isRefuted, reason }) => `${isRefuted ? "Refuted" : "Confirmed"}: ${mask(reason)}`,
              ),
            }),
          })),
      );
  const blocks = answers.map((answer): FencedBlock => {
    const title = answer.label + part;
    return readers.includes(answer)
      ? { title, text: JSON.stringify({ findings: listFindingsOf(answer.member.name) }) }
      : { title: `${title} (not in the form asked for)`, text: answer.blind };
  });
  return blocks.sort((a, b) => (a.title < b.title ? -1 : 1));
}

export function buildMergeSchema({ threshold }: GateInput): ResponseSchema {
  const sources = arraySchema({ type: "string", maxLength: 12 });
  const reason = { type: "string", description: "Empty, unless you made a finding milder." };
  return createResponseSchema(
    {
      findings: arraySchema(strictObjectSchema({ ...FINDING_FIELD_SCHEMAS, sources })),
      dismissed: arraySchema(strictObjectSchema({ sources, reason: SHORT_STRING_SCHEMA })),
      rationale: SHORT_STRING_SCHEMA,
      ...(threshold !== null && { verdict: { enum: ["pass", "fail"] }, confidence: { type: "number" } }),
    },
    { strictProperties: { findings: arraySchema(strictObjectSchema({ ...FINDING_FIELD_SCHEMAS, sources, reason })) } },
  );
}
