/**
 * The secrets that secretlint's preset misses. What is redacted is not reviewed, so no pattern may
 * take in a quote, a bracket or a space: code cannot hide inside what passes for a secret.
 */
export type Range = readonly [start: number, end: number];

const TOKENS = [
  /sk-(?:or-v1|proj|ant|svcacct|admin)-[\w-]{20,}/,
  /sk-[A-Za-z\d]{32,}/,
  /AIza[\w-]{35}/,
  /(?:GOCSPX-|ya29\.|xai-|pplx-|pypi-AgE|whsec_)[\w-]{24,}/,
  /[sr]k_(?:live|test)_[A-Za-z\d]{16,}/,
  /gh[pousr]_[A-Za-z\d]{30,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}/,
  /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}/,
];
const TOKEN = new RegExp(String.raw`(?<![\w-])(?:${TOKENS.map(({ source }) => source).join("|")})`, "g");

const NAME =
  "(?:secret|passw(?:or)?d|passphrase|token|(?:api|access|account|private|secret|signing)[_-]?key)(?:[_-]?(?:key|base|value))?";
const QUOTED = String.raw`[\w+/=@#!%^&*~$.-]{8,500}`;
const BARE = String.raw`[\w+/=@#!%^*~$-]{8,500}`;

/** In each, the first group is the secret. */
const IN_CONTEXT = [
  new RegExp(
    String.raw`${NAME}["']?\]?(?:: ?\w{1,20})?[ \t]{0,40}(?:[:=]|:=|=>)[ \t]{0,40}["'\`](${QUOTED})["'\`]`,
    "dgi",
  ),
  new RegExp(String.raw`${NAME}(?:=|: {1,40})(${BARE})(?=[ \t\r;&"']|$)`, "dgim"),
  /\b(?:Bearer|Basic) ([\w+/=.~-]{20,4000})/dg,
];
const URL_PASSWORD = /:\/\/[\w.%+~-]{0,100}:([\w.%+~!*^&#=$-]{3,200})@/dg;

/** A variable, or a word such as `access_token`, stands where a secret would and is none. */
const isReference = (value: string): boolean => /^[$%]\w+%?$/.test(value) && value === value.toUpperCase();
const looksRandom = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value) && !isReference(value);

export function patternRanges(text: string): Range[] {
  const groups = (pattern: RegExp, isSecret: (value: string) => boolean): Range[] =>
    [...text.matchAll(pattern)].flatMap((match) => (isSecret(match[1] as string) ? [match.indices?.[1] as Range] : []));
  return [
    ...[...text.matchAll(TOKEN)].map(({ 0: token, index }): Range => [index, index + token.length]),
    ...IN_CONTEXT.flatMap((pattern) => groups(pattern, looksRandom)),
    ...groups(URL_PASSWORD, (value) => !isReference(value)),
    ...keyRanges(text),
  ];
}

const KEY_BEGINS = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY/;
const BASE64_LINE = /^([\s"'`#*>+]{0,80}?)([A-Za-z\d+/]+={0,2})(?:\\r)?(?:\\n)?[\s"'`,;+\\]{0,20}$/;
const BASE64_RUN = /(?<=\\n|[^A-Za-z\d+/\\])[A-Za-z\d+/]{40,}={0,2}|(?<=\\n)[A-Za-z\d+/]+={0,2}(?=\\n)/g;
const PEM_WIDTH = 64;

/** Private keys, line by line, since a diff may show the middle of one with neither of its ends. */
function keyRanges(text: string): Range[] {
  const ranges: Range[] = [];
  let at = 0;
  let inKey = false;
  for (const line of text.split("\n")) {
    const begins = line.search(KEY_BEGINS);
    if (begins >= 0) {
      for (const { 0: run, index } of line.slice(begins).matchAll(BASE64_RUN))
        ranges.push([at + begins + index, at + begins + index + run.length]);
      inKey = !line.includes("-----END", begins);
    } else {
      const [, indent = "", body = ""] = BASE64_LINE.exec(line) ?? [];
      const isMixed = /[a-z]/.test(body) && /[A-Z]/.test(body);
      // A key's last line is short, and so is a command: only what could not be a word goes with the key.
      inKey = inKey ? isMixed || body.endsWith("=") || body.length >= PEM_WIDTH : isMixed && body.length >= PEM_WIDTH;
      if (inKey) ranges.push([at + indent.length, at + indent.length + body.length]);
    }
    at += line.length + 1;
  }
  return ranges;
}
