/** Turns a request's `files` into attachments and images. Every interface reads them here, before the run is saved. */
import { CouncilError } from "../core/schema/errors.js";
import type { RunRequest } from "../core/schema/request.js";
import type { CouncilContext } from "./context.js";
import { ModelRegistry, parseRequest } from "./options.js";

type FileOptions = Pick<
  RunRequest,
  "files" | "evidence_files" | "attachments" | "evidence" | "images" | "continue_run"
>;

/** The options that come back name no files, so any number of runs can use them without reading again. */
export async function readRequestFiles<Options extends FileOptions>(
  { settings, defaults, transport }: CouncilContext,
  options: Options,
  {
    signal,
    isFromCaller = false,
    folders,
  }: { signal?: AbortSignal; isFromCaller?: boolean; folders?: readonly string[] } = {},
): Promise<{ options: Options; notices: string[] }> {
  const given = checkFileOptions(options);
  const {
    files,
    evidence_files = [],
    attachments = [],
    evidence = [],
    images = [],
    continue_run,
  } = { ...defaults, ...given };
  // A follow-up has the default files already, in its conversation.
  const defaultFiles = files || continue_run ? [] : (settings.data.council?.files ?? []);
  if (!files?.length && evidence_files.length + defaultFiles.length === 0) return { options, notices: [] };
  const { untrusted, web, defaultFilesFolder } = settings.tools;
  const whyUntrusted = defaultFiles.length > 0 && untrusted.get("council.files");
  if (whyUntrusted) throw new CouncilError("untrusted", whyUntrusted);

  const { AttachmentReader } = await import("../tools/attachments/attachment-reader.js");
  const allowedHosts = untrusted.has("tools.allowed_hosts") ? [] : web.allowedHosts;
  const reader = new AttachmentReader({ transport, allowedHosts, isFromCaller, signal });
  const attached = await reader.read(files ?? defaultFiles, {
    cwd: files ? settings.cwd : defaultFilesFolder,
    takesImages: true,
    folders: given.files && folders,
  });
  const { documents } = await reader.read(evidence_files, { cwd: settings.cwd, takesImages: false });
  return {
    options: {
      ...options,
      files: [],
      evidence_files: [],
      attachments: [...attached.documents, ...attachments],
      images: [...attached.images, ...images],
      evidence: [...documents.map(({ name, content }) => ({ source: name, content })), ...evidence],
    },
    notices: reader.notices,
  };
}

function checkFileOptions({
  files,
  evidence_files,
  attachments,
  evidence,
  images,
  continue_run,
}: FileOptions): FileOptions {
  return parseRequest({ files, evidence_files, attachments, evidence, images, continue_run }, new ModelRegistry());
}
