import { useEffect, useState } from "react";

const loaded = new Map<() => Promise<unknown>, unknown>();

/** A module, once it is needed and has loaded. If it cannot be loaded, the caller goes on showing plain text. */
export function useLazyModule<Module>(load: () => Promise<Module>, isNeeded: boolean): Module | undefined {
  const [module, setModule] = useState(loaded.get(load) as Module | undefined);
  useEffect(() => {
    if (!isNeeded || module) return;
    const keep = (found: Module): void => {
      loaded.set(load, found);
      setModule(found);
    };
    load().then(keep, () => {});
  }, [load, isNeeded, module]);
  return isNeeded ? module : undefined;
}
