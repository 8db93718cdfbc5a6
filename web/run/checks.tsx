import type { ReactNode } from "react";
import { describeCheck } from "../../src/core/report/checks.js";
import type { Result } from "../../src/core/schema/result.js";
import { Section, StatusBadge } from "../ui/parts.js";

export function ChecksSection({ result: { checks = [] } }: { result: Result }): ReactNode {
  if (checks.length === 0) return null;
  return (
    <Section part="checks" title="Checks" hint="What the check said of each candidate, in the order that it ran.">
      <ul className="sources">
        {checks.map((check, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: checks are only ever added at the end
          <li key={index}>
            <StatusBadge status="quotation" tone={check.passed ? "good" : "bad"}>
              {describeCheck(check)}
            </StatusBadge>
            {check.output && <p className="plain hint">{check.output}</p>}
          </li>
        ))}
      </ul>
    </Section>
  );
}
