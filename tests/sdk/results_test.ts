import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { LIMITS } from "../../protocol/limits.ts";
import { systemClock, withSleep } from "../../sdk/clock.ts";
import { Client, Task } from "../../sdk/mod.ts";
import { withRuntime } from "../../sdk/runtime.ts";
import { ARCHIVE_INDEX, openKv } from "../../server/store/mod.ts";
import { startProxy } from "../../harness/results/proxy.ts";
import { noise } from "../../harness/noise.ts";
import { inPieces } from "../store/pool.ts";
import { stage, until } from "./stage.ts";

const PART = LIMITS.partBytes;
const KEY = "a-key-of-sixteen-characters";
const TRUE = { command: ["true"] };
const same = (a, b) => Buffer.from(a).equals(b);
const streamOf = (bytes) => ReadableStream.from(inPieces(bytes, 100_000));
const isPart = ({ path }) => path.endsWith("/parts");

async function startTask({ client, node, connection }, launch = TRUE) {
  const { id } = await client.submit({ asks: [{ launch }] });
  const [container] = await node.start();
  return { id, container, task: new Task({ ...connection, container: container.id }) };
}

const archived = ({ server }, count) =>
  until("the archive", () => server.store.peek((engine) => engine.table(ARCHIVE_INDEX).size >= count));

Deno.test("bytes, text, a blob and a stream of any length come back the same through a proxy's limit", async () => {
  await using scene = await stage();
  await using proxy = startProxy(scene.server.url);
  const client = new Client({ ...scene.connection, url: proxy.url });
  for (const bytes of [0, 1, PART, PART + 1, 3 * PART].map((size) => noise(size))) {
    for (const data of [bytes, new Blob([bytes]), streamOf(bytes)]) {
      const { id } = await client.upload("f", data);
      assert.ok(same(await client.download(id), bytes));
      assert.ok(same(await new Response(client.downloadStream(id)).bytes(), bytes));
    }
  }
  assert.equal(String(Buffer.from(await client.download((await client.upload("f", "词")).id))), "词");
});

Deno.test("a file over the limit is refused before it is sent, and a stream of another size stores nothing", async () => {
  await using scene = await stage({ limits: { fileBytes: 2e6, ownerFileBytes: 3e6 } });
  await using proxy = startProxy(scene.server.url);
  const client = new Client({ ...scene.connection, url: proxy.url });
  await assert.rejects(client.upload("f", noise(2e6 + 1)), { code: "too-large", message: /2000000 bytes/ });
  assert.deepEqual(proxy.requests.filter(isPart), []);
  await assert.rejects(client.upload("f", streamOf(noise(5e6))), { code: "too-large" });
  for (const [size, sizeBytes] of [[9, 10], [10, 9], [PART + 9, PART + 10], [2 * PART, PART]]) {
    await assert.rejects(client.upload("f", streamOf(noise(size)), { sizeBytes }), /bytes declared/);
  }
  assert.deepEqual(await scene.server.store.files.list(0), []);
  // Nothing of them is left to take room.
  await client.upload("f", noise(2e6));
});

Deno.test("an upload with a key goes on where it broke off, and is not sent again once it is stored", async () => {
  await using scene = await stage();
  await using proxy = startProxy(scene.server.url);
  const client = new Client({ ...scene.connection, url: proxy.url });
  const bytes = noise(10 * PART);
  async function* breaking() {
    yield bytes.subarray(0, 8 * PART);
    throw new Error("unplugged");
  }
  await assert.rejects(client.upload("f", breaking(), { key: KEY }), /unplugged/);
  proxy.requests.length = 0;
  const { id } = await client.upload("f", bytes, { key: KEY });
  // Parts 6 and 7 were under way, and may or may not have been stored.
  const sentAgain = proxy.requests.filter(isPart).map(({ search }) => Number(new URLSearchParams(search).get("index")));
  assert.deepEqual([...new Set(sentAgain)].filter((index) => index !== 6 && index !== 7).sort(), [8, 9]);
  assert.ok(same(await client.download(id), bytes));
  proxy.requests.length = 0;
  assert.equal((await client.upload("f", bytes, { key: KEY })).id, id);
  assert.deepEqual(proxy.requests.map(({ bytes }) => bytes), [0]);
});

Deno.test("a part that is changed on its way up is sent again, and one changed on its way down is an error", async () => {
  await using scene = await stage();
  const spoilt = (bytes) => bytes.map((byte, at) => at === 5 ? ~byte : byte);
  let spoilings = 0;
  await using proxy = startProxy(scene.server.url, async (request, body, forward) => {
    if (isPart(request) && spoilings++ === 0) return forward(spoilt(body));
    const reply = await forward();
    return request.search.includes(`offset=${PART}`) ? new Response(spoilt(await reply.bytes()), reply) : reply;
  });
  const client = new Client({ ...scene.connection, url: proxy.url });
  const { id } = await client.upload("f", noise(2 * PART));
  assert.ok(same(await scene.client.download(id), noise(2 * PART)));
  await assert.rejects(client.download(id), { code: "damaged" });
  await assert.rejects(new Response(client.downloadStream(id)).bytes(), { code: "damaged" });
});

Deno.test("what a task saves last under a path is its output", async () => {
  await using scene = await stage();
  const { id, task } = await startTask(scene);
  for (const data of [noise(2 * PART), "second", "third"]) await task.save("checkpoint", data);
  const outputs = await scene.client.outputs(id);
  assert.deepEqual(outputs.map(({ path, sizeBytes }) => [path, sizeBytes]), [["checkpoint", 5]]);
  assert.equal(String(Buffer.from(await task.download(outputs[0].id))), "third");
});

Deno.test("outputs can be named in a launch as they were listed, while a misspelt field is still refused", async () => {
  await using scene = await stage();
  await using master = await scene.master();
  const [earlier, later] = await Array.fromAsync(master.request({ count: 2 }));
  earlier.launch(TRUE);
  await scene.node.start();
  await new Task({ ...scene.connection, container: earlier.id }).save("out/model", "weights");
  const files = await earlier.outputs();
  const ended = later.run({ ...TRUE, files });
  master.request({ launch: { ...TRUE, files } });
  await scene.client.submit({ asks: [{ launch: { ...TRUE, files } }] });
  await scene.client.submit({ master: { launch: { ...TRUE, files } } });
  const started = await scene.node.start(4);
  for (const { launch } of started) assert.deepEqual(launch.files, [{ id: files[0].id, path: "out/model" }]);
  await scene.node.end(later);
  assert.equal((await ended).exitCode, 0);
  await assert.rejects(
    scene.client.submit({ asks: [{ launch: { ...TRUE, files: [{ ...files[0], unpak: true }] } }] }),
    /unpak/,
  );
});

Deno.test("results that have expired say so, and so does a job that has left the archive", async () => {
  const limits = { lingerMs: 0, resultLifetimeMs: 0, archivedBlobBytes: 0, archivedApplications: 1 };
  await using scene = await stage({ limits });
  const { client, node, server } = scene;
  const { id, container, task } = await startTask(scene);
  await node.log(container, "stdout", 0, Buffer.from("hello"));
  await task.save("out", "result");
  const [output] = await client.outputs(id);
  await node.end(container);
  await archived(scene, 1);
  assert.equal((await client.application(id)).resultsExpired, true);
  const expired = { code: "expired", message: /have expired/ };
  await assert.rejects(client.outputs(id), expired);
  await assert.rejects(Array.fromAsync(client.logs(id)), expired);
  await assert.rejects(client.download(output.id), expired);
  await node.end((await startTask(scene)).container);
  await until("the job to go", () => server.store.peek((engine) => !engine.table(ARCHIVE_INDEX).get(1)));
  await assert.rejects(client.outputs(id), { code: "not-found", message: /has expired/ });
  await assert.rejects(client.download(output.id), expired);
});

Deno.test("a reader is told of each gap with its cause, but not of what lies before a tail", async () => {
  await using scene = await stage({ limits: { logBytes: 1e6 } });
  const { id, container } = await startTask(scene);
  for (let at = 0; at < 10; at++) {
    await scene.node.log(container, "stdout", at * 500_000, Buffer.from("four\n".repeat(1e5)));
  }
  await scene.node.log(container, "stdout", 5_000_007, [], "the node's disk is full");
  const gaps = async (options) =>
    (await Array.fromAsync(scene.client.logs(id, options))).flatMap(({ gap }) => gap ?? []);
  const atTheEnd = { bytes: 7, cause: "the node's disk is full" };
  assert.deepEqual(await gaps(), [{ bytes: 3e6, cause: "the log is over its limit" }, atTheEnd]);
  assert.deepEqual(await gaps({ tail: 2 }), [atTheEnd]);
});

Deno.test("a follower that dawdles for longer than a hold lasts still gets every byte past the limit", async () => {
  // Time runs a hundred times as fast, for the server and for the follower's renewals.
  const clock = withSleep({
    ...systemClock,
    nowMs: () => 100 * systemClock.nowMs(),
    timer: (ms, callback) => systemClock.timer(ms === LIMITS.logHoldMs / 3 ? 20 : ms, callback),
  });
  const config = { "yarn.nm.liveness-monitor.expiry-interval-ms": "100000000" };
  await using scene = await stage({ limits: { logBytes: 1e6 }, config, clock });
  const { id, container } = await startTask(scene);
  const flood = noise(6e6);
  await scene.node.log(container, "stdout", 0, flood.subarray(0, 1));
  const pieces = new Client(withRuntime(scene.connection, { clock: { ...clock, nowMs: systemClock.nowMs } })).logs(id, {
    follow: true,
  });
  const got = [(await pieces.next()).value.data];
  const serviceMs = () => scene.server.store.read((engine) => engine.nowMs);
  const dawdleUntilMs = await serviceMs() + 2 * LIMITS.logHoldMs;
  let timesHeld = 0;
  const writing = (async () => {
    for (let offset = 1; offset < flood.length; offset += 300_000) {
      await until("the bytes to be taken", async () => {
        const { held } = await scene.node.log(container, "stdout", offset, flood.subarray(offset, offset + 300_000));
        timesHeld += held.length;
        return held.length === 0;
      });
    }
    await scene.node.end(container);
  })();
  await until("two holds' time", async () => await serviceMs() > dawdleUntilMs);
  for await (const { data } of pieces) got.push(data);
  await writing;
  assert.ok(timesHeld > 0 && same(Buffer.concat(got), flood));
});

Deno.test("a damaged log or file is named at once, after all that can be read", async () => {
  const kv = await openKv(":memory:");
  try {
    await using scene = await stage({ kv });
    const { id, container, task } = await startTask(scene);
    for (const [at, text] of ["one", "two", "six"].entries()) {
      await scene.node.log(container, "stdout", 3 * at, Buffer.from(text));
    }
    await task.save("out", "result");
    const items = await kv.list({ start: ["blob", 1], end: ["blob", 2] }, 100);
    for (const { key, value } of items.filter(({ key }) => key[2] === "file" || key.join() === "blob,1,log,1")) {
      await kv.commit({ sets: [[key, value.with(-1, value.at(-1) ^ 1)]] });
    }
    const retries = [];
    const client = new Client({ ...scene.connection, onRetry: (error) => retries.push(error) });
    let text = "";
    await assert.rejects(async () => {
      for await (const { data } of client.logs(id, { follow: true })) text += Buffer.from(data);
    }, { code: "damaged", message: /blob\/1\/log\/1 .* checksum/ });
    await assert.rejects(client.download((await client.outputs(id))[0].id), { code: "damaged" });
    assert.deepEqual([text, retries], ["onesix", []]);
  } finally {
    kv.close();
  }
});

Deno.test("of 20,000 tasks, every one's outcome is listed after the job is archived", async () => {
  await using scene = await stage({ node: { memoryMb: 1e6, vcores: 1000 }, limits: { lingerMs: 0 } });
  const { client, node } = scene;
  const { id } = await client.submit({ asks: [{ count: 20_000, memoryMb: 128, launch: TRUE }] });
  const failing = [7, 507, 1997, 19_999];
  for (let done = 0; done < 20_000;) {
    const started = await node.start();
    await node.end(started.filter(({ index }) => !failing.includes(index)));
    await node.end(started.filter(({ index }) => failing.includes(index)), 3);
    done += started.length;
  }
  await archived(scene, 1);
  const outcomes = (containers) => containers.map(({ index, end }) => [index, end.exitCode]);
  const expected = Array.from({ length: 20_000 }, (_, index) => [index, failing.includes(index) ? 3 : 0]);
  assert.deepEqual(outcomes(await client.containers(id)), expected);
  assert.deepEqual(outcomes(await client.containers(id, { failed: true })), failing.map((index) => [index, 3]));
});
