/** Replies that hold no answer although they are not the empty string. */
import type { Stage } from "../schema/constants.js";
import { getMessageText, type MultipartMessage } from "../schema/message.js";

/** White space, control characters, characters that are never drawn, and the blank Braille pattern. */
const INVISIBLE_PATTERN = /[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]+/gu;
/** What a chat template or a transcript puts between turns. */
const TURN_MARKER_PATTERN =
  /<[|｜][^<>\s]{1,30}[|｜]>(system|user|assistant)?|<(start|end)_of_turn>(user|model)?|\[\/?INST\]|^\[(system|user|assistant)\]$|^(system|user|assistant):/gim;
/** These can only be a leak when they are the whole reply. */
const LONE_TOKEN_PATTERN = /^(<[|｜][^<>\s]{1,30}[|｜]>|<\/s>|<end_of_turn>|<eos>|<pad>)*$/;

/** So much of our own prompt, word for word from its start, is no coincidence. */
const MIN_PARTIAL_ECHO_LENGTH = 120;
/** A greeting or a "ping" may be answered with itself. */
const MIN_STATEMENT_LENGTH = 24;

export function isBlank(reply: string): boolean {
  return !/^[\w`#*{]/.test(reply) && LONE_TOKEN_PATTERN.test(reply.replace(INVISIBLE_PATTERN, ""));
}

/** A member may have been asked about this very operator, but no later stage has it as its whole reply. */
export function isPlaceholder(reply: string, stage: Stage): boolean {
  return stage !== "answer" && !/^(?:```)?\w/.test(reply) && /^[.…`]+$/.test(reply.replace(INVISIBLE_PATTERN, ""));
}

const normalize = (text: string): string => text.replace(TURN_MARKER_PATTERN, "").replace(INVISIBLE_PATTERN, "");

/** True when the reply is the prompt coming back. A reply that is only a part of its material, such as a draft, is not. */
export function isEcho(reply: string, messages: readonly MultipartMessage[], stage: Stage): boolean {
  // A member may have been asked to format the text of its prompt.
  const forms = stage === "answer" ? [reply] : [reply, removeWrapping(reply)];
  return [...new Set(forms)].some((text) => isPlainEcho(text, messages, stage));
}

/** The cue with which a model that continues its prompt stops. */
const CLOSING_CUE_PATTERN = /^[#*_ ]{0,8}(?:final )?(?:answer|response|reply|synthesis|output|assistant)[:*_ ]{0,6}$/i;

/** The reply without a closing cue, a code fence around it, or the JSON in which its text stands. */
function removeWrapping(reply: string): string {
  const lines = reply.trim().split("\n");
  const isFence = (line = ""): boolean => /^(?:```|~~~)[`~]*\w*\s*$/.test(line);
  const isWrapping = (line: string): boolean => !line.trim() || isFence(line) || CLOSING_CUE_PATTERN.test(line.trim());
  const inner = lines.slice(isFence(lines[0]) ? 1 : 0, lines.findLastIndex((line) => !isWrapping(line)) + 1).join("\n");
  if (!/^[[{"]/.test(inner)) return inner;
  try {
    return listJsonTexts(JSON.parse(inner)).join("\n");
  } catch {
    return inner;
  }
}

function listJsonTexts(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, field]) => (/^(role|type|model)$/.test(key) ? [] : listJsonTexts(field)));
}

const SAMPLE_LENGTH = 200;
/** A marker that the sample cuts in two is not removed, so only this much of a sample's outer end is compared. */
const COMPARED_LENGTH = 8;
const MIN_SAMPLE_LENGTH = 60;

/** An echo begins as a turn does, or ends as the last one does. Nearly every reply is cleared without reading the prompt. */
function mayBeEcho(reply: string, texts: readonly string[]): boolean {
  const sample = (text: string, isEnd: boolean): string => {
    const kept = normalize(isEnd ? text.slice(-SAMPLE_LENGTH) : text.slice(0, SAMPLE_LENGTH));
    if (text.length > SAMPLE_LENGTH && kept.length < MIN_SAMPLE_LENGTH) return "";
    return isEnd ? kept.slice(-COMPARED_LENGTH) : kept.slice(0, COMPARED_LENGTH);
  };
  const [start, end, last = ""] = [sample(reply, false), sample(reply, true), texts.at(-1)];
  if (!start || !end || end.endsWith(sample(last, true))) return true;
  return [...texts.slice(0, 2), last].some((text) => start.startsWith(sample(text, false)));
}

function isPlainEcho(reply: string, messages: readonly MultipartMessage[], stage: Stage): boolean {
  const texts = messages.map(getMessageText);
  if (!mayBeEcho(reply, texts)) return false;
  const echo = normalize(reply);
  const turns = texts.map(normalize);
  const whole = turns.join("");
  const last = turns.at(-1) ?? "";
  if (!echo) return false;
  if (echo === whole) return turns.length > 1 || /[?？]$/.test(whole) || whole.length >= MIN_STATEMENT_LENGTH;

  const hasFencedMaterial = /^<<<\w+ end>>>$/m.test(texts.at(-1) ?? "");
  // Long documents and long conversations have messages of their own, which reach most models joined to the last.
  const material = messages[1]?.shared || /^<<<\w+ /.test(texts[1] ?? "") ? turns.slice(1).join("") : null;
  if ((hasFencedMaterial && echo.endsWith(last)) || (material && echo.endsWith(material))) return true;
  // A member's prompt is the user's own, and the right answer may be its last turn or its opening, unchanged.
  if (stage === "answer" || messages[0]?.role !== "system" || !hasFencedMaterial) return false;
  const isStartOfPrompt = [whole, last, material].some((start) => start?.startsWith(echo));
  return echo === turns[0] || (isStartOfPrompt && echo.length >= MIN_PARTIAL_ECHO_LENGTH);
}
