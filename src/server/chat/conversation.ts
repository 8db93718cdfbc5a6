/** Reads a chat's messages as a question for the council. The chat endpoint and the AI SDK model both use it. */
import { eventsOfType } from "../../core/fold/result.js";
import { readRunIdOfToolCall } from "../../core/rules/caller-format.js";
import { keepStart } from "../../core/rules/cut-text.js";
import { toolStepBlocks, writeQuestionTurn } from "../../core/rules/documents.js";
import { detectImageType } from "../../core/rules/images.js";
import type { CallerTools, ToolStep } from "../../core/schema/caller.js";
import { CouncilError } from "../../core/schema/errors.js";
import type { CouncilEvent, EventOfType } from "../../core/schema/events.js";
import { getMessageText, type MultipartMessage, partsOfType } from "../../core/schema/message.js";
import type { ConversationTurn, ImageAttachment, RunRequest } from "../../core/schema/request.js";
import type { ChatTurn } from "../../council/options.js";
import type { Store } from "../../store/store.js";

/** `addresses` are those of the images that a user's message gives by address. */
export type ChatMessage = MultipartMessage & { addresses?: string[] };

export interface ChatInput {
  messages: readonly ChatMessage[];
  tools: Omit<CallerTools, "steps" | "advice">;
  plain: boolean;
}

export interface ChatQuestion {
  question: string;
  options: Pick<RunRequest, "system" | "history" | "images" | "files"> & { chat: ChatTurn };
}

export class ConversationError extends CouncilError {
  /** The message at fault, if it is one message. */
  readonly index: number | undefined;

  constructor(message: string, index?: number) {
    super("invalid_request", message);
    this.index = index;
  }
}

const IMAGE_ONLY_QUESTION = "(I have sent an image, and no text.)";

/** `readRun` gives the events of an earlier run, or none if it is not known. */
export async function readConversation(
  { messages, tools, plain }: ChatInput,
  readRun: (runId: string) => Promise<readonly CouncilEvent[]>,
): Promise<ChatQuestion> {
  const stepsByIndex = pairCallsWithResults(messages);
  const at = messages.findLastIndex((message) => message.role === "user" && !isEmpty(message));
  const last = messages.findLast((message) => message.role !== "system" && !isEmpty(message));
  const asked = messages[at];
  if (!asked || last?.role === "assistant")
    throw new ConversationError("The last message must be the user's question, and not empty, or a tool's result.");

  const steps = [...stepsByIndex].flatMap(([index, step]) => (index > at ? step : []));
  const usesTools = steps.length > 0 || tools.choice === "required" || typeof tools.choice === "object";
  const offersTools = tools.definitions.length > 0 && tools.choice !== "none";
  const earlier = await findEarlierStep(steps, readRun);
  const chat: ChatTurn = {
    plain,
    earlierImages: messages.slice(0, at).flatMap(listImages),
    tools: usesTools || offersTools ? { ...tools, steps, advice: earlier?.advice } : undefined,
    parent: earlier && { runId: earlier.run_id, stepProviderData: earlier.step_provider_data },
  };
  const instructions = messages.filter((message) => message.role === "system" && !isEmpty(message));
  const images = listImages(asked, at);
  const options = {
    system: instructions.map(getMessageText).join("\n\n") || undefined,
    history: messages.slice(0, at).flatMap((message, index) => toHistory(message, stepsByIndex.get(index))),
    ...(images.length > 0 && { images }),
    ...(asked.addresses?.length && { files: asked.addresses }),
    chat,
  };
  return { question: getMessageText(asked).trim() ? getMessageText(asked) : IMAGE_ONLY_QUESTION, options };
}

/** A run that is gone or damaged has no advice to give, so the council is asked again. */
export async function readSavedRun(store: Store | undefined, runId: string): Promise<CouncilEvent[]> {
  const ignoreKnownError = (error: unknown): CouncilEvent[] => {
    if (error instanceof CouncilError) return [];
    throw error;
  };
  return (await store?.events(runId).catch(ignoreKnownError)) ?? [];
}

function isEmpty(message: ChatMessage): boolean {
  return !message.addresses?.length && message.content.every((part) => part.type === "text" && !part.text.trim());
}

/** Each message that calls tools, by its index. Some clients use an id twice, so a result belongs to the latest call. */
function pairCallsWithResults(messages: readonly ChatMessage[]): Map<number, ToolStep> {
  const steps = new Map<number, ToolStep>();
  const waiting = new Map<string, { call: ToolStep["calls"][number]; index: number }>();
  for (const [index, message] of messages.entries()) {
    // The user may move on from a call that was never run.
    if (message.role === "user" && !isEmpty(message)) waiting.clear();
    const calls = partsOfType(message, "tool_call").map(({ id, name, input }) => ({ id, name, input, output: "" }));
    if (calls.length > 0) steps.set(index, { text: getMessageText(message), calls });
    for (const call of calls) waiting.set(call.id, { call, index });
    for (const { call_id, output } of partsOfType(message, "tool_result")) {
      const { call } = waiting.get(call_id) ?? {};
      if (!call)
        throw new ConversationError(
          `This is a result for "${keepStart(call_id, 100)}", but no call with that id is waiting for one. Send the assistant's message with the call before it.`,
          index,
        );
      call.output = output;
      waiting.delete(call_id);
    }
  }
  const [unanswered] = waiting.values();
  if (unanswered)
    throw new ConversationError(
      `The tool call "${keepStart(unanswered.call.id, 100)}" has no result. Send one for each call.`,
      unanswered.index,
    );
  return steps;
}

/** What the run that made the latest calls left for this one. */
async function findEarlierStep(
  steps: readonly ToolStep[],
  readRun: (runId: string) => Promise<readonly CouncilEvent[]>,
): Promise<EventOfType<"tools.requested"> | undefined> {
  // A client may add calls of its own, such as one to load a memory.
  const runId = steps
    .flatMap(({ calls }) => calls.map(({ id }) => readRunIdOfToolCall(id)))
    .findLast((id) => id !== undefined);
  return runId ? eventsOfType(await readRun(runId), "tools.requested").at(-1) : undefined;
}

/** Earlier tool calls become documents, which any member can read, and which are the first to go when room is short. */
function toHistory(message: ChatMessage, step: ToolStep | undefined): ConversationTurn[] {
  if (message.role !== "user" && message.role !== "assistant") return [];
  const notes = message.addresses?.map((address) => `[An image was shown here: ${address}]`) ?? [];
  const content = [getMessageText(message), ...notes].filter((text) => text.trim()).join("\n\n");
  return [
    ...(content ? [{ role: message.role, content }] : []),
    ...(step ? [writeQuestionTurn(toolStepBlocks(step), "The assistant used its tools, as shown above.")] : []),
  ];
}

/** Clients often declare the wrong type, so the bytes decide. */
function listImages(message: ChatMessage, index: number): ImageAttachment[] {
  return partsOfType(message, "image").map(({ data }, at) => {
    const bytes = Buffer.from(data, "base64");
    const media_type = detectImageType(bytes);
    if (!media_type)
      throw new ConversationError("An image is not a PNG, JPEG, GIF or WebP. Convert it to one of those.", index);
    return { name: `image ${at + 1} of message ${index + 1}`, media_type, data: bytes.toString("base64") };
  });
}
