import assert from "node:assert/strict";
import { Client } from "../../sdk/mod.ts";
import { openKv } from "../../server/store/mod.ts";
import { startTestServer } from "../support/server.ts";
import { stage, until } from "./stage.ts";

/** A `fetch` that loses requests and replies, and sends copies that arrive after later requests. */
function unreliable(seed) {
  const random = () => (seed = Math.imul(seed, 1664525) + 1013904223 >>> 0) / 2 ** 32;
  const held = [];
  const strays = [];
  const stray = (url, init) => strays.push(fetch(url, init).then((reply) => reply.text()).catch(() => {}));
  async function send(url, init) {
    if (held.length > 0 && random() < 0.4) stray(...held.splice(Math.floor(random() * held.length), 1)[0]);
    const fate = random();
    if (fate < 0.3) held.push([url, { ...init, signal: undefined }]);
    if (fate < 0.1) throw new TypeError("the request is late");
    const reply = await fetch(url, init);
    if (fate < 0.85) return reply;
    await reply.text();
    throw new TypeError("the reply is lost");
  }
  return { fetch: send, strays };
}

for (const seed of [1, 2, 3, 4]) {
  Deno.test(`each task gets one container despite lost, repeated and reordered requests (seed ${seed})`, async () => {
    const network = unreliable(seed);
    {
      await using pool = await stage({ node: { memoryMb: 3072 } });
      await using master = await pool.master({}, { fetch: network.fetch });
      const request = master.request({ count: 0 });
      const tasks = Array.from({ length: 24 }, (_, task) => task);
      const ends = Promise.all([0, 1, 2, 3].map(async (lane) => {
        const codes = [];
        for (const task of tasks.filter((task) => task % 4 === lane)) {
          request.add();
          codes.push([task, (await (await request.take()).run({ command: ["exit", String(task)] })).exitCode]);
        }
        return codes;
      }));
      const ran = [];
      while (ran.length < tasks.length) {
        for (const container of await pool.node.start()) {
          ran.push(Number(container.launch.command[1]));
          await pool.node.end(container, ran.at(-1));
        }
      }
      for (const [task, exitCode] of (await ends).flat()) assert.equal(exitCode, task);
      assert.deepEqual(ran.sort((a, b) => a - b), tasks);
      await master.finish("SUCCEEDED");
      assert.equal((await pool.client.containers(master.application)).length, tasks.length);
      assert.deepEqual((await pool.client.applications()).map(({ finalStatus }) => finalStatus), ["SUCCEEDED"]);
    }
    await Promise.all(network.strays);
    assert.ok(network.strays.length > 0);
  });
}

Deno.test("a master, a watcher and the event stream all ride out a restart of the server", async () => {
  const kv = await openKv(":memory:");
  using _closing = { [Symbol.dispose]: () => kv.close() };
  await using pool = await stage({ kv });
  let retries = 0;
  await using master = await pool.master({}, { onRetry: () => retries++ });
  const waiting = pool.client.wait(master.application);
  const events = pool.client.events();
  assert.equal((await events.next()).value.type, "ready");
  const before = (await master.request({}).take()).run({ command: ["true"] });
  const running = await pool.node.start();

  await pool.server.close();
  const during = master.request({}).take();
  await until("the master to notice", () => retries > 0);
  await using _again = await startTestServer({ kv, port: Number(new URL(pool.server.url).port) });

  await pool.node.end(running, 3);
  assert.equal((await before).exitCode, 3);
  await (await during).stop();
  await master.finish("SUCCEEDED");
  assert.equal((await waiting).finalStatus, "SUCCEEDED");
  for await (const event of events) if (event.finalStatus === "SUCCEEDED" || event.type === "reset") break;
});

Deno.test("a lost reply leaves no second token or file", async () => {
  await using server = await startTestServer();
  const ids = [];
  async function losingEveryOther(url, init) {
    const reply = await fetch(url, init);
    const text = await reply.text();
    if (ids.push(JSON.parse(text).id) % 2 === 1) throw new TypeError("the reply is lost");
    return new Response(text, reply);
  }
  const client = new Client({ url: server.url, token: server.adminToken, fetch: losingEveryOther });
  const [token, file] = [await client.tokens.create({ kind: "viewer" }), await client.upload("a.txt", "a")];
  assert.deepEqual(ids, [token.id, token.id, file.id, file.id]);
});
