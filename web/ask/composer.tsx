/** The box to write in, with its files and its button. */
import {
  type ClipboardEvent,
  type FormEvent,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useState,
} from "react";
import { useAction } from "../lib/hooks.js";
import { RemovableChips } from "../ui/chips.js";
import { ErrorMessage, NoticeList } from "../ui/parts.js";
import { attachFiles } from "./attach.js";
import type { Draft } from "./draft.js";
import type { Ask } from "./use-ask.js";

const KEPT_NAMES: Record<keyof NonNullable<Draft["kept"]>, string> = {
  evidence: "Its evidence",
  history: "Its earlier messages",
  system: "Its instructions",
  schema: "Its schema",
  verdict: "A binary verdict",
  stakes: "High stakes",
  review: "No peer review",
  max_usd: "Its spend cap",
};

interface Props {
  ask: Ask;
  box: Ref<HTMLTextAreaElement>;
  placeholder: string;
  isDisabled?: boolean;
}

/** A file that is dropped anywhere is attached, since the browser would otherwise leave the page to open it. */
function useDroppedFiles(onFiles: (files: File[]) => void): void {
  useEffect(() => {
    const accept = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, accept, { signal: listening.signal });
    return () => listening.abort();
  });
}

export function Composer({ ask: { draftKey, draft, change, send }, box, placeholder, isDisabled }: Props): ReactNode {
  const { question, attachments, images, kept = {}, notes = [] } = draft;
  const sending = useAction();
  const [problems, setProblems] = useState<string[]>([]);
  const [filesBeingRead, setFilesBeingRead] = useState(0);
  const attach = async (files: File[]): Promise<void> => {
    setProblems([]);
    setFilesBeingRead((count) => count + files.length);
    const found = await attachFiles(draftKey, files);
    setProblems((earlier) => [...earlier, ...found]);
    setFilesBeingRead((count) => count - files.length);
  };
  useDroppedFiles(attach);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (isDisabled || filesBeingRead > 0) return;
    setProblems([]);
    sending.run(send);
  };
  const submitOnModEnter = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
  };
  const attachPasted = (event: ClipboardEvent): void => {
    // Word and Excel put a picture of the copied text beside the text.
    if (event.clipboardData.files.length === 0 || event.clipboardData.types.includes("text/rtf")) return;
    event.preventDefault();
    void attach([...event.clipboardData.files]);
  };
  const chips = [
    ...attachments.map((file) => ({
      name: file.name,
      remove: () => change({ attachments: attachments.filter((each) => each !== file), notes: [] }),
    })),
    ...images.map((image) => ({
      name: image.name,
      picture: `data:${image.media_type};base64,${image.data}`,
      remove: () => change({ images: images.filter((each) => each !== image), notes: [] }),
    })),
    ...Object.entries(KEPT_NAMES).flatMap(([key, name]) =>
      kept[key as keyof typeof kept] === undefined
        ? []
        : { name, remove: () => change({ kept: { ...kept, [key]: undefined } }) },
    ),
  ];
  return (
    <form className="composer-form" onSubmit={submit}>
      <div className="composer">
        <textarea
          ref={box}
          aria-label="Question"
          placeholder={placeholder}
          rows={1}
          dir="auto"
          value={question}
          onChange={({ target }) => change({ question: target.value })}
          onKeyDown={submitOnModEnter}
          onPaste={attachPasted}
        />
        <RemovableChips label="Attached" chips={chips} />
        <footer>
          <label className="button quiet" aria-busy={filesBeingRead > 0}>
            <input
              type="file"
              multiple
              className="unseen"
              onChange={({ target }) => {
                void attach([...(target.files ?? [])]);
                target.value = "";
              }}
            />
            {filesBeingRead > 0 ? "Reading the files…" : "+ Attach files"}
          </label>
          <kbd>Ctrl ↵</kbd>
          <button
            type="submit"
            className="button primary"
            disabled={isDisabled || filesBeingRead > 0}
            aria-busy={sending.isBusy}
          >
            Ask the council
          </button>
        </footer>
      </div>
      <NoticeList tone="plain" notes={notes} />
      <ErrorMessage error={problems.length > 0 ? new Error(problems.join("\n")) : undefined} />
      <ErrorMessage error={sending.error} />
    </form>
  );
}
