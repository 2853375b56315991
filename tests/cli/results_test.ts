/** A result arrives whole, or the command fails and says what is missing. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Task } from "../../sdk/mod.ts";
import { temporaryFolder } from "../agent/folder.ts";
import { addNode, stage } from "../sdk/stage.ts";
import { shell } from "./shell.ts";

const bytes = (text) => new TextEncoder().encode(text);
const serialOf = ({ id }) => Number(id.split("_").at(-1));
const save = (pool, { id }, path, data) => new Task({ ...pool.connection, container: id }).save(path, data);
const end = (pool, container, how) => pool.node.sync({ ended: [{ serial: serialOf(container), ...how }] });
const run = (pool, ...flags) => shell(pool.connection)("run", ...flags, "--", "work");
const namesIn = (folder) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();

/** Passes requests on to the pool, counts their bytes, and lets `meddle` change each reply's. */
function proxyTo({ connection }, meddle = () => {}) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, search } = new URL(request.url);
    const body = request.body && await request.bytes();
    proxy.sentBytes += body?.length ?? 0;
    const reply = await fetch(connection.url + pathname + search, {
      method: request.method,
      headers: request.headers,
      body,
    });
    const content = await reply.bytes();
    meddle(content);
    return new Response(content, reply);
  });
  const heddle = shell({ ...connection, url: `http://127.0.0.1:${server.addr.port}` });
  const proxy = { heddle, sentBytes: 0, [Symbol.asyncDispose]: () => server.shutdown() };
  return proxy;
}

Deno.test("a gap in a log is named with its size, and fails run and logs though the job succeeded", async () => {
  await using pool = await stage();
  const running = run(pool);
  const [container] = await pool.node.start();
  await pool.node.log(container, "stdout", 0, bytes("\x1b[1mfirst"));
  await pool.node.log(container, "stdout", 109, bytes(" last"));
  await pool.node.end(container);
  for (const { code, stdout, stderr } of [await running, await shell(pool.connection)("logs", "1")]) {
    assert.deepEqual([code, stdout], [1, "\x1b[1mfirst last"]);
    assert.match(stderr, /^heddle: Missing here: 100 bytes of the stdout of task 0 \(container_\w+\): .*limit\.\n$/);
  }
  await shell(pool.connection).fails(1, /100 bytes/, "logs", "1", "--json");
});

Deno.test("a gap in a run that its node failed is named, and is made good by the task's next run", async () => {
  await using pool = await stage();
  const running = run(pool);
  const [first] = await pool.node.start();
  await pool.node.log(first, "stdout", 0, bytes("one\n"));
  await pool.node.log(first, "stdout", 1, [], "the node's copy of it was deleted");
  await pool.node.end(first, -101, "node-failed");
  const [second] = await pool.node.start();
  await pool.node.log(second, "stdout", 0, bytes("one\ntwo\n"));
  await pool.node.end(second);
  const { code, stdout, stderr } = await running;
  assert.deepEqual([code, stdout], [0, "one\none\ntwo\n"]);
  assert.match(stderr, /Missing here: a part of the stdout of task 0 .* was deleted/);
});

Deno.test("logs gives one task, or the last lines", async () => {
  await using pool = await stage();
  const heddle = shell(pool.connection);
  await heddle.text("run", "--detach", "--count", "2", "--", "work");
  for (const container of (await pool.node.start(2)).sort((a, b) => a.index - b.index)) {
    await pool.node.log(container, "stdout", 0, bytes(`a${container.index}\nb${container.index}\nc${container.index}`));
  }
  assert.equal(await heddle.text("logs", "1", "--task", "1"), "a1\nb1\nc1");
  assert.equal(await heddle.text("logs", "1", "--task", "0", "--tail", "2"), "b0\nc0");
  assert.equal(await heddle.text("logs", "1", "--tail", "0"), "");
  await heddle.fails(1, /has 2 tasks, counted from 0/, "logs", "1", "--task", "2");
});

Deno.test("a task that runs again after a lost node is said to, and its last run's outputs count", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const running = run(pool, "--output", "out", "--output-dir", folder.path);
  const [first] = await pool.node.start();
  await pool.node.log(first, "stdout", 0, bytes("epoch 1\n"));
  await save(pool, first, "out/stale", "old");
  await pool.node.end(first, -100, "node-lost");
  const [second] = await pool.node.start();
  await pool.node.log(second, "stdout", 0, bytes("epoch 1\nepoch 2\n"));
  await save(pool, second, "out/model", "new");
  await save(pool, second, "unasked", "x");
  await pool.node.end(second);
  const { code, stdout, stderr } = await running;
  assert.deepEqual([code, stdout], [0, "epoch 1\nepoch 1\nepoch 2\n"]);
  assert.match(stderr, /Task 0 has started again, so its output may repeat/);
  assert.deepEqual([namesIn(folder.path), namesIn(`${folder.path}/out`)], [["out"], ["model"]]);
});

Deno.test("a run that never started does not undo the outputs of the one before", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const running = run(pool, "--retries", "1", "--output", "model", "--output-dir", folder.path);
  const [first] = await pool.node.start();
  await save(pool, first, "model", "checkpoint");
  await pool.node.end(first, 3);
  await pool.node.end(await pool.node.start(), -1000, "launch-failed");
  assert.equal((await running).code, 1);
  assert.equal(Deno.readTextFileSync(`${folder.path}/model`), "checkpoint");
});

Deno.test("a task whose last run was lost with its node has its outputs named as missing", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const running = run(pool, "--output", "model", "--output-dir", folder.path);
  await pool.node.end(await pool.node.start(), -100, "node-lost");
  await pool.client.kill((await pool.client.applications())[0].id);
  const { stop } = await pool.node.sync();
  await pool.node.sync({ ended: stop.map(({ serial, cause }) => ({ serial, cause, exitCode: -100 })) });
  for (const { code, stderr } of [await running, await shell(pool.connection)("outputs", "1", "--to", folder.path)]) {
    assert.equal(code, 1);
    assert.match(stderr, /Task 0 was lost with n1 before it had stored its outputs: model/);
  }
});

Deno.test("a task that is given up for its lost nodes is not promised another run, and run says why", async () => {
  await using pool = await stage();
  const running = run(pool);
  let { node } = pool;
  for (let restarts = 1; restarts === 1 || (await pool.client.applications())[0].state !== "FAILED"; restarts++) {
    assert.ok(restarts < 20, "the task is given up");
    await node.start();
    node = await addNode(pool.connection, "n1", { session: `restart ${restarts}` });
  }
  const { code, stderr } = await running;
  assert.equal(code, 1);
  assert.doesNotMatch(stderr, /will run again/);
  assert.match(stderr, /Its node went down \d+ times.*is not run again/);
});

Deno.test("an output that was not stored is named, and the others come back", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const running = run(pool, "--output", "small", "--output", "large", "--output-dir", folder.path);
  const [container] = await pool.node.start();
  await save(pool, container, "small", "42");
  await end(pool, container, {
    cause: "output-lost",
    exitCode: 1,
    lostOutputs: 1,
    diagnostics: '"large" is too large.',
  });
  for (const { code, stderr } of [await running, await shell(pool.connection)("outputs", "1", "--to", folder.path)]) {
    assert.equal(code, 1);
    assert.match(stderr, /Task 0 could not store 1 of its outputs. "large" is too large/);
  }
  for (const path of ["small", `${container.id}/small`]) {
    assert.equal(Deno.readTextFileSync(`${folder.path}/${path}`), "42");
  }
});

Deno.test("an output that is damaged or cannot be written fails the command, and spares the rest", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  await using proxy = proxyTo(pool, (reply) => reply.length === 5000 && (reply[0] ^= 1));
  Deno.mkdirSync(`${folder.path}/blocked`);
  Deno.writeTextFileSync(`${folder.path}/damaged`, "yesterday's");
  const running = proxy.heddle("run", "--output", ".", "--output-dir", folder.path, "--", "work");
  const [container] = await pool.node.start();
  for (const [path, size] of [["blocked", 1], ["damaged", 5000], ["good", 2]]) {
    await save(pool, container, path, "x".repeat(size));
  }
  await pool.node.end(container);
  const { code, stderr } = await running;
  assert.equal(code, 1);
  assert.match(stderr, /Cannot save .*blocked: .*already a folder/);
  assert.match(stderr, /Cannot save .*damaged: .*checksum/);
  assert.deepEqual(namesIn(folder.path), ["blocked", "damaged", "good"]);
  assert.equal(Deno.readTextFileSync(`${folder.path}/damaged`), "yesterday's");
});

Deno.test("outputs waits for a killed job's tasks to store what they have", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const { id } = await pool.client.submit({ asks: [{ launch: { command: ["work"], outputs: ["model"] } }] });
  const [container] = await pool.node.start();
  await pool.client.kill(id);
  const sawLive = Promise.withResolvers();
  await using proxy = proxyTo(
    pool,
    (reply) => new TextDecoder().decode(reply).includes('"STOPPING"') && sawLive.resolve(),
  );
  const fetching = proxy.heddle("outputs", "1", "--to", folder.path);
  await Promise.race([sawLive.promise, fetching]);
  await save(pool, container, "model", "saved late");
  await pool.node.obeyStop();
  assert.equal((await fetching).code, 0);
  assert.equal(Deno.readTextFileSync(`${folder.path}/${container.id}/model`), "saved late");
});

Deno.test("inspect says how long results are kept, and once purged they say that they are gone", async () => {
  await using pool = await stage();
  using folder = temporaryFolder();
  const heddle = shell(pool.connection);
  await heddle.text("run", "--detach", "--", "work");
  const [container] = await pool.node.start();
  await pool.node.log(container, "stdout", 0, bytes("result\n"));
  await save(pool, container, "model", "42");
  await heddle.fails(1, /still running/, "purge", "1");
  await pool.node.end(container);
  assert.match(await heddle.text("inspect", "1"), /Logs and outputs +kept until at least \d{4}-/);
  const { code, stdout } = await heddle("purge", "99", "1");
  assert.equal(code, 1);
  assert.match(stdout, /^Deleted the logs and outputs of application_\d+_0001\.\n$/);
  assert.match(await heddle.text("inspect", "1"), /Logs and outputs +expired or deleted/);
  await heddle.fails(1, /expired|deleted/, "logs", "1");
  await heddle.fails(1, /expired|deleted/, "outputs", "1", "--to", folder.path);
});

async function runArray(pool, count, fails) {
  const running = run(pool, "--count", String(count), "--memory-mb", "128");
  for (let ended = 0; ended < count;) {
    const started = await pool.node.start();
    await pool.node.end(started.filter(({ index }) => fails(index)), 9);
    await pool.node.end(started.filter(({ index }) => !fails(index)));
    ended += started.length;
  }
  return await running;
}

Deno.test("of 2,000 tasks, the three that failed are named, and every one can be listed", async () => {
  await using pool = await stage({ node: { memoryMb: 256_000, vcores: 250 } });
  const heddle = shell(pool.connection);
  const { code, stderr } = await runArray(pool, 2000, (index) => [7, 507, 1997].includes(index));
  assert.equal(code, 9);
  assert.match(stderr, /Task 507 on n1 exited with status 9/);
  assert.match(stderr, /3 of 2000 tasks failed: 7, 507, 1997\./);
  assert.deepEqual((await heddle.text("inspect", "1", "--failed")).match(/task:\d+/g), [
    "task:7",
    "task:507",
    "task:1997",
  ]);
  assert.equal((await heddle.json("inspect", "1", "--limit", "2000")).containers.length, 2000);
});

Deno.test("very many failures are summed up", async () => {
  await using pool = await stage({ node: { memoryMb: 256_000, vcores: 250 } });
  const { stderr } = await runArray(pool, 300, (index) => index !== 100);
  assert.equal(stderr.match(/exited with status/g).length, 50);
  assert.match(stderr, /299 of 300 tasks failed: 0-99, 101-299\./);
});

Deno.test("an unchanged file or folder is not uploaded twice, and a changed one is", async () => {
  await using pool = await stage();
  await using proxy = proxyTo(pool);
  using folder = temporaryFolder();
  const file = `${folder.path}/data`;
  async function sent(path) {
    proxy.sentBytes = 0;
    await proxy.heddle.text("run", "--detach", "--send", path, "--", "work");
    return Math.round(proxy.sentBytes / 100_000) / 10;
  }
  for (const [path, size] of [[folder.path, 2], [file, 2], [file, 0.5]]) {
    Deno.writeFileSync(file, randomBytes(size * 1e6));
    assert.deepEqual([await sent(path), await sent(path)], [size, 0], path);
    const { mtime } = Deno.statSync(file);
    Deno.writeFileSync(file, randomBytes(size * 1e6));
    Deno.utimeSync(file, mtime, mtime);
    assert.equal(await sent(path), size, path);
  }
});
