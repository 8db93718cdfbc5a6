/** The models that a server's caller may seat, from its gateways' own lists. */
import { isGatewayUsable, routeModel } from "../config/routing.js";
import { describeFailure } from "../core/rules/failure.js";
import type { ModelList } from "../core/schema/choices.js";
import type { CouncilInternals } from "../council/internals.js";
import { listConfiguredModelIds } from "./seat-policy.js";

/** A search asks again with each key that is pressed. */
const LIST_LIFETIME_MS = 60_000;

interface ServedModels {
  ids: string[];
  warnings: string[];
}

export class ModelSearch {
  readonly #internals: CouncilInternals;
  #cached: { at: number; served: Promise<ServedModels> } | undefined;

  constructor(internals: CouncilInternals) {
    this.#internals = internals;
  }

  /** Those whose ids hold every word of `search`. The ones in the settings come first. */
  async find(search: string, limit: number): Promise<ModelList> {
    if (!this.#cached || performance.now() - this.#cached.at > LIST_LIFETIME_MS)
      this.#cached = { at: performance.now(), served: listServedModels(this.#internals) };
    const { ids, warnings } = await this.#cached.served;
    const words = search.toLowerCase().split(/\s+/);
    const found = ids.filter((id) => words.every((word) => id.toLowerCase().includes(word)));
    const models = found.slice(0, limit).map(async (model) => {
      const route = routeModel(model, this.#internals.settings);
      return { model, gateway: route.endpoint, price: await this.#internals.lookUpPrice({ model, ...route }) };
    });
    return { models: await Promise.all(models), total: found.length, warnings };
  }
}

async function listServedModels(internals: CouncilInternals): Promise<ServedModels> {
  const { settings, defaults } = internals;
  const allowed = settings.data.server?.allowed_models;
  if (allowed) return { ids: [...allowed], warnings: [] };
  const configured = listConfiguredModelIds(internals);
  const warnings: string[] = [];
  // The declared gateways come last in the settings, and are the likelier to be wanted.
  const lists = [...settings.gateways.keys()].reverse().map(async (gateway) => {
    if (defaults.local || !isGatewayUsable({ endpoint: gateway, remote_id: "" }, settings)) return [];
    const catalogue = await internals.fetchCatalogue(gateway).catch(() => null);
    if (catalogue && "ids" in catalogue)
      return catalogue.ids.toSorted().flatMap((remote) => findIdFor(gateway, remote, internals) ?? []);
    // Ollama needs no setting, so it is no fault that it is not running.
    if (catalogue && !catalogue.hasNoList && gateway !== "ollama")
      warnings.push(internals.scrub(`${gateway}: ${describeFailure(catalogue.failure)}`));
    return [];
  });
  return { ids: [...new Set([...configured, ...(await Promise.all(lists)).flat()])], warnings };
}

/** The shortest id that is routed to this model of this gateway, if any is. */
function findIdFor(gateway: string, remote: string, { settings }: CouncilInternals): string | undefined {
  return [remote, `${gateway}/${remote}`].find((id) => {
    const { endpoint, remote_id } = routeModel(id, settings);
    return endpoint === gateway && remote_id === remote;
  });
}
