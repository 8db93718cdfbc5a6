/** Councils with something to say, so that every part of the page is drawn. */
import { answersIn, type Call, type Script } from "../support/provider.js";

export const QUESTION = "Should a team of four keep its job queue in Postgres, or add Redis?";

const ANSWERS = {
  "acme/owl": `Keep it in **Postgres**. A job can then be written in the same transaction as the data that it is about, so neither is lost without the other.

\`\`\`sql
SELECT id FROM jobs WHERE run_at <= now()
ORDER BY run_at FOR UPDATE SKIP LOCKED LIMIT 1;
\`\`\`

This is good for about 1,000 jobs a second.`,
  "bolt/hare": `Postgres, for now.

- One system to back up, watch and upgrade.
- Jobs can be queried like any other rows.
- Dead rows pile up, so tune vacuum on that table.`,
  "cove/tern":
    "Redis. Its queue libraries come with retries, rate limits and a dashboard, and a burst of jobs cannot slow down your main database.",
};

const SYNTHESIS = `**Keep the queue in Postgres.** A job and its data commit together (Response A), and four people have one system fewer to run (Responses B and C differ on what that is worth).

| | Postgres | Redis |
| --- | --- | --- |
| Enqueued with the data | Yes | No |
| Comfortable load | 1,000 jobs a second | 50,000 jobs a second |

Claim work without blocking other workers:

\`\`\`sql
SELECT id FROM jobs FOR UPDATE SKIP LOCKED LIMIT 1; -- one row each
\`\`\``;

function ballot(call: Call) {
  const shown = answersIn(call.prompt);
  const [owl, hare, tern] = ["Keep", "Postgres,", "Redis."].map(
    (word) => shown.find(([, text]) => text.startsWith(word))?.[0],
  );
  return JSON.stringify({
    ranking: (call.model === "acme/owl"
      ? [owl, hare, tern]
      : call.model === "bolt/hare"
        ? [owl, tern, hare]
        : [tern, owl, hare]
    ).filter(Boolean),
    critiques: {
      [owl]: "Names the real benefit, though it gives no source for its figure.",
      [hare]: "Practical, and alone in warning of vacuum.",
      [tern]: "Ignores the cost of a second system.",
    },
    disputes: [
      {
        topic: "Fewer systems or better tools",
        type: "value",
        positions: { [owl]: "Run one system", [hare]: "Run one system", [tern]: "Take the better tooling" },
      },
      {
        topic: "Whether a burst slows the database",
        type: "factual",
        positions: { [owl]: "Not at this size", [tern]: "It does" },
      },
    ],
  });
}

export const deliberation: Script = (call) => {
  if (call.stage === "answer") return { text: ANSWERS[call.model], cost: 0.004 };
  if (call.stage === "review") return { text: ballot(call), cost: 0.002 };
  if (call.stage === "synthesis")
    return { text: call.prompt.includes("Simplicity wins") ? "As ruled, stay with Postgres." : SYNTHESIS, cost: 0.01 };
};

/** The tern starts alone, and the owl's side wins it over. */
export const debate: Script = ({ stage, model }) => {
  if (stage === "answer")
    return `I have weighed both.\n\nAnswer: ${{ "acme/owl": "Postgres", "bolt/hare": "SQS", "cove/tern": "Redis" }[model]}`;
  if (stage === "revise")
    return JSON.stringify({
      text: "One system is enough.",
      short_answer: "Postgres",
      changed_because: model === "acme/owl" ? null : "The transaction argument holds.",
    });
};

export const CHANGE = [
  {
    path: "src/users.ts",
    content: "export function find(db, id) {\n  return db.query('SELECT * FROM users WHERE id = ' + id);\n}\n",
  },
  { path: "src/log.ts", content: "export const log = console.log;\n" },
  { path: "package-lock.json", content: "{}\n" },
];

export const gate: Script = ({ stage }) =>
  stage === "review"
    ? undefined
    : JSON.stringify({
        findings: [
          { severity: "critical", description: "`id` is put into the query as text.", location: "src/users.ts:2" },
          { severity: "minor", description: "The parameters have no types.", location: "src/users.ts:1" },
        ],
      });
