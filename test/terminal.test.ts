import { expect, test } from "vitest";
import { renderMarkdown } from "../src/cli/terminal/markdown.js";

const render = (markdown, width = 40) => renderMarkdown(markdown, (format, text) => `<${format}>${text}</>`, width);

test("prose is styled and wrapped, while code and arithmetic stay as written", () => {
  expect(render("So **2*3*4** is *24*, as is 2**3*3.", 80)).toBe("So <bold>2*3*4</> is <italic>24</>, as is 2**3*3.");
  expect(render(`1. ${"word ".repeat(9)}\n\n\`\`\`\n  ${"x".repeat(50)}\n\`\`\``)).toBe(
    `1. ${"word ".repeat(7).trim()}\n   word word\n\n<cyan>  ${"x".repeat(50)}</>`,
  );
});

test("a link shows where it goes, and no escape code gets through", () => {
  expect(render("[docs](https://a.example) \x1b[2J", 80)).toBe("docs (<underline>https://a.example</>) \ufffd[2J");
});
