import picomatch from "picomatch";
import { finishesWithin } from "../time-limit.js";

const GLOB_MS = 3000;

/** A glob without a slash matches names at any depth. One with a slash starts at the root, or at `folder`. */
export function filterByGlob(paths: readonly string[], glob: string, folder: string): string[] {
  let kept: string[] = [];
  const isDone = finishesWithin(GLOB_MS, () => {
    const pattern = glob.replace(/^\.?\/(?=.)/, "").replace(/\/$/, "/**");
    const matches = picomatch(pattern, { dot: true, nocase: true, basename: !pattern.includes("/") });
    kept = paths.filter((path) => matches(path) || (folder !== "" && matches(path.slice(folder.length + 1))));
  });
  if (!isDone) throw new Error("That glob is too slow. Use a simpler one, such as *.ts.");
  return kept;
}
