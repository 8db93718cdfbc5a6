/** Decides which files of a folder may be seen. Listing, searching and reading all go through it. */
import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { isCredentialFile } from "../../core/secrets/credential-files.js";
import { nameWithCredentialTarget } from "../linked-name.js";
import { enterFolder, type IgnoreRules, isIgnored, loadRootRules } from "./ignore-rules.js";
import { listParentFolders, NestedPatterns } from "./nested-patterns.js";

export interface Entry {
  /** From the root, with forward slashes. It is empty for the root itself. */
  path: string;
  /** Absolute, and without links. It is never shown to a model. */
  realPath: string;
  /** Only a folder has them. */
  rules?: IgnoreRules;
}

/** A folder, and how a review narrows what may be seen of it. It is plain data, since it is sent to a thread. */
export interface RepositoryView {
  folder: string;
  /** The only files that may be seen. Git has chosen them, so its ignore files are not applied again. */
  files?: readonly string[];
  /** What a review keeps from the models: the texts of `.llmignore` files, and single files. Paths start at `root`. */
  withheld?: { root: string; llmignore: ReadonlyMap<string, string>; paths: readonly string[] };
}

export type Refusal = "outside" | "missing" | "private" | "ignored" | "credential" | "special";

interface WalkOptions {
  enters?(folder: string): boolean;
  onRefused?(path: string, reason: Refusal, isFolder: boolean): void;
}

const PRIVATE_NAME = /^\.(git|council)$/i;

export class Repository {
  readonly #folder: string;
  readonly #root: Entry;
  /** A folder's path ends with a slash. */
  readonly #listed: Set<string> | undefined;
  readonly #isWithheld: (realPath: string, isFolder: boolean) => boolean;

  constructor(folder: string, { files, withheld }: Omit<RepositoryView, "folder"> = {}) {
    const realPath = realpathSync.native(folder);
    this.#folder = folder;
    this.#root = { path: "", realPath, rules: files ? [] : loadRootRules(realPath) };
    this.#listed = files && new Set(files.flatMap((path) => [path, ...listParentFolders(path)]));
    const patterns = new NestedPatterns(withheld?.llmignore ?? []);
    this.#isWithheld = (real, isFolder) => {
      const path = withheld && !isFolder && toInside(withheld.root, real);
      return !!path && (withheld.paths.includes(path) || patterns.matches(path));
    };
  }

  /** A path as a model wrote it. Models often begin one with a slash when they mean the root. */
  locate(written: string): Entry | Refusal {
    const inside = isAbsolute(written) ? (toInside(this.#folder, written) ?? this.#toInside(written)) : null;
    const path = posix.normalize(inside ?? written.replaceAll(sep, "/").replace(/^\/+/, ""));
    const names = path.split("/").filter((name) => name !== "" && name !== ".");
    if (names[0] === "..") return "outside";
    const found = this.#follow(names);
    return found === "missing" && isAbsolute(written) && inside === null ? "outside" : found;
  }

  /** A folder's own files by name, and then those of its subfolders. Links to folders are not entered. */
  *walk(start: Entry = this.#root, { enters, onRefused }: WalkOptions = {}): Generator<Entry> {
    if (!start.rules) return yield start;
    const pending = [start];
    for (let folder = pending.pop(); folder; folder = pending.pop()) {
      const subfolders: Entry[] = [];
      for (const child of readFolder(folder.realPath)) {
        const entry = this.#admit(folder, child.name, child);
        if (typeof entry === "string") onRefused?.(posix.join(folder.path, child.name), entry, child.isDirectory());
        else if (!entry.rules) yield entry;
        else if (child.isDirectory() && (enters?.(entry.path) ?? true)) subfolders.push(entry);
      }
      for (const subfolder of subfolders.reverse()) pending.push(subfolder);
    }
  }

  /** One name at a time, so that a refusal says nothing about what lies beyond it. */
  #follow(names: readonly string[]): Entry | Refusal {
    let entry: Entry | Refusal = this.#root;
    for (const name of names) {
      if (typeof entry === "string") break;
      const path = join(entry.realPath, name);
      const stats = attempt(() => lstatSync(path));
      if (!stats) return "missing";
      // A file system may know a file by another spelling, such as a short name on Windows.
      const isAlias = !stats.isSymbolicLink() && attempt(() => realpathSync.native(path)) !== path;
      entry = this.#admit(entry, name, stats, isAlias);
    }
    return entry;
  }

  #admit(parent: Entry, name: string, kind: Dirent | Stats, isAlias = false): Entry | Refusal {
    const { rules = [] } = parent;
    const path = parent.path ? `${parent.path}/${name}` : name;
    const realPath = parent.realPath.endsWith(sep) ? parent.realPath + name : parent.realPath + sep + name;
    if (PRIVATE_NAME.test(name)) return "private";
    if (!kind.isDirectory() && isCredentialFile(realPath)) return "credential";
    const slash = kind.isDirectory() ? "/" : "";
    if (this.#isWithheld(realPath, kind.isDirectory())) return "ignored";
    if (this.#listed ? !this.#listed.has(this.#toInside(realPath) + slash) : isIgnored(rules, name + slash))
      return "ignored";
    if (kind.isSymbolicLink() || isAlias) return this.#followLink(path, realPath);
    if (kind.isDirectory()) return { path, realPath, rules: this.#listed ? [] : enterFolder(rules, realPath) };
    return kind.isFile() ? { path, realPath } : "special";
  }

  /** What a link leads to must pass the same rules. A broken link is refused like one that leads outside. */
  #followLink(path: string, link: string): Entry | Refusal {
    const target = attempt(() => realpathSync.native(link));
    const inside = target ? this.#toInside(target) : null;
    if (inside === null) return "outside";
    const entry = this.#follow(inside.split("/").filter(Boolean));
    if (typeof entry === "string") return entry;
    return !entry.rules && nameWithCredentialTarget(link) !== link ? "credential" : { ...entry, path };
  }

  #toInside(path: string): string | null {
    return toInside(this.#root.realPath, path);
  }
}

export function toInside(folder: string, path: string): string | null {
  const names = relative(folder, path).split(sep);
  return names[0] === ".." || isAbsolute(names.join(sep)) ? null : names.join("/");
}

function readFolder(path: string): Dirent[] {
  const children = attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
  return children.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** What cannot be reached is treated as absent. The system's own message would give its absolute path. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
