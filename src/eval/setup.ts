/** Chooses and checks the methods to compare, and the judge, before anything is paid for. */

import { getRecordedAnswer, type RowWithGoldAnswer, throwInvalidRequest } from "../batch/input/row.js";
import { type BatchRunProfile, buildBatchRunProfile } from "../batch/run-profile.js";
import { validateCalibration } from "../config/plan.js";
import { resolveMemberPool } from "../config/pools.js";
import { canonicalModelId } from "../core/rules/fallback.js";
import type { AnswerCheck } from "../core/schema/check.js";
import type { SeatSpec } from "../core/schema/request.js";
import type { Grader } from "../council/checker.js";
import type { Council } from "../council/council.js";
import type { JobOverrides } from "../council/job.js";
import type { ModelInput, RequestOptions } from "../council/options.js";
import { type Control, nameSample } from "./control.js";
import { GRADING_TOPOLOGY_NAME, gradeAnswers } from "./grade.js";
import type { ScoringOptions } from "./score.js";

/** A kind of run that the evaluation may need. */
export interface EvalMethod extends BatchRunProfile {
  options: RequestOptions;
}

export interface EvalSetup extends ScoringOptions {
  /** What each of its jobs replaces in the council. */
  overrides: JobOverrides;
  /** Each member alone, if some row lacks its answer. */
  singleMembers: ReadonlyMap<string, EvalMethod>;
  councils: ReadonlyMap<string, EvalMethod>;
  judge: EvalMethod | null;
  grader: Grader | null;
  /** For each member, the control to run if it turns out best. Empty unless a control was asked for. */
  controls: ReadonlyMap<string, Control>;
}

export interface EvalSetupOptions extends RequestOptions {
  /** Topologies to compare, in addition to each member and the two votes. */
  topologies?: readonly string[];
  /** Grades the answers as free text, with `gold` as a reference. It must not be the author of any of them. */
  judge?: ModelInput;
  /** A command or a function that marks each answer, in place of a judge. It is also given the row's `gold`. */
  grade?: string | AnswerCheck;
  /** Also samples the best member as many times as there are members. */
  control?: boolean;
}

export async function setUpEvaluation(
  council: Council,
  rows: readonly RowWithGoldAnswer[],
  { topologies: requestedTopologies = [], judge, grade, control, topology, ...options }: EvalSetupOptions,
  { isFreeText, isCapped }: { isFreeText: boolean; isCapped: boolean },
): Promise<EvalSetup> {
  const { internals } = council;
  const { request: fullRequest, objects } = internals.resolveRequest(options);
  // Every run here is a sample of its own, so none may reuse another's reply.
  const { calibration, topology: _, reuse: _reuse, ...request } = fullRequest;
  const judgeId = judge && objects.toSeatSpec(judge);
  // The defaults are in `request` now, where a run of one member can leave out what is only for a council.
  const overrides: JobOverrides = { objects, defaults: {}, topologies: { [GRADING_TOPOLOGY_NAME]: gradeAnswers } };
  const topologies = [...new Set([...requestedTopologies, ...(topology ? [topology] : [])])];
  if (judge !== undefined && grade !== undefined)
    throwInvalidRequest("The answers are graded by a judge or by a command. Give --judge or --grade, and not both.");
  if (request.schema) throwInvalidRequest("An evaluation asks for answers in a form of its own. Leave out the schema.");
  if (options.check && topologies.length === 0)
    throwInvalidRequest(
      "A check is for the topologies under test. Name one with --topology, or mark the answers with --grade.",
    );
  const toMethod = async (options: RequestOptions): Promise<EvalMethod> => ({
    ...(await buildBatchRunProfile(council, options, { overrides, isCapped })),
    options,
  });
  // Options that only a council uses are left out, so that changing them does not request the answers again.
  const { verdict: _verdict, seed: _seed, on_partial: _onPartial, ...common } = request;
  const toSingleModelMethod = (seat: string | SeatSpec, topology: string): Promise<EvalMethod> =>
    toMethod({ ...common, models: [seat], chairman: seat, topology, stakes: "normal", review: false, check: false });

  const recordedMembers = [
    ...new Map(rows.flatMap(({ answers }) => [...answers.keys()].map((name) => [name.toLowerCase(), name]))).values(),
  ];
  const named = request.models?.map((seat) => (typeof seat === "string" ? seat : (seat.name ?? seat.model)));
  const memberNames = named ?? (request.local ? [] : recordedMembers);
  const isRecorded = (member: string): boolean => rows.every((row) => getRecordedAnswer(row, member) !== undefined);
  // With no --models, the rows' own answers are the panel, and a row that lacks one of them had none from that member.
  const isAllRecorded = named ? named.every(isRecorded) : rows.every(({ answers }) => answers.size > 0);
  const needsSeats =
    !isAllRecorded || control || topologies.length > 0 || new Set(memberNames).size < Math.max(1, memberNames.length);
  const panel = request.models || memberNames.length === 0 ? request : { ...request, models: memberNames };
  const plan = needsSeats ? await internals.resolvePlan({ ...panel, topology: "fanout" }, overrides) : null;
  const members = plan?.members.map(({ name }) => name) ?? memberNames;
  // A file with no priors was made for a vote, and leaves the fanout under test as it is.
  const isCalibrated = (name: string): boolean => name === "cascade" || (name === "fanout" && !!calibration?.priors);
  if (calibration && isFreeText && !topologies.some(isCalibrated))
    throwInvalidRequest("A calibration weighs short answers, and these are free text. Leave it out.");

  const singleMembers = new Map<string, EvalMethod>();
  const pool = plan && resolveMemberPool(internals.settings, panel);
  const seats = (plan?.members ?? []).map(({ name, model, instructions }, index) => ({
    model,
    instructions,
    ...pool?.[index],
    name,
  }));
  const toMemberMethod = (seat: SeatSpec): Promise<EvalMethod> =>
    toSingleModelMethod(seat, isFreeText ? "fanout" : "vote");
  for (const seat of seats) if (!isRecorded(seat.name)) singleMembers.set(seat.name, await toMemberMethod(seat));
  const councils = new Map<string, EvalMethod>();
  for (const name of topologies) {
    if (name === GRADING_TOPOLOGY_NAME) throwInvalidRequest(`There is no topology "${name}".`);
    councils.set(name, await toMethod({ ...panel, topology: name, ...(isCalibrated(name) && { calibration }) }));
  }

  if (control && (members.length < 2 || (isFreeText && topologies.length === 0)))
    throwInvalidRequest(
      "There is no council to compare the control with. Give two or more members, and for free text a --topology.",
    );
  const controls = new Map<string, Control>();
  for (const seat of control ? seats : []) {
    const models = members.map((_, index) => ({ ...seat, name: nameSample(seat.name, index) }));
    controls.set(seat.name, {
      name: `${seat.name} × ${members.length}`,
      member: seat.name,
      samples: await Promise.all(models.slice(1).map(toMemberMethod)),
      council: isFreeText ? await toMethod({ ...panel, models, chairman: seat, topology: topologies[0] }) : null,
    });
  }

  const answeringModels = [
    ...(plan?.members.map(({ model }) => model) ?? members),
    ...[...councils.values()].flatMap(({ plan }) => (plan.chairman_disabled ? [] : plan.chairman.model)),
  ];
  const needsJudge = isFreeText && grade === undefined;
  const seat = needsJudge
    ? (judgeId ?? (request.local ? undefined : internals.settings.data.council?.judge))
    : undefined;
  if (needsJudge) requireIndependentJudge(typeof seat === "object" ? seat.model : seat, answeringModels);
  return {
    overrides,
    members,
    topologies,
    isFreeText,
    singleMembers,
    councils,
    judge: seat ? await toSingleModelMethod(seat, GRADING_TOPOLOGY_NAME) : null,
    grader:
      grade === undefined
        ? null
        : await internals.createGrader({ ...request, check: internals.resolveRequest({ check: grade }).request.check }),
    controls,
    given:
      calibration && !isFreeText
        ? validateCalibration(
            members.map((name) => ({ name })),
            calibration,
            "vote",
          )
        : undefined,
  };
}

function requireIndependentJudge(model: string | undefined, answeringModels: readonly string[]): void {
  if (!model)
    throwInvalidRequest(
      'These rows have no short "gold" answers, so they are free text and need a judge. Name a model from outside the panel with --judge, mark them with --grade COMMAND, or give each row a short gold answer (--answer-column names its column).',
    );
  if (answeringModels.some((other) => canonicalModelId(other) === canonicalModelId(model)))
    throwInvalidRequest(`${model} writes some of the answers, and models favour their own. Name another with --judge.`);
}
