import { createContext, Script } from "node:vm";

const script = new Script("work()");
const context = createContext({});

/** Stops synchronous work, even in the middle of a regular expression. False if it was stopped. */
export function finishesWithin(ms: number, work: () => void): boolean {
  context.work = work;
  try {
    script.runInContext(context, { timeout: ms });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return false;
    throw error;
  }
}
