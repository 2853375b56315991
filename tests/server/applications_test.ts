import assert from "node:assert/strict";
import { ARCHIVE_INDEX, openKv } from "../../server/store/mod.ts";
import { startTestServer } from "../support/server.ts";
import { CAPACITY, joinNode, LAUNCH, parked, refused, snapshotOf, submit, until } from "./scene.ts";

const TWO_TESTS = {
  [`${CAPACITY}.root.queues`]: "default,a,b",
  [`${CAPACITY}.root.default.capacity`]: "20",
  ...Object.fromEntries(["a", "b"].flatMap((parent) => [
    [`${CAPACITY}.root.${parent}.capacity`, "40"],
    [`${CAPACITY}.root.${parent}.queues`, `test,only-${parent}`],
    [`${CAPACITY}.root.${parent}.test.capacity`, "50"],
    [`${CAPACITY}.root.${parent}.only-${parent}.capacity`, "50"],
  ])),
};

const names = async (server, query) =>
  (await server.call("listApplications", { query })).applications.map(({ name }) => name);

Deno.test("queues that share a short name keep their applications over a restart, and the name is refused", async () => {
  const kv = await openKv(":memory:");
  let params;
  {
    await using server = await startTestServer({ kv, config: TWO_TESTS });
    await joinNode(server, "n1");
    params = await submit(server, { name: "first", queue: "root.a.test" });
    await submit(server, { name: "second", queue: "only-b" });
  }
  {
    await using server = await startTestServer({ kv });
    const { queue, containers } = await server.call("getApplication", { params });
    assert.deepEqual([queue, containers.running], ["root.a.test", 1]);
    const both = /root\.a\.test.*root\.b\.test/;
    await refused(submit(server, { queue: "test" }), "unknown-queue", both);
    await refused(names(server, { queue: "test" }), "unknown-queue", both);
    for (const queue of ["root.a.test", "a.test", "a"]) assert.deepEqual(await names(server, { queue }), ["first"]);
    for (const queue of ["root.b.only-b", "only-b"]) assert.deepEqual(await names(server, { queue }), ["second"]);
  }
  kv.close();
});

Deno.test("broken XML, an unknown queue, an oversized ask and a missing token name their cause and change nothing", async () => {
  await using server = await startTestServer({ config: { "yarn.scheduler.maximum-allocation-mb": "4096" } });
  const before = await snapshotOf(server);
  const files = [{ name: "capacity-scheduler.xml", text: "<configuration>\n<property>\n</configuration>" }];
  await refused(server.call("applyConfig", { body: { files } }), "invalid-configuration", /capacity-scheduler.xml:3/);
  await refused(submit(server, { queue: "nowhere" }), "unknown-queue", /nowhere/);
  const asks = [{ launch: LAUNCH }, { memoryMb: 4097, launch: LAUNCH }];
  await refused(submit(server, { asks, key: "k" }), "invalid-resource-request", /Invalid resource request.*4096/s);
  await refused(submit(server, { token: null }), "unauthenticated", /without a token/);
  await refused(submit(server, { queu: "default" }), "invalid-request", /queu/);
  const escaping = [{ launch: { ...LAUNCH, outputs: ["a/../../b"] } }];
  await refused(submit(server, { asks: escaping }), "invalid-request", /asks.0.launch.outputs.0: .*work directory/);
  assert.equal(await snapshotOf(server), before);
});

Deno.test("a key makes a submission safe to repeat, for each user apart", async () => {
  await using server = await startTestServer();
  const token = await server.tokenFor({ kind: "user", user: "alice" });
  const first = await submit(server, { token, key: "k" });
  assert.deepEqual(await submit(server, { token, key: "k" }), first);
  assert.notDeepEqual(await submit(server, { key: "k" }), first);
});

Deno.test("a user submits as themselves, in their token's groups, and queue ACLs decide the rest", async () => {
  const config = {
    ...TWO_TESTS,
    "yarn.acl.enable": "true",
    [`${CAPACITY}.root.acl_submit_applications`]: " ",
    [`${CAPACITY}.root.acl_administer_queue`]: " ",
    [`${CAPACITY}.root.a.acl_submit_applications`]: " research",
    [`${CAPACITY}.root.a.acl_administer_queue`]: "carol",
  };
  await using server = await startTestServer({ config });
  const alice = await server.tokenFor({ kind: "user", user: "alice", groups: ["research"] });
  const bob = await server.tokenFor({ kind: "user", user: "bob" });
  const carol = await server.tokenFor({ kind: "user", user: "carol" });
  const queue = "only-a";
  for (const claim of [{}, { user: "alice" }, { groups: ["research"] }]) {
    await refused(submit(server, { token: bob, queue, ...claim }), "forbidden");
  }
  await refused(server.call("tryPlacement", { token: bob, body: { queue } }), "forbidden");
  const params = await submit(server, { token: alice, queue });
  await refused(server.call("moveApplication", { token: alice, params, body: { queue: "only-b" } }), "forbidden");
  await refused(server.call("killApplication", { token: bob, params }), "forbidden");
  await refused(server.call("readLogs", { token: carol, params }), "forbidden");
  const launchFor = async (token) => (await server.call("getApplication", { token, params })).asks[0].launch;
  assert.deepEqual(await Promise.all([alice, bob, carol].map(launchFor)), [LAUNCH, undefined, undefined]);
  assert.equal((await server.call("killApplication", { token: carol, params })).diagnostics, "Killed by carol");
});

Deno.test("a watch waits while the version stands, and returns when it changes", async () => {
  await using server = await startTestServer();
  const params = await submit(server);
  const { version } = await server.call("getApplication", { params });
  assert.equal(
    (await server.call("getApplication", { params, query: { after: version, waitMs: 1 } })).version,
    version,
  );
  const watching = server.call("getApplication", { params, query: { after: version, waitMs: 50_000 } });
  await parked(server, 1);
  await joinNode(server, "n1");
  assert.equal((await watching).containers.running, 1);
});

Deno.test("a client that leaves takes its parked poll along", async () => {
  await using server = await startTestServer();
  const params = await submit(server);
  const leaving = new AbortController();
  const reading = server.call("readLogs", { params, query: { waitMs: 50_000 }, signal: leaving.signal });
  await parked(server, 1);
  leaving.abort();
  await assert.rejects(reading, { name: "AbortError" });
  await parked(server, 0);
});

Deno.test("lists, details, containers and logs read the same from the archive, and pages cross into it", async () => {
  await using server = await startTestServer({ limits: { lingeringApplications: 1 } });
  const node = await joinNode(server, "n1");
  const token = await server.tokenFor({ kind: "user", user: "alice" });
  const params = await submit(server, { token, name: "Job 0", tags: ["nightly"] });
  const [task] = await node.start();
  await node.print(task, 0, "out");
  await node.end(task);
  const readAll = () =>
    Promise.all(["getApplication", "listContainers", "readLogs"].map((name) => server.call(name, { token, params })));
  const before = await readAll();
  for (let number = 1; number <= 6; number++) {
    const other = await submit(server, { name: `Job ${number}`, unmanaged: true });
    if (number % 2 === 0) await server.call("killApplication", { params: other });
  }
  await until(() =>
    server.store.read((engine) => engine.table(ARCHIVE_INDEX).size >= 2 && engine.table(ARCHIVE_INDEX).get(1))
  );
  assert.deepEqual(await readAll(), before);

  const paged = [];
  for (let page = { next: undefined }; paged.length === 0 || page.next;) {
    page = await server.call("listApplications", { query: { limit: 2, cursor: page.next } });
    paged.push(page.applications.map(({ name }) => name.at(-1)).join(""));
  }
  assert.deepEqual(paged, ["65", "43", "21", "0"]);
  for (const query of [{ tag: "Nightly" }, { search: "job 0" }, { user: "alice" }, { states: "finished, failed" }]) {
    assert.deepEqual(await names(server, query), ["Job 0"]);
  }
  assert.equal((await server.call("killApplication", { token, params })).finalStatus, "SUCCEEDED");
  await refused(server.call("setPriority", { token, params, body: { priority: 1 } }), "conflict");
  const bob = await server.tokenFor({ kind: "user", user: "bob" });
  await refused(server.call("readLogs", { token: bob, params }), "forbidden");
});
