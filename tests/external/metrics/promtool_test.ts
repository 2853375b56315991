/** Needs `promtool` on the path, from Debian's `prometheus` package. */
import assert from "node:assert/strict";
import { startScene } from "../../server/samples.ts";
import { CAPACITY, joinNode } from "../../server/scene.ts";
import { startTestServer } from "../../support/server.ts";

async function promtool(text) {
  const options = { args: ["check", "metrics"], stdin: "piped", stdout: "piped", stderr: "piped" };
  const child = new Deno.Command("promtool", options).spawn();
  await new Response(text).body.pipeTo(child.stdin);
  const { code, stderr } = await child.output();
  return { code, complaints: new TextDecoder().decode(stderr).trim() };
}

Deno.test("promtool accepts the metrics of an empty pool, and refuses them when they are spoilt", async () => {
  await using server = await startTestServer();
  const text = await server.call("metrics");
  assert.deepEqual(await promtool(text), { code: 0, complaints: "" });
  assert.notEqual((await promtool(text.replace('scheduler="', 'scheduler=""'))).code, 0);
});

Deno.test("promtool accepts the metrics of a busy pool with labels, GPUs and odd queue names", async () => {
  await using scene = await startScene();
  const { server } = scene;
  const odd = '队列"\\';
  const changes = {
    [`${CAPACITY}.root.queues`]: `default,other,${odd}`,
    [`${CAPACITY}.root.${odd}.capacity`]: "0",
    [`${CAPACITY}.root.accessible-node-labels.spare.capacity`]: "100",
    [`${CAPACITY}.root.other.accessible-node-labels.spare.capacity`]: "100",
  };
  await server.call("applyConfig", { body: { changes } });
  await joinNode(server, "gpu-1", { label: "spare", resources: { "yarn.io/gpu": 4 } });
  await scene.node.end(scene.app.task);
  const text = await server.call("metrics");
  assert.match(
    text,
    /^heddle_queue_guaranteed_resources{queue="root.other",label="spare",resource="yarn.io\/gpu"} 4$/m,
  );
  assert.match(text, /队列/);
  assert.deepEqual(await promtool(text), { code: 0, complaints: "" });
  const series = text.split("\n").filter((line) => line.startsWith("heddle_")).map((line) => line.replace(/ \S+$/, ""));
  assert.equal(new Set(series).size, series.length, "no series comes twice");
});
