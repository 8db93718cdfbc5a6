import { type ReactNode, useEffect, useRef } from "react";
import { formatEstimate } from "../../src/core/report/plan.js";
import type { Health } from "../../src/core/schema/health.js";
import { Composer } from "../ask/composer.js";
import { CouncilFields } from "../ask/council-fields.js";
import { NEW_QUESTION } from "../ask/draft.js";
import { PlanCard, SetupInstructions } from "../ask/plan-card.js";
import { useAsk } from "../ask/use-ask.js";
import { ApiError } from "../lib/api.js";
import { useQuery, useTitle } from "../lib/hooks.js";
import { NoticeList } from "../ui/parts.js";

export function AskPage(): ReactNode {
  const ask = useAsk(NEW_QUESTION);
  const {
    plan,
    draft: { tier, models, chairman },
  } = ask;
  const health = useQuery<Health>(`/v1/council/health${tier ? `?tier=${tier}` : ""}`).data;
  const hasNoModels =
    plan.error instanceof ApiError && plan.error.code === "not_set_up" && health?.models.length === 0 && !models;
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  useTitle("Ask");
  return (
    <div className="ask">
      <header>
        <h1>Put it to the council</h1>
        <p className="lede">
          Several models answer on their own, rank each other blind, and a chairman writes one answer.
        </p>
      </header>
      <div className="stack">
        <Composer
          ask={ask}
          box={box}
          placeholder="What would you like a second, third and fourth opinion on?"
          isDisabled={hasNoModels}
        />
        {plan.data && <p className="hint estimate">{formatEstimate(plan.data)}</p>}
        {!hasNoModels && !models && !chairman && (
          <NoticeList tone="warn" title="The health check found a problem" notes={health?.problems ?? []} />
        )}
        <CouncilFields ask={ask} usualTier={health?.tier} />
      </div>
      {hasNoModels ? <SetupInstructions /> : <PlanCard plan={plan} />}
    </div>
  );
}
