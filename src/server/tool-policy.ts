/** Which tools and files a server's caller may ask for: those that the operator declared, and a local caller's own folders. */

import { existsSync } from "node:fs";
import { planTools } from "../config/tools.js";
import type { ServerOptions } from "../core/schema/choices.js";
import { CouncilError } from "../core/schema/errors.js";
import type { RunRequest } from "../core/schema/request.js";
import type { PlannedTools } from "../core/schema/tools.js";
import type { CouncilInternals } from "../council/internals.js";
import { isWebAddress } from "../tools/attachments/document.js";
import { confinePath } from "../tools/confine-path.js";
import { AdmissionError } from "./admission-error.js";

const MAX_ADDRESSES = 20;

type RequestedTools = Pick<RunRequest, "repo" | "web" | "compute" | "tools">;

/** The request with its repository's name replaced by that repository's path. */
export function resolveRequestedTools<Request extends RequestedTools>(
  { settings }: CouncilInternals,
  request: Request,
  folders?: readonly string[],
): Request {
  const { repo, web, compute, tools = [] } = request;
  const { servedRepos, untrusted } = settings.tools;
  const assertDeclared = (name: string, declared: readonly string[], setting: string): void => {
    const why = untrusted.get(setting);
    if (why) throw new CouncilError("untrusted", why);
    if (declared.includes(name)) return;
    const remedy =
      declared.length > 0 ? `Choose from ${declared.join(", ")}.` : `The operator can list it in ${setting}.`;
    throw new AdmissionError("forbidden", `This server does not offer "${name}" to its members. ${remedy}`);
  };
  const allowed = settings.data.server?.allowed_tools ?? [];
  for (const name of [...(web ? ["web"] : []), ...(compute ? ["compute"] : []), ...tools])
    assertDeclared(name, allowed, "server.allowed_tools");
  if (!repo) return request;
  if (folders && !servedRepos.has(repo)) return { ...request, repo: confinePath(repo, folders).path };
  assertDeclared(repo, [...servedRepos.keys()], "server.repos");
  const folder = servedRepos.get(repo) as string;
  if (!existsSync(folder))
    throw new CouncilError("not_found", `The folder of "${repo}" is missing. The operator can correct server.repos.`);
  return { ...request, repo: folder };
}

const listNames = ({ web, compute, names }: PlannedTools): string[] => [
  ...(web ? ["web"] : []),
  ...(compute ? ["compute"] : []),
  ...names,
];

export function listOfferedTools({
  settings,
  defaults,
}: CouncilInternals): Pick<ServerOptions, "tools" | "default_tools" | "repos"> {
  if (settings.tools.untrusted.size > 0) return { tools: [], default_tools: [], repos: [] };
  const usual = planTools(settings, defaults, []);
  return {
    tools: settings.data.server?.allowed_tools ?? [],
    default_tools: usual ? listNames(usual) : [],
    repos: [...settings.tools.servedRepos.keys()],
  };
}

/** A run from the terminal may have had tools that this server does not offer. A caller may not set those going again. */
export function assertSavedToolsOffered(
  { settings, defaults }: CouncilInternals,
  saved: PlannedTools | undefined,
): void {
  if (!saved) return;
  const { servedRepos, untrusted } = settings.tools;
  const isTrusted = untrusted.size === 0;
  const usual = isTrusted ? planTools(settings, defaults, []) : undefined;
  const offered = [...((isTrusted && settings.data.server?.allowed_tools) || []), ...(usual ? listNames(usual) : [])];
  const repos = isTrusted ? [...servedRepos.values(), usual?.repo] : [];
  // A review's snapshot may hold files that the served folder does not show.
  const isRepoOffered = !saved.repo || (repos.includes(saved.repo) && !saved.reviewed);
  if (listNames(saved).every((name) => offered.includes(name)) && isRepoOffered) return;
  throw new AdmissionError(
    "forbidden",
    "This run's members had tools that this server does not offer. Finish it with `llm-council resume` on the machine that began it.",
  );
}

/** A caller names an address only with the operator's leave, and a path only in its `folders`, which the reader checks. */
export function assertFilesAllowed(
  { settings }: CouncilInternals,
  request: RunRequest,
  folders?: readonly string[],
): void {
  const files = [...(request.files ?? []), ...(request.evidence_files ?? [])].filter(
    (file) => !folders || isWebAddress(file),
  );
  if (files.length === 0) return;
  const refuse = (message: string): never => {
    throw new AdmissionError("forbidden", message);
  };
  if (!files.every(isWebAddress))
    refuse("This server reads none of its own files for a caller. Send the text itself, or an http or https address.");
  if (!settings.data.server?.allow_addresses)
    refuse(
      "This server does not fetch addresses. Send the text itself, or ask the operator to set server.allow_addresses.",
    );
  const why = settings.tools.untrusted.get("server.allow_addresses");
  if (why) throw new CouncilError("untrusted", why);
  if (files.length > MAX_ADDRESSES)
    throw new CouncilError("too_large", `A request may name at most ${MAX_ADDRESSES} addresses. Send fewer.`);
}
