/** Prints what polling Hadoop's routes costs on a large pool, and how long it holds up a write. */
import { defineTable } from "../../engine/host.ts";
import { until } from "../server/scene.ts";
import { ADMIN_TOKEN, startTestServer } from "../support/server.ts";
import { capacitySource } from "./rest.ts";

const QUEUES = Array.from({ length: 1000 }, (_, n) => `q${n}`);
const source = capacitySource({
  "root.queues": QUEUES.join(),
  "maximum-applications": 100_000,
  ...Object.fromEntries(QUEUES.map((name) => [`root.${name}.capacity`, "1w"])),
}, { "yarn.nm.liveness-monitor.expiry-interval-ms": "3600000" });

const PROBE = defineTable<0, { startMs: number }>("probe");

await using server = await startTestServer({ source });
await server.store.write((engine) => {
  for (let n = 0; n < 5000; n++) {
    engine.nodes.register({ id: `n${n}`, memoryMb: 40960, vcores: 40, session: "s", known: [] });
  }
  const asks = [{ count: 25, launch: { command: ["true"] } }];
  for (const queue of QUEUES) for (let n = 0; n < 10; n++) engine.applications.submit({ user: `u${n}`, queue, asks });
});
await until(() => server.store.read((engine) => engine.pool.report().runningContainers === 200_000));
console.log("5,000 nodes, 1,000 queues, 10,000 applications that all want more, 200,000 containers");

for (const path of ["/apps", "/scheduler", "/nodes", "/metrics"]) {
  for (let round = 0; round < 3; round++) {
    let [bytes, longestMs, polling] = [0, 0, true];
    const writes = (async () => {
      while (polling) {
        const startMs = performance.now();
        await server.store.write((engine) => engine.table(PROBE).put(0, { startMs }));
        longestMs = Math.max(longestMs, performance.now() - startMs);
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    })();
    const startMs = performance.now();
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    for await (const chunk of (await fetch(`${server.url}/ws/v1/cluster${path}`, { headers })).body) {
      bytes += chunk.length;
    }
    const replyMs = Math.round(performance.now() - startMs);
    polling = false;
    await writes;
    console.log(
      `${path}: ${(bytes / 1e6).toFixed(1)} MB in ${replyMs} ms; the longest write took ${longestMs.toFixed()} ms`,
    );
  }
}
