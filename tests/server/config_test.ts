import assert from "node:assert/strict";
import { openKv } from "../../server/store/mod.ts";
import { startTestServer } from "../support/server.ts";
import { CAPACITY, joinNode, refused, snapshotOf } from "./scene.ts";

const split = (first, second) => ({
  [`${CAPACITY}.root.queues`]: "default,other",
  [`${CAPACITY}.root.default.capacity`]: first,
  [`${CAPACITY}.root.other.capacity`]: second,
});

const xml = (properties) =>
  `<configuration>\n${
    Object.entries(properties).map(([name, value]) =>
      `<property><name>${name}</name><value>${value}</value></property>\n`
    )
      .join("")
  }</configuration>`;

const guarantees = async (server) =>
  (await server.call("listQueues")).queues.map(({ name, guaranteedPercent }) => `${name} ${guaranteedPercent}`);

Deno.test("a refresh to 60 and 60 is refused however it is sent, and what was accepted boots", async () => {
  const kv = await openKv(":memory:");
  {
    await using server = await startTestServer({ kv });
    await server.call("applyConfig", { body: { changes: split("60", "40") } });
    const properties = split("60", "60");
    const files = [{ name: "capacity-scheduler.xml", text: xml(properties) }];
    for (const body of [{ changes: properties }, { source: { properties } }, { files }]) {
      await refused(server.call("applyConfig", { body }), "invalid-configuration", /120/);
      assert.equal((await server.call("checkConfig", { body })).ok, false);
    }
    const { problems } = await server.call("checkConfig", { body: { files } });
    assert.equal(problems.find(({ severity }) => severity === "error").file, "capacity-scheduler.xml");
  }
  {
    await using server = await startTestServer({ kv });
    await joinNode(server, "n1");
    assert.deepEqual(await guarantees(server), ["root 100", "default 60", "other 40"]);
  }
  kv.close();
});

Deno.test("a check gives the lint's advice too", async () => {
  await using server = await startTestServer();
  const changes = { [`${CAPACITY}.root.default.maximum-capactiy`]: "50" };
  const { ok, problems } = await server.call("checkConfig", { body: { changes } });
  assert.ok(ok);
  assert.match(problems.find(({ property }) => property in changes).message, /maximum-capacity/);
});

Deno.test("versions are listed, compared and rolled back to, and an edit of an old one is refused", async () => {
  await using server = await startTestServer();
  const apply = async (body) => (await server.call("applyConfig", { body })).version;
  const first = { changes: split("70", "30"), ifVersion: 1, note: "a second queue" };
  assert.deepEqual([await apply(first), await apply(first)], [2, 2]);
  await refused(apply({ changes: split("50", "50"), ifVersion: 1 }), "conflict");
  await apply({ changes: split("50", "50") });
  assert.deepEqual((await server.call("diffConfig")).properties, [
    { name: `${CAPACITY}.root.default.capacity`, before: "70", after: "50" },
    { name: `${CAPACITY}.root.other.capacity`, before: "30", after: "50" },
  ]);
  assert.equal(await apply({ version: 2 }), 4);
  assert.deepEqual((await server.call("diffConfig", { query: { from: 2 } })).properties, []);
  const { versions } = await server.call("configHistory");
  assert.deepEqual(versions.slice(0, 3).map(({ note }) => note), ["Back to version 2", "", "a second queue"]);
  await refused(apply({ version: 9 }), "not-found");
  await refused(apply({ version: 2, changes: {} }), "invalid-request");
});

Deno.test("a placement trial follows the rules of the live or a proposed configuration, and changes nothing", async () => {
  const config = {
    ...split("50", "50"),
    [`${CAPACITY}.root.other.auto-queue-creation-v2.enabled`]: "true",
    [`${CAPACITY}.queue-mappings`]: "u:alice:other.%user",
  };
  await using server = await startTestServer({ config });
  const before = await snapshotOf(server);
  const place = (body) => server.call("tryPlacement", { body });
  assert.deepEqual(await place({ user: "alice" }), { queue: "root.other.alice", created: true });
  assert.deepEqual(await place({ user: "bob" }), { queue: "root.default", created: false });
  const proposal = { changes: { [`${CAPACITY}.queue-mappings`]: "u:bob:other.%user" } };
  assert.equal((await place({ user: "bob", proposal })).queue, "root.other.bob");
  assert.equal(await snapshotOf(server), before);
  const token = await server.tokenFor({ kind: "user", user: "bob" });
  await refused(server.call("tryPlacement", { token, body: { proposal } }), "forbidden");
});
