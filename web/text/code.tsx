import { memo, type ReactNode } from "react";
import { useLazyModule } from "../lib/lazy-module.js";
import { ScrollArea } from "../ui/parts.js";

const MAX_HIGHLIGHTED_LENGTH = 20_000;

const loadHighlighter = (): Promise<typeof import("./highlighter.js")> => import("./highlighter.js");

export const CodeBlock = memo(({ text, language = "" }: { text: string; language?: string }): ReactNode => {
  const highlighter = useLazyModule(
    loadHighlighter,
    text.length <= MAX_HIGHLIGHTED_LENGTH && /^[a-z+]+$/i.test(language),
  );
  return (
    <ScrollArea className="code">
      <pre>
        <code>{highlighter?.highlight(text, language) ?? text}</code>
      </pre>
    </ScrollArea>
  );
});
