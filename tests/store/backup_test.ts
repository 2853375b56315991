import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { Task } from "../../sdk/task.ts";
import { backupLines } from "../../server/store/backup/write.ts";
import { ARCHIVE_INDEX, openKv, openStorage, Store } from "../../server/store/mod.ts";
import { checkBackup, restore } from "../../server/store/backup/restore.ts";
import { FOLDER } from "../../harness/results/back_ends.ts";
import { ResultsPool } from "../../harness/results/pool.ts";
import { addNode as addProtocolNode } from "../sdk/stage.ts";
import { noise } from "../../harness/noise.ts";
import { addNode, submit, submitAndKill } from "./pool.ts";

const inRepo = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

async function heddle(...words) {
  const args = ["run", "-A", "--quiet", "--frozen", "--config", inRepo("deno.json"), inRepo("cli/main.ts"), ...words];
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
  return { code, stdout: String(Buffer.from(stdout)), stderr: String(Buffer.from(stderr)) };
}

async function opened(location, limits = {}) {
  const kv = await openKv(location);
  const storage = await openStorage(location === ":memory:" ? "kv" : join(dirname(location), "storage"));
  const store = await Store.open({ kv, limits, storage });
  return { kv, store, [Symbol.asyncDispose]: () => store.close().then(kv.close) };
}

async function archiveOne(store) {
  const id = await store.write(submitAndKill);
  await store.poll({
    topics: [{ kind: ARCHIVE_INDEX }],
    view: (engine) => engine.table(ARCHIVE_INDEX).get(id),
    timeoutMs: 60_000,
  });
  return id;
}

Deno.test("a backup of a running server restores whole, and a broken one or a used store is refused", async () => {
  const folder = await Deno.makeTempDir();
  const [file, target] = [join(folder, "a backup"), join(folder, "new")];
  try {
    await using source = await opened(join(folder, "heddle.db"), { lingerMs: 0 });
    const ended = await archiveOne(source.store);
    await source.store.write(addNode("n"));
    const { file: upload } = await source.store.uploads.put({ owner: "ann", app: 0, name: "in" }, [noise(900_000)]);
    const live = await source.store.write(submit({ command: ["echo", "你好\u2028\n"] }));
    await source.store.logs.append(live, "ann", [{
      container: 2,
      origin: [1, "task", 0],
      stream: "stdout",
      offset: 0,
      bytes: noise(100),
    }]);
    const made = await heddle("backup", "--data", folder, "--json", file);
    assert.equal(JSON.parse(made.stdout).sequence, source.store.sequence);
    assert.equal((await Deno.stat(file)).mode & 0o777, 0o600);
    const later = await source.store.write(submit());

    const bytes = await Deno.readFile(file);
    const lines = String(gunzipSync(bytes)).split("\n");
    const broken = {
      cut: bytes.subarray(0, -3000),
      short: gzipSync(lines.slice(1, 2).join()),
      gap: gzipSync(lines.toSpliced(2, 1).join("\n")),
    };
    const refusals = await Promise.all([
      ...Object.entries(broken).map(async ([name, content]) => {
        await Deno.writeFile(join(folder, name), content);
        return await heddle("restore", "--data", target, join(folder, name));
      }),
      heddle("restore", "--data", folder, file),
      heddle("backup", "--data", folder, file),
      heddle("backup", "--data", target, join(folder, "of nothing")),
    ]);
    const causes = [/damaged|incomplete/, /not a backup/, /incomplete/, /not empty/, /exists already/, /no such file/];
    refusals.forEach(({ code, stderr }, at) => (assert.match(stderr, causes[at]), assert.equal(code, 1)));
    await assert.rejects(Deno.stat(target), Deno.errors.NotFound);

    assert.match((await heddle("restore", "--data", target, file)).stdout, /^Restored commit/);
    await using restored = await opened(join(target, "heddle.db"));
    const { store } = restored;
    assert.deepEqual(await store.archive.get(ended), await source.store.archive.get(ended));
    assert.ok(
      Buffer.concat(await Array.fromAsync(store.files.read(await store.files.info(upload.id)))).equals(noise(900_000)),
    );
    assert.deepEqual(await store.logs.read(live, 0), await source.store.logs.read(live, 0));
    await store.read((engine) => {
      const [ask] = engine.applications.details(live).asks;
      assert.deepEqual([ask.record.launch.command[1], ask.pending], ["你好\u2028\n", 1]);
      assert.equal(engine.nodes.get("n").state, "SHUTDOWN");
      assert.deepEqual(engine.audit(), []);
    });
    assert.ok(await store.write(submit()) > later, "an id that was given out after the backup is not given again");
    await store.write(addNode("n"));
    assert.ok(store.peek((engine) => engine.nodes.containers("n").every(({ record }) => record.id > 1000)));
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
});

Deno.test("an application that leaves the archive during a backup is left out of it whole", async () => {
  await using source = await opened(":memory:", { lingerMs: 0, archivedApplications: 2 });
  const [first, second] = [await archiveOne(source.store), await archiveOne(source.store)];
  const lines = backupLines(source.kv, undefined, () => {});
  const header = await lines.next();
  await archiveOne(source.store);
  await source.store.close();
  const all = [header.value, ...await Array.fromAsync(lines)];
  const kv = await openKv(":memory:");
  await restore(kv, undefined, await checkBackup(all), all);
  const store = await Store.open({ kv });
  assert.deepEqual((await store.archive.summaries([first, second, 3])).map(({ record }) => record.id), [second]);
  await store.close();
  kv.close();
});

Deno.test("a backup goes on past damage, names it and fails, and the restored pool knows what is lost", async () => {
  await using source = new ResultsPool(FOLDER.make());
  await source.serve();
  const node = await addProtocolNode({ url: source.url, token: source.token }, "n1");
  const ids = [];
  for (const seed of [1, 2]) {
    ids.push((await source.client.submit({ asks: [{ launch: { command: ["true"] } }] })).id);
    const [container] = await node.start();
    await node.log(container, "stdout", 0, noise(200_000, seed));
    await new Task({ url: source.url, token: source.token, container: container.id }).save("out", noise(99, seed));
    await node.end(container);
  }
  const storage = `${source.folder}/server/storage`;
  for (const kind of ["file", "sealed"]) {
    const folder = `${storage}/${[...Deno.readDirSync(storage)][0].name}/1/${kind}`;
    const path = `${folder}/${[...Deno.readDirSync(folder)][0].name}/0`;
    Deno.writeFileSync(path, Deno.readFileSync(path).map((byte, at) => at === 50 ? ~byte : byte));
  }
  const made = await source.heddle("backup", ...source.storeArgs, "backup");
  assert.match(made.stderr, new RegExp(`${ids[0]}: .*/file/.*checksum.*\\n.*${ids[0]}: .*/sealed/.*checksum`));
  assert.equal(made.code, 1);

  await using target = new ResultsPool(FOLDER.make());
  assert.equal((await target.heddle("restore", ...target.storeArgs, `${source.folder}/backup`)).code, 0);
  await target.serve();
  const { client } = target;
  const logOf = async (id) => Buffer.concat(await Array.fromAsync(client.logs(id), ({ data }) => data));
  const outputOf = async (id) => Buffer.from(await client.download((await client.outputs(id))[0].id));
  assert.ok((await logOf(ids[1])).equals(noise(200_000, 2)) && (await outputOf(ids[1])).equals(noise(99, 2)));
  await assert.rejects(logOf(ids[0]), { code: "damaged" });
  await assert.rejects(outputOf(ids[0]), { code: "damaged" });
});

Deno.test("a server whose database has been emptied or deleted does not start as a new pool", async () => {
  await using pool = new ResultsPool(FOLDER.make());
  await pool.serve();
  await pool.server.kill();
  const refusal = async (...words) => {
    const { code, stderr } = await pool.heddle(...words, ...pool.storeArgs);
    assert.equal(code, 1);
    return stderr;
  };
  await Deno.truncate(`${pool.folder}/server/heddle.db`);
  assert.match(await refusal("serve", "--port", "0"), /heddle\.db: it has 0 bytes/);
  assert.match(await refusal("backup", "copy"), /heddle\.db: it has 0 bytes/);
  await Deno.remove(`${pool.folder}/server/heddle.db`);
  assert.match(await refusal("serve", "--port", "0"), /heddle\.db is gone/);
});

Deno.test("a backup of format 1 restores with all its logs and files, which a new backup carries on", async () => {
  let backup = inRepo("tests/store/fixtures/format_1.backup");
  await using first = new ResultsPool(FOLDER.make());
  await using second = new ResultsPool(FOLDER.make());
  for (const pool of [first, second]) {
    assert.equal((await pool.heddle("restore", ...pool.storeArgs, backup)).code, 0);
    await pool.serve(["--keep-results", "36500d"]);
    const { client } = pool;
    assert.equal((await client.config.get()).properties["heddle.defaults"], "pool");
    const [recent, results] = await client.applications();
    const printed = async (id, options) =>
      String(Buffer.concat(await Array.fromAsync(client.logs(id, options), ({ data }) => data)));
    const read = async ({ id }) => String(Buffer.from(await client.download(id)));
    const repeated = (line, length) => line.repeat(length).slice(0, length);
    for (const task of [0, 1]) {
      assert.equal(await printed(results.id, { task, stream: "stdout" }), `line of ${task}\n`.repeat(20_000));
      assert.equal(await printed(results.id, { task, stream: "stdout", tail: 2 }), `line of ${task}\n`.repeat(2));
      assert.equal(await printed(results.id, { task, stream: "stderr" }), "done\n");
      const outputs = (await client.outputs(results.id)).filter(({ index }) => index === task);
      const contents = Object.fromEntries(
        await Promise.all(outputs.map(async (each) => [each.path, await read(each)])),
      );
      assert.deepEqual(contents, { "out/empty": "", "out/large": repeated(`output ${task}\n`, 1_100_000) });
    }
    assert.equal(await printed(recent.id), "1000000 input\n");
    assert.equal(
      await read((await client.application(recent.id)).asks[0].launch.files[0]),
      repeated("the input\n", 1e6),
    );
    backup = `${pool.folder}/backup`;
    assert.equal((await pool.heddle("backup", ...pool.storeArgs, backup)).code, 0);
  }
});

Deno.test("a backup of format 2 restores with the ended containers that had left memory", async () => {
  await using pool = new ResultsPool(FOLDER.make());
  assert.equal(
    (await pool.heddle("restore", ...pool.storeArgs, inRepo("tests/store/fixtures/format_2.backup"))).code,
    0,
  );
  await pool.serve(["--keep-for", "36500d"]);
  const [{ id }] = await pool.client.applications();
  const containers = await pool.client.containers(id);
  assert.deepEqual(containers.map(({ index }) => index), Array.from({ length: 1300 }, (_, index) => index));
  assert.ok(containers.every(({ end }) => end.exitCode === 0));
});
