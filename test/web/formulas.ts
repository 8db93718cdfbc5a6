/** What the page shows of a model's text, for the tests and for the benchmark over recorded replies. */
import type { Locator } from "playwright-core";

/** The text with each typeset formula as its source, and the signs of any formula that its typesetting lacks. */
export function readShown(prose: Locator): Promise<{ text: string; typeset: number; plain: number; lost: string[] }> {
  return prose.evaluate((element) => {
    const copy = element.cloneNode(true) as HTMLElement;
    const found = { typeset: 0, plain: 0, lost: [] };
    for (const formula of copy.querySelectorAll<HTMLElement>(".formula")) {
      if (!formula.querySelector("math")) {
        found.plain++;
        continue;
      }
      found.typeset++;
      // Scripts and roots change the order, so each sign is only counted.
      const shown = [...formula.textContent.normalize("NFKC").replaceAll("−", "-").replaceAll("∗", "*")];
      const signs = formula.title
        .replace(
          /\\begin\{array\}\{[^}]*\}|\\(?:begin|end|hspace)\{[^}]*\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\[!,;:|]/g,
          "",
        )
        .replace(/[\s\\{}^_&~$'[\]]|(?<=^|\D)\.(?!\d)/g, "");
      for (const sign of signs.normalize("NFKC").replaceAll("−", "-")) {
        const at = shown.indexOf(sign);
        if (at < 0) found.lost.push(`${sign} in ${formula.title}`);
        else shown.splice(at, 1);
      }
      formula.replaceWith(formula.title);
    }
    for (const item of copy.querySelectorAll("li"))
      item.prepend(item.dataset.marker ?? (item.hasAttribute("value") ? `${item.value}.` : ""));
    for (const link of copy.querySelectorAll("a[title]")) link.append(` (${link.title})`);
    return { ...found, text: copy.textContent };
  });
}
