import type { RootContent } from "hast";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { createElement, type ReactNode } from "react";

/** Each grammar is carried by every export, so near relatives share one. */
const lowlight = createLowlight({ bash, c, diff, go, java, json, python, rust, sql, typescript, xml, yaml });
lowlight.registerAlias({
  typescript: ["js", "jsx", "javascript"],
  c: ["cpp", "c++"],
  java: ["cs", "csharp"],
  bash: ["shell", "console"],
});

function renderHighlightedNodes(nodes: readonly RootContent[]): ReactNode {
  return nodes.map((node, key) =>
    node.type === "element"
      ? createElement(
          "span",
          { key, className: String(node.properties.className).replaceAll(",", " ") },
          renderHighlightedNodes(node.children),
        )
      : "value" in node && node.value,
  );
}

export function highlight(text: string, language: string): ReactNode {
  return lowlight.registered(language) ? renderHighlightedNodes(lowlight.highlight(language, text).children) : text;
}
