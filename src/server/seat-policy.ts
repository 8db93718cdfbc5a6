/** Which models a server's caller may seat. An id can be a path, a download or a command's argument. */
import { toSeatSpec } from "../config/pools.js";
import { routeModel } from "../config/routing.js";
import { canonicalModelId } from "../core/rules/fallback.js";
import { CouncilError } from "../core/schema/errors.js";
import type { RunRequest } from "../core/schema/request.js";
import type { CouncilInternals } from "../council/internals.js";
import { AdmissionError } from "./admission-error.js";

export type RequestedSeats = Pick<RunRequest, "models" | "chairman" | "tier" | "continue_run" | "topology">;

/** Some vendors put the id in the request's path, so an id must not be able to change the rest of that path. */
const SAFE_MODEL_ID_PATTERN = /^(?!.*(\.\.|\/\/))[\w~@][\w.:@+=~/-]*$/;

export async function assertSeatsAllowed(internals: CouncilInternals, requested: RequestedSeats): Promise<void> {
  const { models, chairman, tier, continue_run } = requested;
  // An earlier vote had no chairman, but a follow-up in another topology has one.
  const topology = continue_run && requested.topology;
  const { settings } = internals;
  const allowed = settings.data.server?.allowed_models;
  const named = listModelIds(requested);
  // A tier names models too: its default pool, or on a `--local` server its downloads. So does a run that is
  // followed up, since its council is kept.
  const mayImply = allowed || internals.defaults.local;
  const implied =
    mayImply && (tier || models || continue_run)
      ? listModelIds(await resolveSeats(internals, { models, chairman, tier, continue_run, topology }))
      : [];
  if (named.length + implied.length === 0) return;

  const operatorModels = [
    ...(allowed ?? []),
    ...listConfiguredModelIds(internals),
    ...(mayImply ? await listDefaultModelIds(internals) : []),
  ];
  for (const id of [...named, ...implied]) {
    if (allowed && !includesModel(named.includes(id) ? allowed : operatorModels, id))
      throwForbidden(`This server does not allow ${id}. Choose from ${allowed.join(", ")}.`);
    // Paths and arguments differ by letter case, so these must be just as the operator wrote them.
    if (operatorModels.includes(id)) continue;
    const { endpoint } = routeModel(id, settings);
    const type = settings.gateways.get(endpoint)?.type;
    if (type === "local" || (type === "command" && id !== endpoint))
      throwForbidden(
        `${id} would ${type === "local" ? "be read or downloaded by" : "reach a command on"} the server, so a request cannot choose it. The operator can list it in server.allowed_models.`,
      );
    if (!SAFE_MODEL_ID_PATTERN.test(id))
      throw new CouncilError("invalid_request", `"${id}" is not a model id. Give one such as openai/gpt-5.6-sol.`);
  }
}

function throwForbidden(message: string): never {
  throw new AdmissionError("forbidden", message);
}

const includesModel = (ids: readonly string[], id: string): boolean =>
  ids.some((each) => canonicalModelId(each) === canonicalModelId(id));

function listModelIds({ models = [], chairman }: Omit<RequestedSeats, "tier"> = {}): string[] {
  return [...models, ...(chairman ? [chairman] : [])].map((seat) => toSeatSpec(seat).model);
}

export function listConfiguredModelIds({ defaults, settings: { data } }: CouncilInternals): string[] {
  const fallbacks = { models: data.council?.chairman_fallback };
  return [defaults, data.council, fallbacks, ...Object.values(data.tiers?.pools ?? {})].flatMap(listModelIds);
}

async function resolveSeats(internals: CouncilInternals, seats: RequestedSeats): Promise<RequestedSeats> {
  const { members, chairman, chairman_disabled } = await internals.resolvePlan(seats);
  return { models: members.map(({ model }) => model), chairman: chairman_disabled ? undefined : chairman.model };
}

/** The models used when a request names none. A server may have no such council, if every request names its own. */
function listDefaultModelIds(internals: CouncilInternals): Promise<string[]> {
  return resolveSeats(internals, {}).then(listModelIds, () => []);
}
