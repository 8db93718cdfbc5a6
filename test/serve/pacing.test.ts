import { connect } from "node:net";
import { expect, test } from "vitest";
import { startTestServer } from "./support.js";

test("a burst of callers who wait is all served, and a cancel that is sent and left still counts", async () => {
  const { call, submit, provider, url, result } = await startTestServer({}, { models: ["acme/owl"] });
  const burst = await Promise.all(Array.from({ length: 40 }, (_, at) => call("/v1/council/run", { prompt: `Q${at}` })));
  expect(burst.map(({ body }) => body.question)).toEqual(burst.map((_, at) => `Q${at}`));

  provider.script = () => ({ hang: true });
  const run = await submit();
  const { host, port } = new URL(url);
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`POST /v1/runs/${run}/cancel HTTP/1.1\r\nHost: ${host}\r\nContent-Length: 0\r\n\r\n`, () =>
    socket.destroy(),
  );
  expect((await result(run)).status).toBe("cancelled");
});
