import temml from "temml";
import "temml/dist/Temml-Local.css";

const MAX_TYPESET_LENGTH = 10_000;
/** These would hide a part of the formula, lay one part over another, or give its signs another meaning. */
const HIDING_COMMAND_PATTERN =
  /\\(?:[hv]?phantom|(?:text|f)?color(?:box)?|(?:math)?[lrc]lap|label|(?:eq)?ref|[egx]?def|let|futurelet|(?:re)?newcommand|providecommand|mathchoice|TextOrMath)(?![A-Za-z])/;

/** Fills the element with MathML. It returns false, and leaves the element empty, if that might lose any of the formula. */
export function typeset(tex: string, element: HTMLElement, isDisplay: boolean): boolean {
  element.replaceChildren();
  if (tex.length > MAX_TYPESET_LENGTH || HIDING_COMMAND_PATTERN.test(tex)) return false;
  try {
    // A model means a percentage by `%`, and not a comment.
    const escaped = tex.replace(/\\.|%/gs, (found) => (found === "%" ? "\\%" : found));
    temml.render(escaped, element, {
      displayMode: isDisplay,
      throwOnError: true,
      maxSize: [20, 200],
      // Its own \pmb sets a style attribute, which the security policy forbids.
      macros: { "\\pmb": "\\boldsymbol" },
    });
    return true;
  } catch {
    return false;
  }
}
