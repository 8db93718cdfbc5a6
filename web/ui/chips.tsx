import { createElement, type ReactNode } from "react";

interface Chip {
  name: string;
  remark?: string;
  /** A `data:` address. */
  picture?: string;
  remove?(): void;
}

/** Names can repeat, so a chip is identified by its index. */
export function RemovableChips({ label, chips }: { label: string; chips: readonly Chip[] }): ReactNode {
  const renderChip = ({ name, remark, picture, remove }: Chip): ReactNode => (
    <li>
      {picture && <img src={picture} alt="" />}
      {name}
      {remark && <small> {remark}</small>}
      {remove && (
        <button type="button" aria-label={`Remove ${name}`} onClick={remove}>
          ×
        </button>
      )}
    </li>
  );
  return chips.length > 0 && createElement("ul", { className: "chips", "aria-label": label }, ...chips.map(renderChip));
}
