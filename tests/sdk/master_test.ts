import assert from "node:assert/strict";
import { ApplicationMaster, Task } from "../../sdk/mod.ts";
import { addNode, stage, tapped, until } from "./stage.ts";

const TRUE = { command: ["true"] };
const CAPACITY = "yarn.scheduler.capacity";

Deno.test("a master asks, launches in one batch, hears each end and finishes", async () => {
  await using pool = await stage();
  const { fetch, heartbeats } = tapped();
  await using master = await pool.master({ name: "shards" }, { fetch, trackingUrl: "https://jobs.example/1" });
  const runs = [];
  for await (const container of master.request({ count: 8, memoryMb: 512 })) runs.push(container.run(TRUE));
  const started = await pool.node.start(8);
  await pool.node.end(started.filter(({ index }) => index !== 3));
  await pool.node.end(started.filter(({ index }) => index === 3), 7);
  assert.deepEqual((await Promise.all(runs)).map((end) => end.exitCode), [0, 0, 0, 7, 0, 0, 0, 0]);
  assert.deepEqual(heartbeats.flatMap(({ launches }) => launches.map(({ serials }) => serials.length)), [8]);

  await master.finish("FAILED", "shard 3 failed");
  const { finalStatus, diagnostics, attempts } = await pool.client.wait(master.application);
  assert.deepEqual([finalStatus, diagnostics], ["FAILED", "shard 3 failed"]);
  assert.equal(attempts[0].trackingUrl, "https://jobs.example/1");
  assert.throws(() => master.request({}), { code: "closed" });
});

Deno.test("a heartbeat that asks for one replacement arrives twice, and brings one more container", async () => {
  await using pool = await stage();
  const { fetch, heartbeats } = tapped(async (send, { asks }) => {
    if (asks.length > 0) await (await send()).text();
    return send();
  });
  await using master = await pool.master({}, { fetch });
  const request = master.request({ count: 10 });
  const [lost] = await Array.fromAsync(request);
  await pool.client.killContainer(lost.id);
  assert.equal((await lost.wait()).cause, "killed");

  request.add();
  assert.equal((await request.take()).index, 10);
  await master.headroom();
  assert.deepEqual(heartbeats.flatMap(({ asks }) => asks.map(({ count }) => count)), [10, 11]);
  assert.equal((await pool.client.containers(master.application)).length, 11);
  const { running, pending } = (await pool.client.application(master.application)).containers;
  assert.deepEqual([running, pending], [10, 0]);
  await assert.rejects(request.take(), /all 11 are spoken for/);
});

Deno.test("where only memory counts, a grant reaches the request that it answers, whatever its size", async () => {
  const calculator = "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator";
  await using pool = await stage({ config: { [`${CAPACITY}.resource-calculator`]: calculator } });
  await using master = await pool.master();
  const wide = master.request({ id: "wide", memoryMb: 2048, vcores: 4 });
  const narrow = master.request({ id: "narrow", memoryMb: 2048, vcores: 1 });
  const [second, first] = await Promise.all([narrow.take(), wide.take()]);
  assert.deepEqual([first.ask, second.ask], ["wide", "narrow"]);
  assert.deepEqual(first.size, second.size, "their sizes could not tell them apart");
});

Deno.test("a refused ask or launch fails by itself, and the rest of its heartbeat goes through", async () => {
  await using pool = await stage();
  await using master = await pool.master();
  const [good, huge, malformed] = [{ count: 3 }, { memoryMb: 2 ** 30 }, { count: 1.5 }].map((ask) =>
    master.request(ask)
  );
  await assert.rejects(huge.take(), { code: "invalid-resource-request", message: /Invalid resource request/ });
  await assert.rejects(Array.fromAsync(malformed), { code: "invalid-request", message: /count/ });

  const [first, second, third] = await Array.fromAsync(good);
  const runs = [first.run(TRUE), second.run({ command: [] }), third.run({ command: ["false"] })];
  await assert.rejects(runs[1], { code: "invalid-request", message: /command/ });
  await pool.node.end(await pool.node.start(2));
  assert.deepEqual([(await runs[0]).cause, (await runs[2]).cause], ["exited", "exited"]);
  assert.throws(() => first.launch(TRUE), { code: "conflict" });
  assert.equal((await pool.client.application(master.application)).containers.running, 0);
});

Deno.test("leaving the loop, cancelling and aborting each give back what was not taken", async () => {
  await using pool = await stage({ node: { memoryMb: 4096 } });
  await using master = await pool.master();
  const counts = async () => {
    await master.headroom();
    await master.headroom();
    const { running, pending } = (await pool.client.application(master.application)).containers;
    return [running, pending];
  };
  for await (const _ of master.request({ count: 100 })) break;
  assert.deepEqual(await counts(), [1, 0]);

  master.request({ count: 100 }).cancel();
  assert.deepEqual(await counts(), [1, 0]);

  const controller = new AbortController();
  const waiting = master.request({ memoryMb: 4096 }, controller).take();
  assert.deepEqual(await counts(), [1, 1]);
  controller.abort(new Error("enough"));
  await assert.rejects(waiting, /enough/);
  assert.deepEqual(await counts(), [1, 0]);
});

Deno.test("a task's reports reach its master, which can stop it", async () => {
  await using pool = await stage();
  await using master = await pool.master();
  const container = await master.request({}).take();
  const controller = new AbortController();
  const heard = [];
  const run = container.run(TRUE, { signal: controller.signal, onReport: ({ message }) => heard.push(message) });
  await pool.node.start();

  const task = new Task({ ...pool.connection, container: container.id });
  for (let step = 1; step <= 1000; step++) task.report(step / 1000, `step ${step}`);
  await task.flush();
  await task.save("out/result.txt", "完成");
  await until("the last report", () => heard.at(-1) === "step 1000");
  assert.ok(heard.length <= 2);

  controller.abort(new Error("enough"));
  await assert.rejects(run, /enough/);
  await pool.node.obeyStop();
  assert.equal((await container.wait()).cause, "released");
  const [output] = await container.outputs();
  assert.deepEqual([output.path, new TextDecoder().decode(await master.download(output.id))], [
    "out/result.txt",
    "完成",
  ]);
});

Deno.test("progress, headroom, the blacklist, locality, constraints and gangs reach the scheduler", async () => {
  await using pool = await stage({ node: { memoryMb: 4096 } });
  await addNode(pool.connection, "n2", { memoryMb: 4096, host: "n2.example", attributes: { disk: "ssd" } });
  await using master = await pool.master();
  const nodesOf = async (ask) => {
    const containers = await Array.fromAsync(master.request(ask));
    await Promise.all(containers.map((container) => container.stop()));
    return containers.map(({ host }) => host).sort();
  };
  assert.deepEqual(await nodesOf({ count: 2, nodes: ["n1"], relaxLocality: false }), ["n1", "n1"]);
  assert.deepEqual(await nodesOf({ count: 2, constraint: "disk=ssd" }), ["n2.example", "n2.example"]);
  assert.deepEqual(await nodesOf({ count: 2, memoryMb: 3072, gang: true }), ["n1", "n2.example"]);
  master.setBlacklist(["n2"]);
  assert.deepEqual(await nodesOf({ count: 3 }), ["n1", "n1", "n1"]);

  master.setBlacklist([]);
  await master.request({ memoryMb: 2048 }).take();
  for (const [reported, stored] of [[0.25, 0.25], [NaN, 0], [7, 1]]) {
    master.reportProgress(reported);
    assert.equal((await master.headroom()).memoryMb, 6144);
    assert.equal((await pool.client.application(master.application)).progress, stored);
  }
});

Deno.test("a master whose application is killed stops waiting, with the reason", async () => {
  await using pool = await stage({ node: { memoryMb: 1024 } });
  await using master = await pool.master();
  const request = master.request({ count: 2 });
  await request.take();
  const waiting = request.take();
  await pool.client.kill(master.application);
  await assert.rejects(waiting, { code: "fenced", message: /KILL/ });
  assert.equal(master.signal.reason.code, "fenced");
});

Deno.test("an unmanaged master that leaves without finishing fails its application", async () => {
  await using pool = await stage();
  const master = await pool.master();
  await master[Symbol.asyncDispose]();
  assert.equal((await pool.client.wait(master.application)).finalStatus, "FAILED");
});

Deno.test("the next attempt's master gets the containers that were kept", async () => {
  await using pool = await stage();
  const { id } = await pool.client.submit({ master: { launch: TRUE }, keepContainers: true, maxAttempts: 2 });
  const firstProcess = await pool.node.start();
  await using first = await ApplicationMaster.register({ ...pool.connection, application: id });
  const [busy, idle] = await Array.fromAsync(first.request({ id: "work", count: 2 }));
  busy.launch(TRUE);
  await pool.node.start();
  await pool.node.end(firstProcess, 1);
  await assert.rejects(busy.wait(), { code: "fenced" });

  await pool.node.start();
  await using second = await ApplicationMaster.register({ ...pool.connection, application: id });
  assert.equal(second.attempt, 2);
  const kept = second.kept.toSorted((a, b) => a.index - b.index);
  assert.deepEqual(kept.map(({ id, launched }) => [id, launched]), [[busy.id, true], [idle.id, false]]);
  const fresh = await second.request({ id: "work" }).take();
  assert.ok(![busy.id, idle.id].includes(fresh.id));
  await pool.node.end(busy, 5);
  assert.equal((await kept[0].wait()).exitCode, 5);
});

Deno.test("an ask with a label gets a node with that label", async () => {
  await using pool = await stage();
  await pool.client.labels.add({ name: "gpu" });
  await addNode(pool.connection, "labelled");
  await pool.client.nodes.update("labelled", { label: "gpu" });
  const shares = ["root", "root.default"].map((
    queue,
  ) => [`${CAPACITY}.${queue}.accessible-node-labels.gpu.capacity`, "100"]);
  await pool.client.config.apply({ changes: Object.fromEntries(shares) });
  await using master = await pool.master();
  const containers = await Promise.all([master.request({ label: "gpu" }).take(), master.request({}).take()]);
  assert.deepEqual(containers.map(({ node }) => node), ["labelled", "n1"]);
});
