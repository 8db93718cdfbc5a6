import { extname } from "node:path";
import { exportDocument } from "../../server/page/export.js";
import type { CommonFlags } from "../define.js";
import { withCouncil } from "../session.js";
import { writeOutput } from "../terminal/print.js";

export function exportCommand(
  run: string,
  flags: CommonFlags & { format?: string; out?: string; thread?: boolean },
): Promise<void> {
  const format =
    flags.format ??
    (flags.json
      ? "json"
      : extname(flags.out ?? "")
          .slice(1)
          .toLowerCase());
  return withCouncil(
    flags,
    async ({ council }) => {
      const chosen = format === "html" || format === "htm" ? "html" : format === "json" ? "json" : "md";
      writeOutput(await exportDocument(council, run, { format: chosen, thread: flags.thread }), flags.out);
    },
    { warnings: "store" },
  );
}
