/** What a program may ask of the answer: that it fits a schema, or that it calls the program's own tools. */
import type { FencedBlock } from "../rules/fence.js";
import type { ToolCall, ToolDefinition } from "./tools.js";

export type JsonSchema = Record<string, unknown>;

export type ToolChoice = "auto" | "required" | "none" | { name: string };

export interface CallerTool extends ToolDefinition {
  /** A call's input must fit `parameters`. Otherwise that is left to the caller, which can tell the model of a fault. */
  strict?: true;
}

/** One reply that called the caller's tools, and what each call returned. */
export interface ToolStep {
  text: string;
  calls: (Pick<ToolCall, "id" | "name" | "input"> & { output: string })[];
}

/** Tools that the caller runs. The members advise on them, and only the chairman calls them. */
export interface CallerTools {
  definitions: CallerTool[];
  choice: ToolChoice;
  /** Whether one reply may hold several calls. */
  parallel: boolean;
  /** What has been called since the user's last message. */
  steps: ToolStep[];
  /** What the council advised on that message. With it, no member is asked again. */
  advice?: FencedBlock[];
}

/** What a model must be sent again with its own step, such as signed reasoning, by the id of the step's first call. */
export type StepProviderData = Record<string, { model: string; data: unknown }>;

/** The topology of a run in which the chairman alone continues a tool loop. */
export const TOOL_TURN_TOPOLOGY = "tool_turn";
