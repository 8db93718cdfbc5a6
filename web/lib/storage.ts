/** A browser may deny storage to a file, or have no room left. What could not be kept then lasts only for the visit. */

type Area = "localStorage" | "sessionStorage";

export function readStored(area: Area, name: string): string | undefined {
  try {
    return window[area].getItem(`llm-council.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether it was kept. */
export function writeStored(area: Area, name: string, text: string): boolean {
  try {
    window[area].setItem(`llm-council.${name}`, text);
    return true;
  } catch {
    return false;
  }
}

export function readStoredJson<Value>(area: Area, name: string): Value | undefined {
  try {
    return JSON.parse(readStored(area, name) ?? "");
  } catch {
    return undefined;
  }
}
