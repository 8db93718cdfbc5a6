/** A draft, the plan that it would run, and the way to send it. The Ask page and a conversation's foot share this. */
import type { ServerOptions } from "../../src/core/schema/choices.js";
import type { CouncilPlan } from "../../src/core/schema/council-plan.js";
import type { RunRequest } from "../../src/core/schema/request.js";
import { type Query, useQuery } from "../lib/hooks.js";
import { navigate } from "../lib/router.js";
import { startRun } from "../lib/start-run.js";
import {
  changeDraft,
  type Draft,
  type DraftChange,
  NEW_QUESTION,
  replaceDraft,
  startNextDraft,
  useDraft,
} from "./draft.js";

const TYPING_DEBOUNCE_MS = 250;

export interface Ask {
  draftKey: string;
  draft: Draft;
  change(change: DraftChange): void;
  isFollowUp: boolean;
  options?: ServerOptions;
  plan: Query<CouncilPlan>;
  send(): Promise<void>;
}

/** `followedRun` is the run that the question follows up, and `draftKey` is then its conversation's id. */
export function useAsk(draftKey: string, followedRun?: string): Ask {
  const draft = useDraft(draftKey);
  const { question, attachments, images, tier, topology, models, kept } = draft;
  const options = useQuery<ServerOptions>("/v1/council/options").data;
  const seats = { tier, models, chairman: draft.chairman?.trim() || undefined, continue_run: followedRun };
  const task = [question, ...attachments.map(({ content }) => content)].join("\n");
  const planned = topology ?? (followedRun ? undefined : options?.topology);
  const plan = useQuery<CouncilPlan>(options ? "/v1/council/plan" : null, {
    body: {
      ...seats,
      task: task.trim() || "?",
      topology: planned === "auto" ? "fanout" : planned,
      stakes: kept?.stakes,
      review: kept?.review,
      check_draft: false,
    },
    delay: task.trim() || seats.chairman ? TYPING_DEBOUNCE_MS : 0,
  });

  const send = async (): Promise<void> => {
    if (!question.trim()) throw new Error("Write a question first.");
    const request = {
      ...kept,
      ...seats,
      ...(options && toToolFields(draft, options)),
      prompt: question,
      attachments,
      images: images.length > 0 ? images : undefined,
      topology,
    };
    if (options && new Blob([JSON.stringify(request)]).size > options.max_body_bytes) {
      const limit = `${Number((options.max_body_bytes / 2 ** 20).toPrecision(2))} MB`;
      throw new Error(
        `The question and its files are over this server's limit of ${limit}. Remove a file or an image.`,
      );
    }
    const run = await startRun("/v1/runs", request);
    replaceDraft(draftKey, {});
    startNextDraft(draftKey === NEW_QUESTION ? run : draftKey, draft);
    navigate(`/runs/${run}`, { replace: Boolean(followedRun) });
  };
  const change = (each: DraftChange): void => changeDraft(draftKey, each);
  return { draftKey, draft, change, isFollowUp: Boolean(followedRun), options, plan, send };
}

/** Only what differs from the server's own defaults is sent, since a default may be one that no request can ask for. */
function toToolFields({ tools, repo }: Draft, { default_tools }: ServerOptions): Partial<RunRequest> {
  const describe = (names: readonly string[]): Pick<RunRequest, "web" | "compute" | "tools"> => ({
    web: names.includes("web"),
    compute: names.includes("compute"),
    tools: names.filter((name) => name !== "web" && name !== "compute").sort(),
  });
  const usual: Record<string, unknown> = describe(default_tools);
  const changed = Object.entries(describe(tools ?? default_tools)).filter(
    ([key, value]) => String(value) !== String(usual[key]),
  );
  return { ...Object.fromEntries(changed), repo: repo || undefined };
}
