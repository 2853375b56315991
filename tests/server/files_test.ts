import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { startTestServer } from "../support/server.ts";
import { joinNode, LAUNCH, refused, submit } from "./scene.ts";

const naming = (id) => [{ launch: { ...LAUNCH, files: [{ id, path: "input" }] } }];

Deno.test("a file comes back whole, to its user and to the node and task that run with it", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const token = await server.tokenFor({ kind: "user", user: "alice" });
  const body = randomBytes(1_500_000);
  const { id, sizeBytes } = await server.call("uploadFile", { token, body });
  const params = { file: id };
  assert.equal(sizeBytes, body.length);
  await refused(server.call("downloadFile", { token: node.token, params }), "forbidden");
  await submit(server, { token, asks: naming(id) });
  const [task] = await node.start();
  for (const reader of [token, node.token, task.token]) {
    assert.ok(body.equals(await (await server.request("downloadFile", { token: reader, params })).bytes()));
  }
});

Deno.test("naming someone else's file in a launch does not open it, unless an administrator uploaded it", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const [alice, bob] = await Promise.all(["alice", "bob"].map((user) => server.tokenFor({ kind: "user", user })));
  const { id } = await server.call("uploadFile", { token: alice, body: "private" });
  await submit(server, { token: bob, asks: naming(id) });
  const [task] = await node.start();
  for (const token of [bob, node.token, task.token]) {
    await refused(server.call("downloadFile", { token, params: { file: id } }), "forbidden");
  }
  const given = await server.call("uploadFile", { body: "given" });
  await submit(server, { user: "bob", asks: naming(given.id) });
  assert.equal(await server.call("downloadFile", { token: node.token, params: { file: given.id } }), "given");
});

Deno.test("one task's output can be read by the application's other tasks, and by no other application", async () => {
  await using server = await startTestServer();
  const node = await joinNode(server, "n1");
  const params = await submit(server, { asks: [{ id: "map", count: 2, launch: LAUNCH }] });
  const [first, second] = await node.start();
  await submit(server);
  const [stranger] = await node.start();
  const upload = (path) =>
    server.call("uploadOutput", { token: node.token, params: { container: first.id }, query: { path }, body: "词 1" });
  const output = await upload("out/第一 part");
  assert.deepEqual(await upload("out/第一 part"), output);
  await refused(upload("../escape"), "invalid-request");
  await node.end(first);
  await refused(upload("late"), "conflict");

  const list = async (query) => (await server.call("listOutputs", { token: second.token, params, query })).outputs;
  assert.deepEqual(await list({}), [{ ...output, ask: "map", index: 0, path: "out/第一 part" }]);
  assert.deepEqual(await list({ container: second.id }), []);
  assert.equal(await server.call("downloadFile", { token: second.token, params: { file: output.id } }), "词 1");
  await refused(server.call("downloadFile", { token: stranger.token, params: { file: output.id } }), "forbidden");
});

Deno.test("an upload's key names its first file, and nobody else's", async () => {
  await using server = await startTestServer();
  const [alice, bob] = await Promise.all(["alice", "bob"].map((user) => server.tokenFor({ kind: "user", user })));
  const upload = (token, body) =>
    server.call("uploadFile", { token, body, query: { key: "a-key-of-sixteen-characters" } });
  const first = await upload(alice, "first");
  assert.deepEqual(await upload(alice, "second"), first);
  const { id } = await upload(bob, "his own");
  assert.equal(await server.call("downloadFile", { token: bob, params: { file: id } }), "his own");
  assert.equal(await server.call("downloadFile", { token: alice, params: { file: first.id } }), "first");
});
