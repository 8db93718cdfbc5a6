import { selfMasker } from "../core/rules/mask.js";
import { readShortAnswer } from "../core/rules/short-answer.js";
import type { Member } from "../core/schema/plan.js";

export interface Answer {
  member: Member;
  label: string;
  model: string;
  /** As written, for the user. */
  text: string;
  /** With its author's name masked, for other models. */
  blind: string;
  short_answer: string | null;
  /** For a revision, what moved its author. */
  changed_because?: string | null;
  truncated: boolean;
  /** It came after the review had begun, so no reviewer saw it. */
  late: boolean;
  /** The check's output, if this answer failed the run's check. */
  checkFailure?: string;
}

export function toAnswer(
  member: Member,
  {
    text,
    truncated,
    short_answer = readShortAnswer(text),
  }: Pick<Answer, "text" | "truncated"> & Partial<Pick<Answer, "short_answer">>,
): Answer {
  return {
    member,
    label: member.label,
    model: member.model,
    text,
    blind: selfMasker([member.model])(text),
    short_answer,
    truncated,
    late: false,
  };
}
