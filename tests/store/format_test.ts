import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { SMALL_POOL } from "../../engine/config.ts";
import { Client } from "../../sdk/client.ts";
import { FORMAT, unframe } from "../../server/store/kv/format.ts";
import { openKv } from "../../server/store/mod.ts";
import { startTestServer } from "../support/server.ts";

async function serveFixture(stored) {
  const kv = await openKv(":memory:");
  for (const { key, value } of stored) await kv.commit({ sets: [[key, value]] });
  const server = await startTestServer({ kv });
  return { ...server, [Symbol.asyncDispose]: () => server.close().then(kv.close) };
}

for (let format = 1; format <= FORMAT; format++) {
  const text = await Deno.readTextFile(new URL(`fixtures/format_${format}.jsonl`, import.meta.url));
  const [{ userToken }, ...lines] = text.trim().split("\n").map((line) => JSON.parse(line));
  const items = lines.map(([key, value]) => ({ key, value: new Uint8Array(Buffer.from(value, "base64")) }));

  Deno.test(`the fixture of format ${format} holds sound values of every family, and an entry in parts`, () => {
    items.forEach(unframe);
    const families = new Set(items.map(({ key }) => key[0]));
    assert.deepEqual([...families], ["archive", "blob", "catalog", "file", "head", "log", "snapshot"]);
    assert.ok(items.some(({ key }) => key[0] === "log" && key.length === 4));
  });

  const newest = Math.max(...items.map(({ key }) => key[0] === "snapshot" ? key[1] : 0));
  const starts = {
    "its newer snapshot": items,
    "its older snapshot": items.filter(({ key }) => key[0] !== "snapshot" || key[1] !== newest),
  };
  for (const [name, stored] of Object.entries(starts)) {
    Deno.test(`a store of format ${format} opens whole from ${name}, and work goes on`, async () => {
      await using server = await serveFixture(stored);
      assert.deepEqual(await server.store.read((engine) => engine.audit()), []);
      const [ann, admin] = [userToken, server.adminToken].map((token) => new Client({ url: server.url, token }));
      const applications = Object.fromEntries((await ann.applications()).map((each) => [each.name, each]));
      const states = Object.fromEntries(Object.values(applications).map(({ name, state }) => [name, state]));
      assert.deepEqual(states, { archived: "FINISHED", running: "RUNNING", killed: "KILLED", waiting: "ACCEPTED" });
      const { archived, running, waiting } = applications;
      assert.equal((await ann.application(waiting.id)).asks[0].launch.env.LARGE.length, 88_000);
      assert.equal((await ann.containers(running.id, { live: true })).length, 2);

      const [{ id: container }] = await ann.containers(archived.id);
      const printed = await Array.fromAsync(ann.logs(archived.id, { container }), ({ data }) => data);
      assert.equal(String(Buffer.concat(printed)), `${container} begins\n${container} ends\n`);
      const [output] = await ann.outputs(archived.id, { container });
      assert.equal(String(Buffer.from(await ann.download(output.id))), `the result of ${container}`);
      const [input] = (await ann.application(archived.id)).asks[0].launch.files;
      assert.equal(String(Buffer.from(await ann.download(input.id))), "the input of a task");

      assert.deepEqual((await admin.nodes.list()).map(({ id, state }) => `${id} ${state}`), [
        "node0 RUNNING",
        "node1 RUNNING",
      ]);
      assert.ok((await admin.labels.list()).some(({ name }) => name === "gpu"));
      assert.equal((await admin.config.history())[0].note, "Fewer.");
      assert.deepEqual(await admin.config.get({ version: 1 }), { version: 1, ...SMALL_POOL });
      const fewer = { ...SMALL_POOL.properties, "yarn.scheduler.capacity.maximum-applications": "77" };
      assert.deepEqual(await admin.config.get(), { version: 2, properties: fewer });
      assert.ok((await admin.audit()).length >= 4);

      const asks = [{ memoryMb: 64, launch: { command: ["true"] } }];
      assert.equal((await ann.submit({ key: "first", asks })).id, archived.id);
      assert.equal((await ann.application((await ann.submit({ asks })).id)).state, "RUNNING");
    });
  }
}
