import assert from "node:assert/strict";
import { joinNode, snapshotOf } from "../server/scene.ts";
import { startTestServer } from "../support/server.ts";
import { restOf } from "./rest.ts";

Deno.test("nodes are listed by state, with their use", async () => {
  await using server = await startTestServer();
  const rest = restOf(server);
  await (await joinNode(server, "n1")).sync({ usage: { memoryMb: 4096, vcores: 2 } });
  await (await joinNode(server, "n2")).sync({ healthReport: "Disk <full>" });
  const { node: [sick, ...others] } = (await rest.ok("/nodes?states=unhealthy")).nodes;
  assert.deepEqual([sick.id, sick.healthReport, others], ["n2", "Disk <full>", []]);
  assert.equal((await rest.ok("/nodes/n1:8041")).node.memUtilization, 25);
  const { activeNodes, unhealthyNodes, totalMB, utilizedMB } = (await rest.ok("/metrics")).clusterMetrics;
  assert.deepEqual([activeNodes, unhealthyNodes, totalMB, utilizedMB], [1, 1, 16384, 4096]);
});

Deno.test("a list of nodes that takes several slices arrives whole", async () => {
  await using server = await startTestServer();
  const ids = Array.from({ length: 400 }, (_, n) => `n${1000 + n}`);
  await server.store.write((engine) => {
    for (const id of ids) engine.nodes.register({ id, memoryMb: 1024, vcores: 1, session: "s", known: [] });
  });
  assert.deepEqual((await restOf(server).ok("/nodes")).nodes.node.map(({ id }) => id), ids);
});

Deno.test("labels are put on nodes all at once or not at all", async () => {
  await using server = await startTestServer();
  const rest = restOf(server);
  for (const name of ["n1", "n2"]) await joinNode(server, name);
  await rest.ok("POST /add-node-labels", { nodeLabelInfo: [{ name: "gpu", exclusivity: "true" }, { name: "ssd" }] });
  const { nodeLabelInfo } = await rest.ok("/get-node-labels");
  assert.deepEqual(nodeLabelInfo.map(({ exclusivity }) => exclusivity), ["true", "false"]);
  const before = await snapshotOf(server);
  const nodeToLabels = [{ nodeId: "n1", labels: "gpu" }, { nodeId: "n2", labels: ["none"] }];
  await rest.refused(404, /no label "none"/, "POST /replace-node-to-labels", { nodeToLabels });
  await rest.refused(400, /at most one/, "POST /nodes/n1/replace-labels?labels=gpu,ssd");
  assert.equal(await snapshotOf(server), before);
  assert.deepEqual(await rest.ok("/get-node-to-labels"), { nodeToLabels: null });
  await rest.ok("POST /nodes/n1/replace-labels?labels=gpu");
  assert.equal((await rest.ok("/nodes/n1/get-labels")).nodeLabelInfo.name, "gpu");
  assert.equal((await rest.ok("/label-mappings")).labelsToNodes.entry.value.nodes, "n1");
  assert.deepEqual((await rest.ok("/nodes/n1")).node.nodeLabels, ["gpu"]);
  await rest.refused(409, /n1 carries it/, "POST /remove-node-labels?labels=ssd&labels=gpu");
  assert.equal((await rest.ok("/get-node-labels")).nodeLabelInfo.length, 2);
});
