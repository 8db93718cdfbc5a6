import { countImageBytes, detectImageType } from "../core/rules/images.js";
import { sumOf } from "../core/rules/logit.js";
import { LIMITS } from "../core/schema/constants.js";
import { CouncilError } from "../core/schema/errors.js";
import type { Brief } from "../core/schema/plan.js";
import type { ImageAttachment, RunRequest } from "../core/schema/request.js";
import { inputTooLargeError } from "../tools/text-file.js";

export function listBriefTexts({
  question,
  system = "",
  attachments,
  evidence,
  schema,
  caller_tools,
}: Brief): string[] {
  const formats = [schema, caller_tools].flatMap((format) => (format ? JSON.stringify(format) : []));
  return [question, system, ...[...attachments, ...evidence].map(({ content }) => content), ...formats];
}

export type CallerFormat = Pick<Brief, "schema" | "caller_tools" | "plain">;

/** Refuses an empty question, and input past the limit. */
export function createBrief(question: string, request: RunRequest, format: CallerFormat = {}): Brief {
  if (typeof question !== "string" || !question.trim())
    throw new CouncilError("invalid_request", "The question is empty. Give the council something to answer.");
  const { attachments = [], evidence = [], history = [], images = [], system } = request;
  const brief = { question, attachments, evidence, history, system, ...format };
  const texts = [...listBriefTexts(brief), ...history.map(({ content }) => content)];
  if (texts.reduce((bytes, text) => bytes + Buffer.byteLength(text), 0) > LIMITS.input_bytes)
    throw inputTooLargeError("The input");
  if (images.length > LIMITS.images)
    throw new CouncilError(
      "too_large",
      `There are ${images.length} images, and the limit is ${LIMITS.images}. Send only those that the question is about.`,
    );
  images.forEach(checkImage);
  if (sumOf(images.map(countImageBytes)) > LIMITS.total_image_bytes)
    throw new CouncilError("too_large", "The images together are over the limit of 100 MB. Scale them down.");
  return images.length > 0 ? { ...brief, images } : brief;
}

/** Providers refuse an image whose bytes are not of its declared type, so it is refused here, before any is paid. */
export function checkImage(image: ImageAttachment): void {
  const { name, media_type, data } = image;
  if (countImageBytes(image) > LIMITS.image_bytes)
    throw new CouncilError("too_large", `${name} is over the limit of 20 MB for an image. Scale it down.`);
  const refuse = (problem: string): never => {
    throw new CouncilError("invalid_request", problem);
  };
  const bytes = Buffer.from(data, "base64");
  if (bytes.toString("base64") !== data)
    refuse(`The data of ${name} is not base64. Encode the file's bytes, with no "data:" prefix and no line breaks.`);
  const found = detectImageType(bytes);
  if (found === null) refuse(`${name} is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.`);
  if (found !== media_type) refuse(`${name} is ${found}, not ${media_type}. Correct its media_type.`);
}
