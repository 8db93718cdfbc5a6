import { CouncilError } from "../core/schema/errors.js";

export const GATEWAY_TYPES = [
  "openrouter",
  "openai",
  "anthropic",
  "google",
  "requesty",
  "openai_compatible",
  "ollama",
  "command",
  "local",
] as const;
export type GatewayType = (typeof GATEWAY_TYPES)[number];

/** A gateway with its settings resolved. It holds the key, so it is never stored or printed. */
export interface Gateway {
  name: string;
  type: GatewayType;
  /** For `local`, the model hub. */
  base_url: string;
  /** The vendor's variable that gave the URL, if one did. */
  url_variable?: string;
  /** The vendor's variable that would give the URL, if the `.env` that sets it were trusted. */
  ignored_url_variable?: string;
  /** Why the URL in the vendor's variable cannot be used. */
  url_problem?: string;
  api_key?: string;
  /** Where the key came from, in words. */
  key_source?: string;
  /** The environment variable that holds the key, or should hold it. */
  key_variable?: string;
  /** The variable to set, when this gateway needs a key and has none. */
  missing_key?: string;
  /** Why it may not be used until the user trusts the file that defined it. */
  untrusted?: string;
  headers: Record<string, string>;
  /** Fields to add to every request's body, and the dotted paths of those to leave out. */
  extra_body?: Record<string, unknown>;
  drop_fields?: readonly string[];
  /** For each call, in place of the tier's. */
  timeout_ms?: number;
  concurrency: number;
  context_tokens: number;
  /** For `command`: the program with its arguments, and its whole environment. */
  command?: { argv: string[]; env: Record<string, string> };
  /** For `local`: where downloads are kept, and what a model's relative path is relative to. */
  folders?: { cache: string; working: string };
}

export function isLoopback(url: string): boolean {
  return URL.canParse(url) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** A model's gateway needs a key and has none. */
export class MissingKeyError extends CouncilError {
  /** The same message about another subject, such as "It". */
  readonly describe: (subject: string) => string;

  constructor(model: string, { name, missing_key }: Gateway) {
    const describe = (subject: string): string =>
      `${subject} goes to ${name}, which has no key. Set ${missing_key}, or choose other models with --models.`;
    super("not_set_up", describe(model));
    this.describe = describe;
  }
}
