/** npm run bench -- [--peer VENV] [MEASURE...]: speed and cost, against the Python llm-council-core if it is given. */
import { execFileSync, spawnSync } from "node:child_process";
import { cpus, networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({ options: { peer: { type: "string" } }, allowPositionals: true });

// Given a setting that it does not understand, the peer calls its hosted default. So it gets no network but loopback.
if (
  values.peer &&
  Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal)
) {
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync(
    "unshare",
    ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again],
    { stdio: "inherit" },
  );
  process.exit(status ?? 1);
}

const { MEASURES } = await import("./measures.js");
const peer = values.peer ? [resolve(values.peer, "bin/llm-council")] : null;
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
if (peer) {
  const versions =
    "import ssl, sys, importlib.metadata as m; print('llm-council-core', m.version('llm-council-core'), 'on Python', sys.version.split()[0], 'with', ssl.OPENSSL_VERSION)";
  console.log(execFileSync(resolve(values.peer, "bin/python"), ["-c", versions], { encoding: "utf8" }));
}
console.log("| Measure | Ours | Against | Ratio |\n| --- | --- | --- | --- |");
for (const name of positionals.length > 0 ? positionals : Object.keys(MEASURES)) {
  if (!MEASURES[name]) throw new Error(`Choose from ${Object.keys(MEASURES).join(", ")}.`);
  for (const { measure, ours, against = "", ratio = "" } of await MEASURES[name](peer))
    console.log(`| ${measure} | ${ours} | ${against} | ${ratio} |`);
}
process.exit();
