import { chmodSync, writeFileSync } from "node:fs";
import { build } from "vite";
import { settingsJsonSchema } from "../dist/config/schema.js";

chmodSync("dist/cli/main.js", 0o755);
writeFileSync("llm_council.schema.json", `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`);

// Every start loads each command's flags. As one file, they save an eighth of the time that `--help` takes.
await build({
  configFile: false,
  logLevel: "warn",
  build: {
    ssr: "dist/cli/program.js",
    outDir: "dist/cli",
    emptyOutDir: false,
    rolldownOptions: { external: (path) => !/(program|\/commands\/[\w-]+)\.js$/.test(path) },
  },
});
