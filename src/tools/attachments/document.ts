/** What the readers take and give. All of it is plain data, since it passes between processes. */
import type { ImageMediaType } from "../../core/schema/constants.js";
import { CouncilError } from "../../core/schema/errors.js";

export type DocumentKind = "text" | "page" | "pdf" | "word" | "image" | "other";

export interface DocumentSource {
  /** What messages call it. */
  name: string;
  bytes: Uint8Array;
  /** Where it was downloaded from, after any redirects. */
  url?: string;
  contentType?: string;
}

export interface TextDocument {
  kind: Exclude<DocumentKind, "image" | "other">;
  text: string;
  title?: string;
  /** For a page: the links outside its main content, as lines of Markdown. */
  otherLinks?: string[];
  /** What the text lacks, for the user. */
  notice?: string;
}

export interface ImageDocument {
  kind: "image";
  mediaType: ImageMediaType;
}

export type ParsedDocument = TextDocument | ImageDocument;

export const getDocumentContent = ({ title, text }: TextDocument): string =>
  title ? `Title: ${title}\n\n${text}` : text;

export const isWebAddress = (written: string): boolean => /^https?:\/\//i.test(written);

export function damagedFileError(name: string, format: string, detail: string): CouncilError {
  return new CouncilError(
    "invalid_request",
    `${name} is a damaged or incomplete ${format} (${detail.replace(/\.$/, "").slice(0, 200)}). Download or export it again.`,
  );
}

export function fileTooLargeError(name: string): CouncilError {
  return new CouncilError(
    "too_large",
    `${name} is over the limit of 20 MB for one file. Send a smaller copy, or only the part that the question is about.`,
  );
}

export function unsupportedKindError(name: string, extension: string): CouncilError {
  return new CouncilError(
    "invalid_request",
    extension === "cfb"
      ? `${name} is an Office file that is encrypted or in an old format, such as .doc. Save it as .docx or PDF, with no password.`
      : `${name} is not UTF-8 text, but a binary file (${extension}). Convert it to text, PDF, Word (.docx), PNG, JPEG, GIF or WebP.`,
  );
}
