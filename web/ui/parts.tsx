/** The small pieces that every page is made of. */
import { type CSSProperties, createContext, createElement, Fragment, type ReactNode, useContext } from "react";
import { underscoresToSpaces } from "../lib/format.js";

export type Tone = "good" | "warn" | "bad" | "live" | "plain";

const TONES: Record<string, Tone> = Object.fromEntries(
  Object.entries({
    good: "complete ok listed closed done passed consensus pass approved",
    warn: "degraded interrupted half_open retrying sent_back no_consensus unclear major late cut_off",
    live: "running waiting thinking writing",
    plain:
      "cancelled queued pending unchecked not_downloaded not_asked stopped reused released continue cap minor info",
  }).flatMap(([tone, names]) => names.split(" ").map((name) => [name, tone as Tone])),
);

/** Whatever is not named above is a failure. */
const toneForStatus = (state: string): Tone => TONES[state] ?? "bad";

export function StatusBadge({
  status,
  tone = toneForStatus(status),
  children = underscoresToSpaces(status),
}: {
  status: string;
  tone?: Tone;
  children?: ReactNode;
}): ReactNode {
  return (
    <span className="state" data-tone={tone}>
      {children}
    </span>
  );
}

/** Changes a message that was written for a terminal, where the page has a control for the same thing. */
export const RewordContext = createContext((message: string): string => message);

/** A turn's number, in a conversation of several. */
export const TurnContext = createContext<number | null>(null);

/** A name that tells one turn's part from another's, for a screen reader's list of them. */
export function useTurnLabel(name: string): string {
  const turn = useContext(TurnContext);
  return turn === null ? name : `${name}, turn ${turn}`;
}

/** A message of our own, in which `this` is a command. */
export function Message({ text }: { text: string }): ReactNode {
  const parts = useContext(RewordContext)(text)
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? createElement("code", null, part) : part));
  return createElement(Fragment, null, ...parts);
}

export function NoticeList({
  tone,
  title,
  notes,
}: {
  tone: Tone;
  title?: string;
  notes: readonly string[];
}): ReactNode {
  if (notes.length === 0) return null;
  return (
    <div className="notes" data-tone={tone}>
      {title && <strong>{title}</strong>}
      {[...new Set(notes)].map((note) => (
        <p key={note}>
          <Message text={note} />
        </p>
      ))}
    </div>
  );
}

export function ErrorMessage({ error }: { error?: Error }): ReactNode {
  return (
    error && (
      <div role="alert">
        <NoticeList tone="bad" notes={[error.message]} />
      </div>
    )
  );
}

/** `part` is the name by which the verdict's links lead here. */
export function Section({
  title,
  hint,
  part,
  children,
}: {
  title: string;
  hint?: ReactNode;
  part?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={useTurnLabel(title)} data-part={part} tabIndex={part ? -1 : undefined}>
      <header>
        <h2>{title}</h2>
        {hint && <p>{hint}</p>}
      </header>
      {children}
    </section>
  );
}

/** A heading in the margin, beside what it names. */
export function SectionWithSideHeading({
  title,
  hint,
  children,
}: {
  title: ReactNode;
  hint: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="margined">
      <header>
        <h3>{title}</h3>
        <p className="hint">{hint}</p>
      </header>
      <div>{children}</div>
    </div>
  );
}

export function ScrollArea({ className = "", children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard
    <div className={`scroller ${className}`} tabIndex={0}>
      {children}
    </div>
  );
}

export function KeyFigures({ figures }: { figures: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A share of a track, drawn beside the figure that it repeats. */
export function Bar({ from = 0, to, style }: { from?: number; to: number; style?: CSSProperties }): ReactNode {
  return (
    <span className="bar" aria-hidden="true" style={style}>
      <span style={{ left: `${from * 100}%`, width: `${(to - from) * 100}%` }} />
    </span>
  );
}

/** A model's id with its vendor set back, and free to break after it. */
export function ModelName({ id }: { id: string }): ReactNode {
  const cut = id.split(" ", 1).join().lastIndexOf("/") + 1;
  return (
    <span className="model">
      <span>{id.slice(0, cut)}</span>
      <wbr />
      <b>{id.slice(cut)}</b>
    </span>
  );
}
