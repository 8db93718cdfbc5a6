import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { MathNode } from "../../src/core/markdown/nodes.js";
import { useLazyModule } from "../lib/lazy-module.js";

const loadTypesetter = (): Promise<typeof import("./typesetter.js")> => import("./typesetter.js");

/** A formula is shown as it was written until it is typeset, and for good if it cannot be. */
export function Formula({ tex, raw, isDisplay }: Omit<MathNode, "type">): ReactNode {
  const typesetter = useLazyModule(loadTypesetter, true);
  const target = useRef<HTMLSpanElement>(null);
  const [isTypeset, setTypeset] = useState(false);
  useLayoutEffect(() => {
    if (typesetter && target.current) setTypeset(typesetter.typeset(tex, target.current, isDisplay));
  }, [typesetter, tex, isDisplay]);
  // A long formula scrolls, and what scrolls must be within reach of the keyboard.
  const mayScroll = isDisplay || tex.length > 30;
  return (
    <span className="formula" data-display={isDisplay || undefined} title={tex} tabIndex={mayScroll ? 0 : undefined}>
      <span ref={target} />
      {!isTypeset && <code>{raw}</code>}
    </span>
  );
}
