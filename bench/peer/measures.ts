/** Each measure returns rows of the table. `peer` is the peer's command, or null. */
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { inParallel, launch, membersOf, OURS, quantile, received, serve } from "./rig.js";

const percent = (share) => `${(share * 100).toFixed(1)}%`;
const times = (runs) => runs.map(({ ms }) => ms);

/** The same figure for each council, one after the other, with ours as a share of the peer's. */
async function compared(peer, labels, measure) {
  const [ours, theirs] = [await measure(OURS), peer && (await measure(peer))];
  return labels.map(([label, unit], index) => ({
    measure: label,
    ours: `${Math.round(ours[index])} ${unit}`,
    ...(theirs && { against: `${Math.round(theirs[index])} ${unit}`, ratio: percent(ours[index] / theirs[index]) }),
  }));
}

async function warmed(command, work, council = {}) {
  const server = await serve(command, council);
  const warmUp = await inParallel(5, 1, () => server.ask());
  if (!warmUp.every(({ synthesised }) => synthesised)) throw new Error(`${command.at(-1)} gave no synthesis`);
  return work(server).finally(server.stop);
}

/** Asks for `/health` four times a second while the work goes on. */
function probed(label, work) {
  return warmed(OURS, async (server) => {
    const probes = { slowest: 0, failed: 0, going: true };
    const idle = await inParallel(20, 1, async () => {
      const began = performance.now();
      await server.health();
      return performance.now() - began;
    });
    const probing = (async () => {
      for (; probes.going; await sleep(250)) {
        const began = performance.now();
        await server.health().catch(() => probes.failed++);
        probes.slowest = Math.max(probes.slowest, performance.now() - began);
      }
    })();
    const lost = (await work(server)).filter(({ synthesised }) => !synthesised).length;
    probes.going = false;
    await probing;
    return [
      { measure: label, ours: `${lost} lost, peak ${Math.round(server.peakMb())} MB` },
      {
        measure: "/health meanwhile",
        ours: `${probes.failed} failed, slowest ${Math.round(probes.slowest)} ms`,
        against: `slowest of 20 when idle: ${Math.round(Math.max(...idle))} ms`,
      },
    ];
  });
}

export const MEASURES = {
  overhead: () =>
    warmed(OURS, async (server) => {
      const row = (measure, ms) => ({
        measure,
        ours: `${Math.round(ms)} ms`,
        against: "3000 ms of models",
        ratio: `+${percent(ms / 3000 - 1)}`,
      });
      const alone = times(await inParallel(9, 1, () => server.ask({ ms: 1000 })));
      const together = async () => quantile(times(await inParallel(300, 50, () => server.ask({ ms: 1000 }))), 0.95);
      return [
        row("Wall time, median", quantile(alone, 0.5)),
        row("95th percentile, 50 at once, a server's first 300", await together()),
        row("The same, its next 300", await together()),
      ];
    }),

  hung: (peer) =>
    compared(peer, [["Time with one member hung", "s"]], (command) =>
      warmed(command, async (server) => [(await server.ask({ ms: 1000, hung: true })).ms / 1000]),
    ),

  async stragglers() {
    const trial = (stragglers) =>
      warmed(OURS, (server) => received(() => inParallel(1000, 200, () => server.ask({ ms: 2000, heavy: true }))), {
        stragglers,
      });
    const [overlap, wait] = [await trial("overlap"), await trial("wait")];
    const [ours, theirs] = [overlap, wait].map(({ value }) => quantile(times(value), 0.95) / 1000);
    return [
      {
        measure: "95th percentile, heavy-tailed models",
        ours: `${ours.toFixed(1)} s`,
        against: `${theirs.toFixed(1)} s with wait`,
        ratio: percent(ours / theirs),
      },
      {
        measure: "Answers that reached the chairman",
        ours: `${overlap.answers_read_by_chairman} of 4000`,
        against: `${wait.answers_read_by_chairman} with wait`,
      },
    ];
  },

  fallback: (peer) =>
    compared(peer, [["Syntheses when the chairman fails half the time", "of 200"]], (command) =>
      warmed(
        command,
        async (server) => [
          (await inParallel(200, 10, () => server.ask({ flaky: true }))).filter(({ synthesised }) => synthesised)
            .length,
        ],
        {
          chairman_fallback: ["spare/model"],
          chairman_fallback_mode: "on",
        },
      ),
    ),

  load: (peer) =>
    compared(
      peer,
      [
        ["Prompt characters a run", ""],
        ["CPU a run, 200 at once", "ms"],
        ["Peak memory, 200 at once", "MB"],
      ],
      (command) =>
        warmed(command, async (server) => {
          const before = server.cpuMs();
          const { value, prompt_chars } = await received(() => inParallel(400, 200, () => server.ask({ ms: 1000 })));
          const lost = value.filter(({ synthesised }) => !synthesised).length;
          if (lost > 0) console.error(`${command.at(-1)} gave no synthesis in ${lost} of 400 runs`);
          return [prompt_chars / 400, (server.cpuMs() - before) / 400, server.peakMb()];
        }),
    ),

  start: (peer) =>
    compared(
      peer,
      [
        ["--help", "ms"],
        ["MCP start to tool list", "ms"],
      ],
      async (command) => {
        const median = async (job) =>
          quantile(
            await inParallel(9, 1, async () => {
              const began = performance.now();
              await job();
              return performance.now() - began;
            }),
            0.5,
          );
        return [await median(() => once(launch(command, ["--help"]), "exit")), await median(() => listTools(command))];
      },
    ),

  // Slow enough that the first run is still in flight when the last begins.
  burst: () => probed("2,000 in flight", (server) => inParallel(2000, 2000, () => server.ask({ ms: 20_000 }))),

  async soak() {
    const resident = [];
    const rows = await probed("2,000 in flight, then 50,000", async (server) => {
      const runs = await inParallel(2000, 2000, () => server.ask({ ms: 20_000 }));
      for (let tenth = 0; tenth < 10; tenth++) {
        runs.push(...(await inParallel(5000, 8, () => server.ask())));
        resident.push(Math.round(server.residentMb()));
      }
      return runs;
    });
    return [...rows, { measure: "Memory after each 5,000", ours: `${resident.join(", ")} MB` }];
  },

  async growth() {
    const turns = (count) =>
      Array.from({ length: count }, (_, index) => ({
        role: index % 2 ? "assistant" : "user",
        content: "Said before. ".repeat(20),
      }));
    const jobs = {
      input: (scale) => [{}, { text: " word".repeat(30_000 * scale) }],
      members: (scale) => [{}, { models: membersOf(2 * scale) }],
      "streamed chunks": (scale) => [{ chunks: 500 * scale, chars: 2000 * scale }],
      history: (scale) => [{}, { history: turns(60 * scale) }],
    };
    const rows = [];
    for (const [name, job] of Object.entries(jobs)) {
      const cost = (scale) =>
        warmed(OURS, async (server) => {
          const before = server.cpuMs();
          const { prompt_chars, chunks } = await received(() => inParallel(10, 1, () => server.ask(...job(scale))));
          return {
            cpu: server.cpuMs() - before,
            memory: server.peakMb(),
            job: name === "streamed chunks" ? chunks : prompt_chars,
          };
        });
      const [small, large] = [await cost(1), await cost(10)];
      const grew = (field) => `${(large[field] / small[field]).toFixed(1)}×`;
      rows.push({
        measure: `Ten times the ${name}`,
        ours: `CPU ${grew("cpu")}, memory ${grew("memory")}`,
        against: `the job ${grew("job")}`,
      });
    }
    return rows;
  },
};

async function listTools(command) {
  const child = launch(command, []);
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  });
  for await (const line of createInterface({ input: child.stdout })) {
    if (JSON.parse(line).result?.tools?.length) return child.kill("SIGKILL");
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/list" });
  }
  throw new Error(`${command.at(-1)} listed no tools`);
}
