import assert from "node:assert/strict";
import { startTestServer } from "../support/server.ts";
import { acksOf, joinNode, LAUNCH, parked, refused, registerMaster, submit } from "./scene.ts";

Deno.test("a repeated heartbeat that asks for a replacement gets one more container", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const params = await submit(server, { unmanaged: true });
  const master = await registerMaster(server, params);
  const asking = { asks: [{ id: "work", revision: 1, count: 10, launch: LAUNCH }] };
  const granted = await master.heartbeat(asking);
  assert.equal(granted.news.length, 10);
  await node.end((await node.start())[0], 1);

  const replacing = { acks: acksOf(granted), asks: [{ id: "work", revision: 2, count: 11, launch: LAUNCH }] };
  await master.heartbeat(replacing);
  await master.heartbeat(asking);
  const { news } = await master.heartbeat(replacing);
  assert.deepEqual(news.map(({ index, end }) => [index, end?.exitCode]), [[0, 1], [10, undefined]]);
  const { containers } = await server.call("getApplication", { params });
  assert.deepEqual([containers.running, containers.pending], [10, 0]);
});

Deno.test("a managed master launches a task, hears its report and finishes, all with its container's token", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const params = await submit(server, { master: { launch: LAUNCH } });
  const [own] = await node.start();
  const master = await registerMaster(server, params, own.token);
  const granted = await master.heartbeat({ asks: [{ id: "a", revision: 1 }], progress: 0.25 });
  assert.ok(granted.headroom.memoryMb > 0);
  const launches = [{ serials: [granted.news[0].serial], launch: { command: ["echo", "任务"] } }];
  const waiting = master.heartbeat({ acks: acksOf(granted), launches, waitMs: 10_000 });
  const [task] = await node.start();

  const report = { sequence: 1, progress: 0.5, message: "half" };
  await server.call("reportTask", { token: task.token, params: { container: task.id }, body: report });
  assert.deepEqual((await waiting).news[0].report, report);
  await node.end(task);
  await refused(server.call("identity", { token: task.token }), "unauthenticated");

  await server.call("finishMaster", {
    token: own.token,
    params,
    body: { ...master.session, finalStatus: "SUCCEEDED" },
  });
  await node.end(own);
  const { state, finalStatus } = await server.call("getApplication", { params });
  assert.deepEqual([state, finalStatus], ["FINISHED", "SUCCEEDED"]);
});

Deno.test("an oversized ask is refused with its cause, and the rest of the heartbeat goes through", async () => {
  await using server = await startTestServer({ config: { "yarn.scheduler.maximum-allocation-mb": "4096" } });
  await joinNode(server, "n1");
  const master = await registerMaster(server, await submit(server, { unmanaged: true }));
  const asks = [{ id: "huge", revision: 1, memoryMb: 8192 }, { id: "fine", revision: 1 }];
  const { news, refused: [part] } = await master.heartbeat({ asks, waitMs: 50_000 });
  assert.deepEqual([part.ask, part.code, news.map(({ ask }) => ask)], ["huge", "invalid-resource-request", ["fine"]]);
  assert.match(part.message, /Invalid resource request/);
});

Deno.test("another session is fenced, and a kill ends the parked heartbeat", async () => {
  await using server = await startTestServer();
  const params = await submit(server, { unmanaged: true });
  const master = await registerMaster(server, params);
  await refused(server.call("registerMaster", { params, body: { session: "other" } }), "fenced");
  const waiting = master.heartbeat({ waitMs: 50_000 });
  await parked(server, 1);
  await server.call("killApplication", { params });
  await waiting;
  await refused(master.heartbeat(), "fenced", /KILLED/);
});

Deno.test("a token for one attempt stops working when the next begins", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const params = await submit(server, { master: { launch: LAUNCH } });
  const [first] = await node.start();
  const stored = await server.tokenFor({ kind: "attempt", ...params });
  await registerMaster(server, params, stored);
  await node.end(first, 1);
  for (const token of [first.token, stored]) await refused(registerMaster(server, params, token), "unauthenticated");
  const [second] = await node.start();
  assert.equal((await registerMaster(server, params, second.token)).session.attempt, 2);
});
