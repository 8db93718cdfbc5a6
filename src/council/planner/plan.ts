/** Designs a council without running it. */

import type { z } from "zod";
import { createBrief } from "../../config/brief.js";
import { toRequestedSeat } from "../../config/seat-setting.js";
import { listEarlierFiles } from "../../core/rules/documents.js";
import { fallbackCandidates } from "../../core/rules/fallback.js";
import { designFor, type TaskShape } from "../../core/rules/task-shape.js";
import { TOPOLOGIES } from "../../core/schema/constants.js";
import type { CouncilPlan, planRequestSchema } from "../../core/schema/council-plan.js";
import { CouncilError } from "../../core/schema/errors.js";
import type { Plan } from "../../core/schema/plan.js";
import type { Usage } from "../../core/schema/result.js";
import type { RunEstimate } from "../../runtime/estimate.js";
import { ESTIMATE_ASSUMPTIONS } from "../../runtime/estimate.js";
import { describeStage } from "../../runtime/outline.js";
import { inferTaskShape } from "../../stages/infer-task-shape.js";
import { describeUnusableReply } from "../../stages/structured-reply.js";
import { runWithOneSeat } from "../call-once.js";
import type { CouncilContext } from "../context.js";
import { listOpenBreakers } from "../drill.js";
import { addConversation, resolveQuestionRequest } from "../follow-up.js";
import type { RequestOptions } from "../options.js";
import { planRun } from "../plan-run.js";
import { createEstimator } from "../topology.js";
import { planAsSettings } from "./settings.js";

export interface PlanOptions
  extends Omit<z.infer<typeof planRequestSchema>, "models" | "chairman">,
    Pick<RequestOptions, "models" | "chairman"> {
  signal?: AbortSignal;
}

const QUESTIONS_THE_PLAN_LEAVES_OPEN: CouncilPlan["left_open"] = [
  { question: "Is a council worth it here?", see: "llm-council eval FILE" },
  { question: "Which members?", see: "llm-council models, llm-council stats" },
  { question: "How are answers scored?", see: "docs/deliberation.md" },
  { question: "Do the prompts suit the task?", see: "docs/library.md" },
  { question: "What may it cost?", see: "llm-council ask --max-usd" },
  { question: "What else can fail?", see: "llm-council doctor --drill, docs/chairman-fallback.md" },
  { question: "Can a command-line tool be a member?", see: "docs/providers.md" },
];

export async function planCouncil(
  context: CouncilContext,
  givenTask: string,
  options: PlanOptions,
): Promise<CouncilPlan> {
  const {
    checkable,
    dependent_steps,
    contested,
    latency_sensitive,
    infer,
    topology: chosenTopology,
    check_draft = true,
    signal,
    ...rest
  } = options;
  const { request, objects, earlier } = await resolveQuestionRequest(context, rest);
  const { value: brief, notices: withheld } = await context.guard.redactBrief(createBrief(givenTask, request));
  const task = brief.question;
  if (chosenTopology && !TOPOLOGIES.includes(chosenTopology))
    throw new CouncilError(
      "invalid_request",
      `There is no topology "${chosenTopology}" to plan. Choose from ${TOPOLOGIES.join(", ")}.`,
    );

  const notices = withheld.map(({ text }) => text);
  let inferred: Partial<TaskShape> = {};
  let usage: Usage | null = null;
  if (infer) {
    const plan = await planRun(context, { ...request, topology: "auto" }, objects);
    const shapeCall = await runWithOneSeat(context, plan.planner, (run) => inferTaskShape(run, task), {
      plan,
      objects,
      input: task,
      signal,
    });
    const shape = shapeCall.outcome.value;
    const why = describeUnusableReply(shapeCall.outcome);
    if (!shape)
      notices.push(`Only the flags were used, since ${plan.planner.model} could not infer the task's shape: ${why}`);
    [inferred, usage] = [shape ?? {}, shapeCall.usage];
  }
  const stakes = request.stakes ?? context.settings.data.council?.stakes;
  const shape: TaskShape = {
    checkable: checkable ?? inferred.checkable ?? false,
    dependent_steps: dependent_steps ?? inferred.dependent_steps ?? false,
    contested: contested ?? inferred.contested ?? false,
    high_stakes: stakes ? stakes === "high" : (inferred.high_stakes ?? false),
    latency_sensitive: latency_sensitive ?? inferred.latency_sensitive ?? false,
  };
  const hasShape = checkable || dependent_steps || contested || latency_sensitive || infer;
  const keptTopology = hasShape ? undefined : TOPOLOGIES.find((name) => name === earlier?.topology);
  const design = chosenTopology
    ? { topology: chosenTopology, review: true, why: "You chose it." }
    : keptTopology
      ? { topology: keptTopology, review: true, why: "A follow-up keeps the earlier run's topology." }
      : designFor(shape);
  const { topology, why } = design;
  const review = request.review ?? (design.review ? undefined : false);
  const plan = await planRun(
    context,
    // The seed chooses the reviewers when there is a limit on them. A fixed one makes the plan repeatable.
    { seed: 0, ...request, topology, review, check_draft, stakes: shape.high_stakes ? "high" : "normal" },
    objects,
  );
  const sent = addConversation(brief, earlier, plan);
  const estimate = (await createEstimator(context, plan))(sent.brief);

  return {
    task,
    shape,
    topology,
    why,
    tier: plan.tier,
    models: plan.members.map(({ model }) => model),
    seats: context.guard.withholdKeys(plan.members.map((seat) => toRequestedSeat(seat, [], context.settings))),
    chairman_model: plan.chairman_disabled ? null : plan.chairman.model,
    stages: estimate.steps.map(describeStage),
    stopping_rule: topology === "debate" ? describeStoppingRule(plan) : null,
    on_failure: await describeFailureHandling(context, plan),
    left_open: QUESTIONS_THE_PLAN_LEAVES_OPEN,
    estimate: summarizeEstimate(estimate, plan),
    settings: context.guard.withholdKeys(planAsSettings(plan, context.settings)),
    ...(earlier && { carried: { files: listEarlierFiles(sent.brief), notices: sent.notices.map(({ text }) => text) } }),
    notices: [...notices, ...[...plan.notices, ...sent.notices].map(({ text }) => text)],
    usage,
  };
}

function summarizeEstimate({ typical, allSteps, worstCase }: RunEstimate, plan: Plan): CouncilPlan["estimate"] {
  const round = (value: number): number => Number(value.toFixed(6));
  const range = (field: "calls" | "seconds" | "known_cost_usd"): { min: number; max: number } => ({
    min: round(typical[field]),
    max: round(allSteps[field]),
  });
  return {
    calls: range("calls"),
    seconds: range("seconds"),
    deadline_seconds: plan.total_ms / 1000,
    cost_usd: allSteps.cost_usd === null ? null : range("known_cost_usd"),
    worst_case_usd: worstCase.cost_usd && round(worstCase.cost_usd),
    assumes: ESTIMATE_ASSUMPTIONS,
  };
}

function describeStoppingRule({
  debate: { converged, not_converged, alpha, beta, lower_from_round, max_rounds },
}: Plan): string {
  const [upper, lower] = [(1 - beta) / alpha, beta / (1 - alpha)].map((ratio) => Math.log(ratio).toFixed(2));
  const densities = `Beta(${converged.a}, ${converged.b}) against Beta(${not_converged.a}, ${not_converged.b})`;
  return `Each round's consensus adds its log-likelihood ratio, ${densities}. The debate stops with consensus at ${upper}, without consensus at ${lower} (from round ${lower_from_round}), or after round ${max_rounds}.`;
}

async function describeFailureHandling(context: CouncilContext, plan: Plan): Promise<CouncilPlan["on_failure"]> {
  const { mode, candidates } = plan.fallback;
  const answered = plan.members.map(({ model }) => model);
  const situation = {
    primary: plan.chairman,
    candidates,
    open: await listOpenBreakers(context, plan),
    answered,
    failed: [],
  };
  const { seats, reason } = fallbackCandidates({ ...situation, trigger: "api_error", creditSpent: false });
  const candidate = plan.chairman_disabled ? null : (seats[0]?.model ?? null);
  const memberFallback =
    { sequential: "the last good draft", debate: "the majority's last answer" }[plan.topology] ??
    (plan.review ? "the best-ranked answer" : "the most common short answer, or else the first member's answer");
  const fallbackSentence = {
    on: `${candidate} replaces the chairman, with one attempt. If that fails too, you`,
    canary: `In a sample of failures, ${candidate} replaces the chairman, with one attempt. Otherwise you`,
    shadow: `${candidate} would replace the chairman with LLM_COUNCIL_CHAIRMAN_FALLBACK=on. With the current setting, you`,
    off: "The fallback is off, so you",
  }[mode];
  return {
    member: "A transient error is retried twice. Then the member is dropped, a notice names it, and the rest continue.",
    chairman: plan.chairman_disabled
      ? "There is no chairman."
      : `${candidate ? fallbackSentence : `No model can replace the chairman (${reason}), so you`} get ${memberFallback}, labelled as such.`,
    fallback_mode: mode,
    fallback_candidate: candidate,
  };
}
