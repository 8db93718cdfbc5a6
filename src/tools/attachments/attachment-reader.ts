/** Reads the files, folders, globs and addresses of one request, and stops at the first that passes a limit. */

import { isAbsolute, resolve, sep } from "node:path";
import { LIMITS } from "../../core/schema/constants.js";
import { CouncilError } from "../../core/schema/errors.js";
import type { Attachment, ImageAttachment } from "../../core/schema/request.js";
import { confinePath } from "../confine-path.js";
import { nameWithCredentialTarget } from "../linked-name.js";
import { inputTooLargeError } from "../text-file.js";
import type { DownloadOptions } from "../web/download.js";
import { type DocumentKind, type DocumentSource, getDocumentContent, isWebAddress } from "./document.js";
import { describeLeftOut, type Expansion, expandPath, type LeftOutFile } from "./expand-path.js";
import { readLocalFile } from "./local-file.js";
import { readDocument } from "./read-document.js";

export interface AttachmentReaderOptions extends DownloadOptions {
  /** A server's caller named the addresses, so their own hosts must be public or allowed too. */
  isFromCaller: boolean;
}

export interface ReadFiles {
  documents: Attachment[];
  images: ImageAttachment[];
}

interface FileList extends ReadFiles {
  cwd: string;
  takesImages: boolean;
  /** Then a file that was left out cannot be had by naming it. */
  isConfined: boolean;
  /** The paths that have been read, so that folders and globs which overlap give each file once. */
  paths: Set<string>;
}

/** Far more than fit in the limit on text, unless they are nearly empty. */
const MAX_FILES_IN_FOLDER = 5000;

export class AttachmentReader {
  /** What was left out or converted, for the user. */
  readonly notices: string[] = [];
  readonly #options: AttachmentReaderOptions;
  #textBytes = 0;

  constructor(options: AttachmentReaderOptions) {
    this.#options = options;
  }

  /** With `folders`, a path must lie inside one of them, and is taken from there and not from `cwd`. */
  async read(
    entries: readonly string[],
    { cwd, takesImages, folders }: Pick<FileList, "cwd" | "takesImages"> & { folders?: readonly string[] },
  ): Promise<ReadFiles> {
    const list: FileList = {
      cwd,
      takesImages,
      documents: [],
      images: [],
      paths: new Set(),
      isConfined: Boolean(folders),
    };
    for (const entry of entries) {
      if (isWebAddress(entry)) {
        await this.#add(list, await this.#download(entry));
        continue;
      }
      const { folder, relativePath: written } = folders
        ? confinePath(entry, folders)
        : { folder: cwd, relativePath: entry };
      list.cwd = folder;
      const expansion = await expandPath(written, folder, this.#options.signal);
      await (expansion ? this.#addExpansion(list, written, expansion) : this.#addFile(list, written));
    }
    return { documents: list.documents, images: list.images };
  }

  async #download(address: string): Promise<DocumentSource> {
    const url = URL.parse(address);
    if (!url) throw new CouncilError("invalid_request", `${address} is not a valid address. Check how it is written.`);
    const { isFromCaller, allowedHosts } = this.#options;
    const { download } = await import("../web/download.js");
    // The user chose this host, but not the ones that it may redirect to.
    const allowed = isFromCaller ? allowedHosts : [...allowedHosts, url.hostname];
    return { ...(await download(url, { ...this.#options, allowedHosts: allowed })), name: address };
  }

  /** Returns the file's kind. It is attached only if that is wanted. */
  async #addFile(
    list: FileList,
    written: string,
    isWanted = (_kind: DocumentKind): boolean => true,
  ): Promise<DocumentKind> {
    // The path is not normalised, since `link/..` need not be the folder that holds the link.
    const path = isAbsolute(written) ? written : `${list.cwd}${sep}${written}`;
    const { kind, bytes } = await readLocalFile(path, written, { isWanted, signal: this.#options.signal });
    if (!isWanted(kind)) return kind;
    await this.#add(list, { name: written, bytes }, nameWithCredentialTarget(path, written));
    list.paths.add(resolve(path));
    return kind;
  }

  async #addExpansion(list: FileList, written: string, { isGlob, names, leftOut }: Expansion): Promise<void> {
    if (names.length > MAX_FILES_IN_FOLDER)
      throw new CouncilError(
        "too_large",
        `${written} has ${names.length} files, which is over the limit of ${MAX_FILES_IN_FOLDER}. Attach fewer, or let members search them with --repo.`,
      );
    const hasAny = (): boolean => names.some((name) => list.paths.has(resolve(list.cwd, name)));
    const addAll = async (takesImages: boolean): Promise<LeftOutFile[]> => {
      const skipped: LeftOutFile[] = [];
      for (const name of names) {
        const reason = list.paths.has(resolve(list.cwd, name)) ? null : await this.#tryFile(list, name, takesImages);
        if (reason) skipped.push({ name, reason });
      }
      return skipped;
    };
    // Among other files, a folder's images are mostly icons, and each would be paid for.
    let skipped = await addAll(list.takesImages && isGlob);
    if (!hasAny() && list.takesImages && !isGlob) skipped = await addAll(true);

    const described = describeLeftOut([...leftOut, ...skipped]);
    if (!hasAny())
      throw new CouncilError(
        "invalid_request",
        described
          ? `${written} has no file that can be attached. These were left out: ${described}. ${list.isConfined ? "Send the text that matters instead." : "To attach one of them, name it."}`
          : `${written} ${isGlob ? "matches no file" : "is an empty folder"}. Check the path.`,
      );
    if (described) this.notices.push(`These were left out of ${written}: ${described}.`);
  }

  /** Says why the file was left out, if it was. Passing a limit is still an error. */
  async #tryFile(list: FileList, name: string, takesImages: boolean): Promise<string | null> {
    const isWanted = (kind: DocumentKind): boolean => kind !== "other" && (takesImages || kind !== "image");
    try {
      const kind = await this.#addFile(list, name, isWanted);
      return isWanted(kind) ? null : kind === "image" ? "an image" : "binary, or not UTF-8";
    } catch (error) {
      if (error instanceof CouncilError && error.code === "invalid_request") return "no text could be read";
      throw error;
    }
  }

  async #add(list: FileList, source: DocumentSource, name = source.name): Promise<void> {
    const document = await readDocument(source, this.#options.signal);
    if (document.kind === "image")
      return addImage(list, {
        name,
        media_type: document.mediaType,
        data: Buffer.from(source.bytes).toString("base64"),
      });
    const content = getDocumentContent(document);
    this.#textBytes += Buffer.byteLength(content);
    if (this.#textBytes > LIMITS.input_bytes)
      throw inputTooLargeError(
        `The input, with ${source.name},`,
        "Attach less, or let members search a folder with --repo.",
      );
    list.documents.push({ name, content });
    if (document.notice) this.notices.push(document.notice);
  }
}

function addImage({ takesImages, images }: FileList, image: ImageAttachment): void {
  if (!takesImages)
    throw new CouncilError(
      "invalid_request",
      `${image.name} is an image, and evidence must be text that can be quoted. Attach it with --file.`,
    );
  if (images.length >= LIMITS.images)
    throw new CouncilError(
      "too_large",
      `With ${image.name}, the input is over the limit of ${LIMITS.images} images. Send only those that the question is about.`,
    );
  images.push(image);
}
