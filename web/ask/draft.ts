/** What the user has written and chosen, for a new question and for each conversation. It lasts as long as the tab. */
import { useSyncExternalStore } from "react";
import type { Tier } from "../../src/core/schema/constants.js";
import type { Attachment, ImageAttachment, RunRequest, SeatSpec } from "../../src/core/schema/request.js";
import { readStoredJson, writeStored } from "../lib/storage.js";

/** A choice that was not made is left out, and is not sent, so that the server's own settings apply. */
export interface Draft {
  question: string;
  attachments: Attachment[];
  images: ImageAttachment[];
  /** The earlier answer that the user chose to follow up. */
  follows?: string;
  tier?: Tier;
  topology?: string;
  models?: SeatSpec[];
  chairman?: string;
  tools?: string[];
  repo?: string;
  /** What came with a run that is asked again, and has no field on the page. */
  kept?: Pick<RunRequest, "evidence" | "system" | "schema" | "verdict" | "stakes" | "review" | "max_usd" | "history">;
  /** What the user should know of the files. */
  notes?: string[];
}

export type DraftChange = Partial<Draft> | ((draft: Draft) => Partial<Draft>);

export const NEW_QUESTION = "new";
const EMPTY_DRAFT: Draft = { question: "", attachments: [], images: [] };

let drafts = readStoredJson<Record<string, Draft | undefined>>("sessionStorage", "drafts") ?? {};
const changes = new EventTarget();

addEventListener("pagehide", () => {
  if (writeStored("sessionStorage", "drafts", JSON.stringify(drafts))) return;
  const notes = ["The files were too large to keep through a reload. Attach them again."];
  const withoutFiles = Object.entries(drafts).map(([key, draft = EMPTY_DRAFT]) => {
    const hasFiles = draft.attachments.length + draft.images.length > 0;
    return [key, hasFiles ? { ...draft, attachments: [], images: [], notes } : draft];
  });
  writeStored("sessionStorage", "drafts", JSON.stringify(Object.fromEntries(withoutFiles)));
});

export function getDraft(key: string): Draft {
  const draft = drafts[key] ?? { ...EMPTY_DRAFT, ...readStoredJson<Partial<Draft>>("localStorage", `tools.${key}`) };
  drafts[key] = draft;
  return draft;
}

/** The server keeps a conversation's council and files. Its tools are the page's to ask for again, in any tab. */
export function startNextDraft(threadId: string, { tools, repo }: Draft): void {
  if (tools || repo !== undefined) writeStored("localStorage", `tools.${threadId}`, JSON.stringify({ tools, repo }));
  replaceDraft(threadId, { tools, repo });
}

export function replaceDraft(key: string, draft: Partial<Draft>): void {
  drafts = { ...drafts, [key]: { ...EMPTY_DRAFT, ...draft } };
  changes.dispatchEvent(new Event("change"));
}

export function changeDraft(key: string, change: DraftChange): void {
  const draft = getDraft(key);
  replaceDraft(key, { ...draft, ...(typeof change === "function" ? change(draft) : change) });
}

function subscribe(changed: () => void): () => void {
  changes.addEventListener("change", changed);
  return () => changes.removeEventListener("change", changed);
}

export const useDraft = (key: string): Draft => useSyncExternalStore(subscribe, () => getDraft(key));
