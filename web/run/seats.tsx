/** Each member keeps one letter and one colour wherever it appears in a run. */
import { type CSSProperties, createContext, type ReactNode, useContext } from "react";
import type { Member } from "../../src/core/schema/plan.js";
import { ModelName } from "../ui/parts.js";

export interface Seats {
  members: readonly Pick<Member, "label" | "name">[];
  /** Opens a member's answer. */
  open(label: string): void;
}

export const SeatsContext = createContext<Seats>({ members: [], open() {} });
export const useSeats = (): Seats => useContext(SeatsContext);

/** Far apart, and clear of the red that marks a failure. Later letters fall between them. */
const MEMBER_HUES = [255, 55, 320, 185, 125, 290, 90, 355];

export function hueForLabel(label: string | undefined): CSSProperties {
  if (!label) return { "--hue": 165, "--chroma": 0.25 } as CSSProperties;
  const index = label.charCodeAt(label.length - 1) - 65;
  return {
    "--hue": (MEMBER_HUES[index % MEMBER_HUES.length] ?? 0) + 12 * Math.floor(index / MEMBER_HUES.length),
  } as CSSProperties;
}

export function MemberBadge({ label }: { label: string }): ReactNode {
  return (
    <span className="member-badge" style={hueForLabel(label)} role="img" aria-label={label}>
      {label.at(-1)}
    </span>
  );
}

/** A member's badge and name, which open its answer. */
export function MemberLink({ label }: { label: string }): ReactNode {
  const { members, open } = useSeats();
  const member = members.find((each) => each.label === label);
  if (!member) return label;
  return (
    <button type="button" className="who" onClick={() => open(label)}>
      <MemberBadge label={label} />
      <ModelName id={member.name} />
    </button>
  );
}
