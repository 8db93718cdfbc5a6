/** The choice of a council: its tier, topology, members, chairman and tools. */
import { type ReactNode, useState } from "react";
import { TIERS, type Tier, TOPOLOGIES } from "../../src/core/schema/constants.js";
import type { SeatSpec } from "../../src/core/schema/request.js";
import { RemovableChips } from "../ui/chips.js";
import { RadioGroup } from "../ui/choice.js";
import { ModelField } from "./model-field.js";
import { SavedPanels } from "./saved-panels.js";
import type { Ask } from "./use-ask.js";

const TOPOLOGY_HINTS: Record<string, string> = {
  fanout: "Everyone answers, everyone ranks the answers blind, and the chairman writes one. For open questions.",
  vote: "Short answers are counted, asking as few members as possible. For answers that can be checked.",
  sequential: "One drafts, the others critique, and the chairman finishes. For work in dependent steps.",
  debate: "Members revise after reading each other, for up to three rounds. For costly, contested decisions.",
  cascade: "One member at a time, until an answer passes the check that this server's operator has turned on.",
  auto: "One cheap call reads the question and picks one of the others. The plan shown is for fanout.",
};

const TOOL_NAMES = new Map([
  ["web", "Search and read the web"],
  ["compute", "Run JavaScript"],
]);

function MembersField({ ask: { draft, change, isFollowUp }, seats }: { ask: Ask; seats: SeatSpec[] }): ReactNode {
  const [typed, setTyped] = useState("");
  const add = (text: string): void => {
    const ids = text.split(/[\s,;]+/).filter(Boolean);
    if (ids.length > 0) change({ models: [...seats, ...ids.map((model) => ({ model }))] });
    setTyped("");
  };
  const chips = seats.map(({ model, name = model }, index) => ({
    name,
    remark: name.startsWith(model) ? undefined : model,
    remove: seats.length > 1 ? () => change({ models: seats.toSpliced(index, 1) }) : undefined,
  }));
  return (
    <fieldset className="field">
      <legend>Members</legend>
      <RemovableChips label="Members" chips={chips} />
      <div className="toolbar">
        <ModelField
          label="Add a member"
          placeholder="Search the models, or type an id"
          value={typed}
          onChange={setTyped}
          onChoose={add}
        />
        <button type="button" className="button" onClick={() => add(typed)}>
          Add
        </button>
        {draft.models && (
          <button type="button" className="button quiet" onClick={() => change({ models: undefined })}>
            {isFollowUp ? "Use the earlier members" : "Use the tier's models"}
          </button>
        )}
      </div>
    </fieldset>
  );
}

function ToolsField({ ask: { draft, change, options } }: { ask: Ask }): ReactNode {
  if (!options) return null;
  const { tools, default_tools, repos } = options;
  const names = [...new Set([...default_tools, ...tools])];
  const chosen = draft.tools ?? default_tools;
  if (names.length + repos.length === 0) return null;
  return (
    <fieldset className="field">
      <legend>Tools</legend>
      <div className="toolbar tools">
        {names.map((name) => (
          <label key={name}>
            <input
              type="checkbox"
              checked={chosen.includes(name)}
              onChange={({ target }) =>
                change({ tools: target.checked ? [...chosen, name] : chosen.filter((each) => each !== name) })
              }
            />
            {TOOL_NAMES.get(name) ?? name}
          </label>
        ))}
        {repos.length > 0 && (
          <select
            aria-label="Repository"
            value={draft.repo ?? ""}
            onChange={({ target }) => change({ repo: target.value })}
          >
            <option value="">Choose a repository</option>
            {repos.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </div>
      <p className="hint">Members use these before they answer. The estimate leaves out what their lookups cost.</p>
    </fieldset>
  );
}

export function CouncilFields({ ask, usualTier }: { ask: Ask; usualTier?: Tier }): ReactNode {
  const { draft, change, options, plan, isFollowUp } = ask;
  const topology = draft.topology ?? (isFollowUp ? plan.data?.topology : options?.topology);
  const seats = draft.models ?? plan.data?.seats ?? [];
  const setChairman = (chairman: string): void => change({ chairman });
  return (
    <>
      <RadioGroup
        legend="Tier"
        options={TIERS}
        value={draft.tier ?? plan.data?.tier ?? usualTier}
        onChange={(tier) => change({ tier })}
      />
      <RadioGroup<string>
        legend="Topology"
        options={[...TOPOLOGIES, "auto"]}
        value={topology}
        onChange={(chosen) => change({ topology: chosen })}
        hint={TOPOLOGY_HINTS[topology ?? "fanout"]}
      />
      <MembersField ask={ask} seats={seats} />
      <div className="field">
        <span>Chairman</span>
        <ModelField
          label="Chairman"
          placeholder={plan.data?.chairman_model ?? "A model's id"}
          value={draft.chairman ?? ""}
          onChange={setChairman}
          onChoose={setChairman}
        />
      </div>
      <ToolsField ask={ask} />
      <SavedPanels
        current={{ models: seats, chairman: draft.chairman?.trim() || (plan.data?.chairman_model ?? undefined) }}
        onChoose={change}
      />
    </>
  );
}
