import type { ReactNode } from "react";
import { describeDisputeOutcome } from "../../src/core/report/text.js";
import { groupLabelsByPosition } from "../../src/core/rules/disputes.js";
import { isFailedRedo } from "../../src/core/rules/threads.js";
import type { Dispute, Result } from "../../src/core/schema/result.js";
import { InlineMarkdown } from "../text/markdown.js";
import { Section, SectionWithSideHeading, StatusBadge } from "../ui/parts.js";
import { MemberLink } from "./seats.js";

const DISPUTE_KINDS: Record<Dispute["type"], { name: string; rule: string }> = {
  deadlock: { name: "Deadlock", rule: "No synthesis is forced on an even split." },
  value: { name: "Values", rule: "A trade-off that only you can make." },
  factual: { name: "Facts", rule: "Only evidence settles these, never a majority." },
  interpretive: { name: "Interpretation", rule: "The members understood the question in different ways." },
};

interface Props {
  result: Result;
  showRuling?(): void;
}

function DisputeCard({ dispute, result, showRuling }: { dispute: Dispute } & Props): ReactNode {
  const { topic, positions, central, resolution, route } = dispute;
  const isUnapplied = resolution?.source === "user" && isFailedRedo({ result });
  return (
    <div className="dispute">
      <header>
        <h4>
          <InlineMarkdown text={topic} />
        </h4>
        {central && <span className="tag">central</span>}
      </header>
      <ul className="sides">
        {groupLabelsByPosition(positions).map((labels) => (
          <li key={labels.join()}>
            <p>
              <InlineMarkdown text={positions[labels[0] as string] as string} />
            </p>
            {labels.map((label) => (
              <MemberLink key={label} label={label} />
            ))}
          </li>
        ))}
      </ul>
      <footer>
        {showRuling && (route === "human" || route === "report") ? (
          <button type="button" className="link" onClick={showRuling}>
            You have ruled on this. See the answer with your ruling.
          </button>
        ) : (
          <StatusBadge
            status={route}
            tone={resolution && !isUnapplied ? "good" : route === "framings" ? "plain" : "warn"}
          >
            {isUnapplied ? "No chairman has written an answer with your ruling." : describeDisputeOutcome(dispute)}
          </StatusBadge>
        )}
      </footer>
    </div>
  );
}

function DisputeGroup({ type, result, showRuling }: { type: Dispute["type"] } & Props): ReactNode {
  const disputes = result.disputes.filter((dispute) => dispute.type === type);
  if (disputes.length === 0) return null;
  return (
    <SectionWithSideHeading title={DISPUTE_KINDS[type].name} hint={DISPUTE_KINDS[type].rule}>
      {disputes.map((dispute) => (
        <DisputeCard key={dispute.topic} dispute={dispute} result={result} showRuling={showRuling} />
      ))}
    </SectionWithSideHeading>
  );
}

export function DisputesSection({ ruling, ...props }: Props & { ruling?: ReactNode }): ReactNode {
  const { result } = props;
  if (result.disputes.length === 0 && !ruling) return null;
  return (
    <Section part="disputes" title={result.disputes.length > 0 ? "Disagreements" : "Left to you"}>
      <DisputeGroup type="deadlock" {...props} />
      <DisputeGroup type="value" {...props} />
      {ruling}
      <DisputeGroup type="factual" {...props} />
      <DisputeGroup type="interpretive" {...props} />
    </Section>
  );
}
