/** An answer's value, and any unit or explanation after it: `10` and `days`, or `b` and `paris`. */
interface NormalizedAnswer {
  value: string;
  suffix: string;
}

const NUMBER_WORD_MULTIPLIERS: Record<string, number> = { thousand: 1e3, million: 1e6, billion: 1e9 };
const NUMBER_PATTERN =
  /^([-+]?)([$€£]?) ?(-?)(\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?|\d*\.?\d+)(?: ?\/ ?(\d+))?(?: (thousand|million|billion))?(%|°| [a-z][a-z /-]*[a-z²³])?$/;
/** Words that change the value of the number before them, and so are not units. */
const NON_UNIT_WORDS_PATTERN = /\b(pi|sqrt|or|and|to|more|less|fewer|squared|cubed|hundred|dozen|am|pm|bc|bce)\b/;

/** An object or a list in JSON means just what it says, in its letter case and to its last digit. */
function normalizeJson(answer: string): string | undefined {
  try {
    return /^(\{["}]|\[)/.test(answer) ? JSON.stringify(JSON.parse(answer)) : undefined;
  } catch {
    return undefined;
  }
}

function normalizeAnswer(answer: string): NormalizedAnswer {
  const json = normalizeJson(answer);
  if (json) return { value: json, suffix: "" };
  const text = answer
    .slice(0, 400)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\\(?:text|mathrm|textbf)\{([^{}]*)\}/g, " $1")
    .replace(/\\[dt]?frac\{([\w.]+)\}\{([\w.]+)\}/g, "$1/$2")
    .replace(/\\[dt]frac/g, "\\frac")
    .replace(/\^\{?\\circ\}?/g, "°")
    .replace(/\\(?:left|right|[()[\]!,; ])|\\(?=[$%])|\*\*|`/g, "")
    .replace(/\{,\}/g, ",")
    .replace(/[−–]/g, "-")
    .replace(/\s+/g, " ")
    .replace(/^[ "'“]+|[ "'”.!]+$/g, "")
    .replace(/^\$(.+)\$$/, "$1")
    .replace(/^[a-z] ?= ?(?=[^=]+$)/, "")
    .replace(/(?<=\w) \([a-z]+(?: [a-z',]+)+\)$/, "");

  const option = /^(?:option |choice )?(?:[([]([a-z])[)\]]|([a-z])(?:$|\)|[.:](?= )))(?: (.*))?$/.exec(text);
  if (option) return { value: (option[1] ?? option[2]) as string, suffix: option[3] ?? "" };

  const [, sign, currency = "", innerSign, digits, divisor = 1, scale = "", unit = ""] =
    NUMBER_PATTERN.exec(text) ?? [];
  // Past fifteen digits a float would make different numbers equal.
  const plain = digits?.replace(/[, ]/g, "");
  if (!plain || plain.length > 15 || Number(divisor) === 0 || NON_UNIT_WORDS_PATTERN.test(unit))
    return { value: text.replace(/ ?([^\w ]) ?/g, "$1").replace(/(?<=\d),(?=\d{3}\b)/g, plain ? "" : ","), suffix: "" };
  const value =
    ((sign === "-" || innerSign ? -1 : 1) * Number(plain) * (NUMBER_WORD_MULTIPLIERS[scale] ?? 1)) / Number(divisor);
  const unitName = (currency || unit.trim()).replace(/s$/, "");
  return {
    value: String(Number(value.toPrecision(15))),
    suffix: { dollar: "$", euro: "€", percent: "%", degree: "°" }[unitName] ?? unitName,
  };
}

const areEquivalent = (a: NormalizedAnswer, b: NormalizedAnswer): boolean =>
  a.value === b.value && (!a.suffix || !b.suffix || a.suffix === b.suffix);

/** Whether two short answers are spellings of one: `1,000` and `1000`, `(B)` and `b`, `10 days` and `10`. */
export function sameAnswer(a: string, b: string): boolean {
  return a === b || areEquivalent(normalizeAnswer(a), normalizeAnswer(b));
}

/** Groups of equivalent answers, in order of first appearance. `10 days` and `10 weeks` never share one. */
export function groupByAnswer<T>(items: readonly T[], answerOf: (item: T) => string | null): T[][] {
  const groups: { normalizedAnswers: NormalizedAnswer[]; items: T[] }[] = [];
  for (const item of items) {
    const answer = answerOf(item);
    if (answer === null) continue;
    const normalized = normalizeAnswer(answer);
    const group = groups.find(({ normalizedAnswers }) =>
      normalizedAnswers.every((other) => areEquivalent(other, normalized)),
    );
    group?.normalizedAnswers.push(normalized);
    group?.items.push(item);
    if (!group) groups.push({ normalizedAnswers: [normalized], items: [item] });
  }
  return groups.map((group) => group.items);
}
