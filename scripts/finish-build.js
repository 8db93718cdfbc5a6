import { chmodSync, writeFileSync } from "node:fs";
import { settingsJsonSchema } from "../dist/config/schema.js";

chmodSync("dist/cli/main.js", 0o755);
writeFileSync("llm_council.schema.json", `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`);
