/** The foot of a conversation: the box for the next question, and what that question takes with it. */
import { type ReactNode, type Ref, useState } from "react";
import { formatEstimate } from "../../src/core/report/plan.js";
import { describeVersion } from "../../src/core/rules/threads.js";
import type { Thread, TurnVersion } from "../../src/core/schema/thread.js";
import { Composer } from "../ask/composer.js";
import { CouncilFields } from "../ask/council-fields.js";
import { PlanCard } from "../ask/plan-card.js";
import { useAsk } from "../ask/use-ask.js";
import { Dialog } from "../ui/dialog.js";
import { ErrorMessage, NoticeList } from "../ui/parts.js";

interface Props {
  thread: Thread;
  followed: TurnVersion;
  /** A turn is under way, and the next question should wait for its answer. */
  isWaiting: boolean;
  box: Ref<HTMLTextAreaElement>;
}

const withoutVendor = (id: string): string => id.replace(/^[^/]*\//, "");

export function FollowUp({ thread, followed, isWaiting, box }: Props): ReactNode {
  const ask = useAsk(thread.thread_id, followed.result.run_id);
  const { plan, draft, options } = ask;
  const [isChoosing, setChoosing] = useState(false);
  const turn = thread.turns.find(({ versions }) => versions.includes(followed));
  const place = [
    ...(turn === thread.turns.at(-1) || isWaiting ? [] : [`turn ${turn?.number}`]),
    ...(turn && turn.versions.length > 1 && !isWaiting ? [`“${describeVersion(turn, followed)}”`] : []),
  ];
  const facts = {
    Follows: place,
    Panel: (draft.models ?? plan.data?.seats ?? []).map(({ model, name = model }) => withoutVendor(name)),
    Chairman: plan.data?.chairman_model ? [withoutVendor(plan.data.chairman_model)] : [],
    Files: plan.data?.carried?.files ?? [],
    Tools: [...(draft.tools ?? options?.default_tools ?? []), ...(draft.repo ? [draft.repo] : [])],
  };
  const hasDraft = Boolean(draft.question) || draft.attachments.length + draft.images.length > 0;
  return (
    <section className="follow-up" aria-label="Follow up" data-has-draft={hasDraft || undefined}>
      <Composer
        ask={ask}
        box={box}
        placeholder={isWaiting ? "Write the next question while the council works" : "Follow up"}
        isDisabled={isWaiting}
      />
      <ErrorMessage error={isChoosing ? undefined : plan.error} />
      <NoticeList tone="warn" notes={plan.data?.carried?.notices ?? []} />
      <div className="carried">
        <dl>
          {Object.entries(facts).map(
            ([name, values]) =>
              values.length > 0 && (
                <div key={name}>
                  <dt>{name}</dt> <dd>{values.join(", ")}</dd>
                </div>
              ),
          )}
          {plan.data && (
            <div>
              <dt>Estimate</dt> <dd>{formatEstimate(plan.data)}</dd>
            </div>
          )}
        </dl>
        <button type="button" className="link" aria-label="Change the council" onClick={() => setChoosing(true)}>
          Change
        </button>
      </div>
      {isChoosing && (
        <Dialog kind="sheet" title="The council for the next question" onClose={() => setChoosing(false)}>
          <div className="stack">
            <CouncilFields ask={ask} />
            <PlanCard plan={plan} />
          </div>
        </Dialog>
      )}
    </section>
  );
}
