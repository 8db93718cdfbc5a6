/** What passes between a model and its tools. All of it is plain data, and is stored with the run. */

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  parameters: Record<string, unknown>;
}

export interface ToolCall {
  /** Unique within a reply. */
  id: string;
  name: string;
  input: Record<string, unknown>;
  /** What the model wrote, if that was not a JSON object. `input` is then empty. */
  unreadable_input?: string;
  /** What the model wrote, if it holds a number with more digits than `input` can keep. */
  exact_input?: string;
}

/** Text from one source, which a member may cite and against which its quotations are checked. */
export interface Passage {
  /** A path in the repository, an address, or a tool's name. Members cite the source by it. */
  uri: string;
  title: string;
  text: string;
  /** With this, the lines are numbered when they are shown. */
  first_line?: number;
  /** It is only a search hit, so its source is listed only if it is cited. */
  is_search_hit?: true;
}

export interface ToolOutput {
  passages?: Passage[];
  /** Whatever is not from a source, such as a list of files, or how to get the next page. */
  text?: string;
  /** The addresses that it gave, which the member may now fetch. */
  links?: string[];
}

/** How a tool call ended. If it failed, `text` says why. */
export interface ToolResult extends ToolOutput {
  ok: boolean;
  /** Notices about the secrets that were withheld from it. */
  withheld?: string[];
}

/** A file as git knows it. `id` names its content. */
export interface TrackedFile {
  path: string;
  mode: string;
  id: string;
}

/** What a review's members may see of the repository that is under review. */
export interface ReviewedRepository {
  /** The top of the repository, as an absolute path. */
  root: string;
  /** The id of the commit whose `.llmignore` files say what is hidden. */
  rules: string;
  /** The new names of credential files that the change renames. */
  hidden: string[];
  /**
   * A commit's files; or those with what was staged over them, since the index may change before a resume; or the
   * working folder. It is absent when the user named a folder.
   */
  snapshot?: { commit: string; staged?: TrackedFile[]; removed?: string[] } | "working folder";
}

/** The tools that one run's members have. It names no command, key or server address, so it can be stored. */
export interface PlannedTools {
  /** An absolute path. */
  repo?: string;
  reviewed?: ReviewedRepository;
  web?: true;
  compute?: true;
  /** MCP servers from the settings, and the library's functions. */
  names: string[];
  /** The most tool calls that one member may make. */
  max_steps: number;
  timeout_ms: number;
}
