/** Fences that no backticks in the text can close. */
const fenceFor = (text: string, shortest: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), shortest));

export function markdownCodeBlock(text: string, language = ""): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function markdownCodeSpan(text: string): string {
  const [fence, padding] = [fenceFor(text, 1), /^[` ]|[` ]$/.test(text) ? " " : ""];
  return `${fence}${padding}${text.replace(/(?<!\s)\s*\n\s*/g, " ")}${padding}${fence}`;
}
