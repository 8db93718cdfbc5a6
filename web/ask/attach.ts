/** Reads the files that are chosen, pasted or dropped. The server reads them as it does a file from the terminal. */
import type { ReadFile } from "../../src/core/schema/choices.js";
import { LIMITS } from "../../src/core/schema/constants.js";
import { requestJson } from "../lib/api.js";
import { changeDraft, getDraft } from "./draft.js";

/** Providers scale an image down to about this anyway, and a request must hold all of its images. */
const MAX_IMAGE_SIDE = 2048;
const MAX_UNSCALED_BYTES = 700_000;

/** Each file stands or fails by itself. Returns a sentence for each that failed. */
export async function attachFiles(draftKey: string, files: readonly File[]): Promise<string[]> {
  const problems: string[] = [];
  for (const file of files) await attachFile(draftKey, file).catch((error: Error) => problems.push(error.message));
  return problems;
}

async function attachFile(draftKey: string, file: File): Promise<void> {
  if (file.size > LIMITS.file_bytes) throw new Error(`${file.name} is over the limit of 20 MB. Attach a smaller copy.`);
  // A folder can be dropped, but not read.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, attach the files in it.`);
  });
  const path = `/v1/attachments?name=${encodeURIComponent(file.name)}`;
  const { content = "", media_type, notice } = await requestJson<ReadFile>(path, { body: new Blob([bytes]) });
  const image = media_type && (await toImage(new Blob([bytes], { type: media_type })));

  const { attachments, images, notes = [] } = getDraft(draftKey);
  const isSame = image
    ? images.some(({ data }) => data === image.data)
    : attachments.some((each) => each.name === file.name && each.content === content);
  if (isSame) return;
  // Every pasted screenshot is called image.png.
  const taken = new Set([...attachments, ...images].map((each) => each.name));
  let { name } = file;
  for (let count = 2; taken.has(name); count++) name = file.name.replace(/(\.[^.]*)?$/, ` (${count})$1`);

  if (image && images.length >= LIMITS.images)
    throw new Error(`${name} was left out, since a question takes at most ${LIMITS.images} images.`);
  if (new Blob([content, ...attachments.map((each) => each.content)]).size > LIMITS.input_bytes)
    throw new Error(
      `${name} would take the files over the limit of 2 MB of text. Attach only the part that the question is about.`,
    );
  const note = image?.isScaled ? `${name} was large, so a smaller copy is sent.` : notice;
  changeDraft(draftKey, {
    ...(image
      ? { images: [...images, { name, media_type: image.isScaled ? "image/jpeg" : media_type, data: image.data }] }
      : { attachments: [...attachments, { name, content }] }),
    notes: note ? [...notes, note] : notes,
  });
}

async function toImage(original: Blob): Promise<{ data: string; isScaled: boolean }> {
  const scaled = original.size > MAX_UNSCALED_BYTES ? await scaleDown(original) : original;
  const sent = scaled.size < original.size ? scaled : original;
  const reader = new FileReader();
  reader.readAsDataURL(sent);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  return { data: String(reader.result).replace(/^[^,]*,/, ""), isScaled: sent !== original };
}

async function scaleDown(image: Blob): Promise<Blob> {
  const bitmap = await createImageBitmap(image);
  const scale = Math.min(1, MAX_IMAGE_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  // JPEG has no transparency, and would make it black.
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.85 });
}
