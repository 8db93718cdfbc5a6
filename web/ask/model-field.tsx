/** A field for a model's id, which lists what the gateways serve, with prices. Any other id can still be typed. */
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import type { ModelList } from "../../src/core/schema/choices.js";
import { useQuery } from "../lib/hooks.js";
import { ModelName } from "../ui/parts.js";

const MAX_SUGGESTIONS = 8;

interface Props {
  label: string;
  placeholder?: string;
  value: string;
  onChange(text: string): void;
  /** Called with a model from the list, or with the typed text on Enter. */
  onChoose(id: string): void;
}

const formatPrice = (usd: number): string => `$${Number.isInteger(usd) ? usd : usd.toFixed(usd < 0.1 ? 3 : 2)}`;

export function ModelField({ label, placeholder, value, onChange, onChoose }: Props): ReactNode {
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [moved, setActive] = useState(-1);
  const query = new URLSearchParams({ search: value.slice(0, 300), limit: String(MAX_SUGGESTIONS) });
  const { data, isStale } = useQuery<ModelList>(isOpen ? `/v1/council/models?${query}` : null, { delay: 100 });
  // Once the only match is typed in full, the list would only cover what is under it.
  const isShown = isOpen && !(data?.total === 1 && data.models[0]?.model === value);
  const models = (isShown && data?.models) || [];
  // A few letters stand for the best match. A whole id stands for itself, listed or not.
  const isSearch =
    !isStale && value.trim() !== "" && !value.includes("/") && !models.some(({ model }) => model === value);
  const active = moved < 0 && isSearch ? 0 : moved;
  const choose = (model: string): void => {
    onChoose(model);
    setOpen(false);
    setActive(-1);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      setOpen(true);
      setActive(Math.max(-1, Math.min(models.length - 1, active + step)));
    } else if (event.key === "Enter") choose(models[active]?.model ?? value);
    else if (event.key === "Escape" && isShown) setOpen(false);
    else return;
    event.preventDefault();
  };
  return (
    <div className="model-field">
      <input
        role="combobox"
        aria-label={label}
        aria-autocomplete="list"
        aria-expanded={models.length > 0}
        aria-controls={id}
        aria-activedescendant={models[active] && `${id}-${active}`}
        placeholder={placeholder}
        spellCheck={false}
        autoComplete="off"
        autoCapitalize="off"
        value={value}
        onChange={({ target }) => {
          onChange(target.value);
          setOpen(true);
          setActive(-1);
        }}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {isShown && data && (
        <div className="suggestions" aria-busy={isStale}>
          <div id={id} role="listbox" aria-label="Models" hidden={models.length === 0}>
            {models.map(({ model, gateway, price }, index) => (
              <div
                key={model}
                id={`${id}-${index}`}
                role="option"
                tabIndex={-1}
                aria-selected={index === active}
                onMouseDown={(event) => {
                  // The field keeps the focus.
                  event.preventDefault();
                  choose(model);
                }}
              >
                <ModelName id={model} />
                <small>
                  {price ? `${formatPrice(price.input)} in, ${formatPrice(price.output)} out` : "no known price"} ·{" "}
                  {gateway}
                </small>
              </div>
            ))}
          </div>
          <p className="hint">
            {data.total === 0
              ? "No listed model matches. An id can still be typed in full."
              : "Prices are for a million tokens."}
            {data.total > models.length && ` ${data.total - models.length} more match, so type to narrow them.`}{" "}
            {data.warnings.join(" ")}
          </p>
        </div>
      )}
    </div>
  );
}
