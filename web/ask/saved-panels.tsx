/** Panels that the user keeps under a name, in this browser. */
import { type ReactNode, useState } from "react";
import type { SeatSpec } from "../../src/core/schema/request.js";
import { readStoredJson, writeStored } from "../lib/storage.js";
import { ErrorMessage } from "../ui/parts.js";

export interface Panel {
  models: SeatSpec[];
  chairman?: string;
}

type NamedPanel = Panel & { name: string };

const readPanels = (): NamedPanel[] => readStoredJson<NamedPanel[]>("localStorage", "panels") ?? [];

export function SavedPanels({ current, onChoose }: { current: Panel; onChoose(panel: Panel): void }): ReactNode {
  const [panels, setPanels] = useState(readPanels);
  const [name, setName] = useState("");
  const [error, setError] = useState<Error>();
  // They are read again first, since another tab may have kept one.
  const replace = (replaced: string, ...added: NamedPanel[]): void => {
    const next = [...readPanels().filter((panel) => panel.name !== replaced), ...added];
    const isKept = writeStored("localStorage", "panels", JSON.stringify(next));
    setError(
      isKept ? undefined : new Error("This browser does not let the page keep anything. Allow it to store site data."),
    );
    setPanels(readPanels());
  };
  const keep = (): void => {
    if (name.trim()) replace(name.trim(), { ...current, name: name.trim() });
    else setError(new Error("Give the panel a name first."));
    setName("");
  };
  const isCurrent = ({ models, chairman }: Panel): boolean =>
    JSON.stringify([models, chairman]) === JSON.stringify([current.models, current.chairman]);
  return (
    <fieldset className="field">
      <legend>Your panels</legend>
      {panels.length > 0 && (
        <ul className="chips panels">
          {panels.map(({ name: own, ...panel }) => (
            <li key={own}>
              <button
                type="button"
                aria-pressed={isCurrent(panel)}
                title={panel.models.map(({ model }) => model).join(", ")}
                onClick={() => onChoose({ chairman: undefined, ...panel })}
              >
                {own}
              </button>
              <button type="button" aria-label={`Forget ${own}`} onClick={() => replace(own)}>
                ×
              </button>
            </li>
          ))}
        </ul>
      )}
      <div className="toolbar">
        <input
          aria-label="A name for this panel"
          placeholder="A name for this panel"
          maxLength={60}
          value={name}
          onChange={({ target }) => setName(target.value)}
          onKeyDown={({ key }) => key === "Enter" && keep()}
        />
        <button type="button" className="button" onClick={keep} disabled={current.models.length === 0}>
          Keep this panel
        </button>
      </div>
      <ErrorMessage error={error} />
    </fieldset>
  );
}
