import { type ReactNode, useEffect, useId, useRef } from "react";

interface Props {
  title: ReactNode;
  /** A sheet stands at the side, for reading beside the page. */
  kind?: "sheet" | "box";
  onClose(): void;
  children: ReactNode;
}

/** The browser's own modal: it holds the focus, closes on Escape, and gives the focus back. */
export function Dialog({ title, kind = "box", onClose, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className={kind} aria-labelledby={id} onClose={onClose} closedby="any">
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" className="button quiet" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      {children}
    </dialog>
  );
}
