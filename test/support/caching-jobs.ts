/** The jobs whose input a cache should make cheap. Each gives the calls to bill, and those that came before them. */
import { type Call, lookingUp, type Script } from "./provider.js";

export const DOCUMENT = { name: "lease.md", content: "The tenant shall keep the garden in good order. ".repeat(2130) };
const attachments = [DOCUMENT];

export const CACHING_JOBS: Record<string, (council, provider: { script: Script; calls: Call[] }) => Promise<unknown>> =
  {
    "a fanout on 100 kB": (council) => council.ask("May I pave it?", { attachments }),
    "a debate of three rounds on 100 kB": (council, provider) => {
      provider.script = ({ stage, model }) =>
        stage === "synthesis" ? undefined : `Answer: ${model.endsWith("owl") ? "yes" : "no"}`;
      return council.ask("May I pave it?", { attachments, topology: "debate" });
    },
    "a follow-up on 100 kB": async (council, provider) => {
      const first = await council.ask("May I pave it?", { attachments });
      const second = await council.ask("And plant a hedge?", { continue_run: first.run_id });
      const earlier = provider.calls.splice(0);
      await council.ask("What of this?", {
        continue_run: second.run_id,
        attachments: [{ name: "plan.md", content: "A shed." }],
      });
      return earlier;
    },
    "a follow-up after 100 kB of talk": async (council, provider) => {
      const first = await council.ask(DOCUMENT.content);
      const second = await council.ask("May I pave it?", { continue_run: first.run_id });
      const earlier = provider.calls.splice(0);
      await council.ask("And plant a hedge?", { continue_run: second.run_id });
      return earlier;
    },
    "ten lookups of 4 kB by each member": (council, provider) => {
      const lookups = Array.from({ length: 10 }, (_, at): [string, unknown] => ["clause", { number: at }]);
      provider.script = lookingUp(lookups, "No.");
      return council.ask("May I pave it?", { tools: ["clause"] });
    },
  };

export const CLAUSE_TOOL = {
  description: "Reads one clause of the lease.",
  parameters: { type: "object", properties: { number: { type: "integer" } } },
  run: ({ number }) => `Clause ${number}. ${DOCUMENT.content.slice(0, 4000)}`,
};

/** Runs a job, and gives what is to be billed. */
export async function runCachingJob(name: string, council, provider): Promise<{ calls: Call[]; earlier: Call[] }> {
  const earlier = await CACHING_JOBS[name](council, provider);
  return { calls: provider.calls, earlier: Array.isArray(earlier) ? earlier : [] };
}
