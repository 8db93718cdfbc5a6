/** One search, in the thread. It picks files quickly, and finds their hits once the guard has seen them. */

import { finishesWithin } from "../time-limit.js";
import { type FileText, readFileTextOrNull } from "./file-text.js";
import type { GuardedLine, SearchPattern } from "./pattern.js";
import type { Entry } from "./repository.js";

export interface Candidate extends FileText, Pick<Entry, "path" | "realPath"> {}

/** Both count from zero. */
export interface Hit {
  line: number;
  column: number;
}

/** Each time limit starts a thread of its own, so files are tested in batches. */
const BATCH_LENGTH = 2_000_000;
const BATCH_MS = 200;
const FILE_MS = 1000;

export class Search {
  /** The files that were too large to be searched to their end. */
  readonly cutPaths: string[] = [];
  readonly #pattern: SearchPattern;
  readonly #candidates: Generator<Candidate[], undefined>;

  constructor(pattern: SearchPattern, files: Iterable<Entry>) {
    this.#pattern = pattern;
    this.#candidates = this.#pickCandidates(files);
  }

  /** The next files that may hold a hit. Undefined at the end. */
  nextCandidates(): Candidate[] | undefined {
    return this.#candidates.next().value;
  }

  /** Null if the pattern is too slow for this file. */
  findHits(lines: readonly GuardedLine[], limit: number): Hit[] | null {
    const hits: Hit[] = [];
    const collect = (isChanged: boolean) => (): void => {
      const full = hits.length + limit;
      for (const [index, line] of lines.entries()) {
        if (!line || (line.text !== line.original) !== isChanged) continue;
        const column = isChanged ? this.#pattern.findBesideSecrets(line) : this.#pattern.findInLine(line.text);
        if (column >= 0 && hits.push({ line: index, column }) >= full) return;
      }
    };
    if (!finishesWithin(FILE_MS, collect(false))) return null;
    // Saying that a line with a secret was too slow would show that its file had been picked.
    if (lines.some((line) => line && line.text !== line.original)) finishesWithin(FILE_MS, collect(true));
    return hits.sort((a, b) => a.line - b.line).slice(0, limit);
  }

  *#pickCandidates(files: Iterable<Entry>): Generator<Candidate[], undefined> {
    let batch: Candidate[] = [];
    let length = 0;
    for (const { path, realPath } of files) {
      const file = readFileTextOrNull(realPath);
      if (!file) continue;
      if (file.isCut) this.cutPaths.push(path);
      if (this.#pattern.isPlain && !this.#pattern.mayMatch(file.text)) continue;
      batch.push({ path, realPath, text: file.text, isCut: file.isCut });
      length += file.text.length;
      if (length < BATCH_LENGTH) continue;
      yield* this.#pickFromBatch(batch);
      [batch, length] = [[], 0];
    }
    yield* this.#pickFromBatch(batch);
  }

  /** A file that takes too long is picked too, or a pattern could be made to hang only on a right guess at a secret. */
  *#pickFromBatch(batch: readonly Candidate[]): Generator<Candidate[], undefined> {
    for (let at = 0; at < batch.length; at++) {
      const picked = new Set<Candidate>();
      finishesWithin(BATCH_MS, () => {
        for (let file = batch[at]; file; file = batch[++at]) if (this.#mayMatch(file)) picked.add(file);
      });
      const slow = batch[at];
      if (slow) picked.add(slow);
      if (picked.size > 0) yield [...picked];
    }
  }

  #mayMatch({ text }: Candidate): boolean {
    try {
      return this.#pattern.mayMatch(text);
    } catch {
      // A pattern can run out of stack on a whole file, and still match its lines.
      return true;
    }
  }
}
