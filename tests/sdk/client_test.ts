import assert from "node:assert/strict";
import { Client } from "../../sdk/mod.ts";
import { scripted } from "./scripted.ts";
import { stage } from "./stage.ts";

const JOB = { asks: [{ launch: { command: ["true"] } }] };

Deno.test("a job is submitted with a file, watched and followed to its end", async () => {
  await using pool = await stage();
  const { client, node } = pool;
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  const file = await client.upload("input.bin", everyByte);
  assert.deepEqual(await client.download(file.id), everyByte);
  const { id } = await client.submit({ asks: [{ launch: { command: ["cat", "input.bin"], files: [file] } }] });
  const watch = client.watch(id);
  assert.equal((await watch.next()).value.finalStatus, "UNDEFINED");
  const followed = Array.fromAsync(client.logs(id, { follow: true }));

  const [container] = await node.start();
  assert.deepEqual(container.launch.files, [{ id: file.id, path: "input.bin" }]);
  await node.log(container, "stdout", 0, everyByte.subarray(0, 100));
  assert.equal((await Array.fromAsync(client.logs(id))).length, 1, "without follow, it returns while the job runs");
  await node.log(container, "stdout", 100, everyByte.subarray(100));
  await node.end(container, 7);

  assert.deepEqual((await followed).flatMap(({ data }) => [...data]), [...everyByte]);
  const last = (await Array.fromAsync(watch)).at(-1);
  assert.deepEqual([last.finalStatus, last.exitCode], ["FAILED", 7]);
});

Deno.test("lists are read across pages, up to their limit", async () => {
  await using pool = await stage({ node: { memoryMb: 2 ** 21, vcores: 2000 } });
  await using master = await pool.master();
  await Array.fromAsync(master.request({ count: 1200 }));
  assert.equal(new Set((await pool.client.containers(master.application)).map(({ id }) => id)).size, 1200);
  assert.equal((await pool.client.containers(master.application, { limit: 1001 })).length, 1001);
});

Deno.test("refusals name their cause", async () => {
  await using pool = await stage();
  const { client, connection } = pool;
  await assert.rejects(client.submit({ ...JOB, queue: "nowhere" }), { code: "unknown-queue", message: /nowhere/ });
  await assert.rejects(new Client({ ...connection, token: "" }).submit(JOB), { code: "unauthenticated" });
  const viewer = await client.tokens.create({ kind: "viewer" });
  await assert.rejects(new Client({ ...connection, token: viewer.token }).submit(JOB), { code: "forbidden" });
  const changes = { "yarn.scheduler.capacity.root.default.capacity": "120" };
  await assert.rejects(client.config.apply({ changes }), (error) => {
    return error.code === "invalid-configuration" && error.problems.some(({ severity }) => severity === "error");
  });
  assert.deepEqual(await client.applications(), []);
});

Deno.test("a watcher asks less often while many tasks wait, and at once near the end", async () => {
  const pending = [100_000, 500, 4, 0, 0];
  const { options, requests, settle } = scripted(({ number }) => ({
    state: number === pending.length - 1 ? "FINISHED" : "RUNNING",
    version: String(number),
    containers: { pending: pending[number] },
  }));
  assert.equal((await settle(new Client(options).wait("application_1_0001"))).state, "FINISHED");
  assert.deepEqual(requests.slice(1).map(({ atMs }, at) => atMs - requests[at].atMs), [250, 100, 0, 0]);
});
