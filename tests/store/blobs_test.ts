import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { killApplication } from "../../engine/commands/applications.ts";
import { fileId } from "../../server/store/mod.ts";
import { steadyLink } from "../support/memory_kv.ts";
import { increment, noise, poolTest, submit } from "./pool.ts";

const owner = "ann";
const inPieces = (bytes, length) =>
  Array.from({ length: Math.ceil(bytes.length / length) }, (_, at) => bytes.subarray(at * length, (at + 1) * length));
const download = async (store, id) => Buffer.concat(await Array.fromAsync((await store.files.open(id)).body));
const flaky = (fault) => (call) => ({ ...steadyLink()(call), fault: call === "commit" ? fault : undefined });

poolTest("files of any size come back the same from another instance", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open()];
  for (const size of [0, 1, 65_000, 65_001, 715_000, 715_001, 3_000_000]) {
    for (const [length, link] of [[7001, steadyLink()], [3e6, flaky("sent-twice")]]) {
      a.link = link;
      const file = await pool.wait(a.store.files.put(inPieces(noise(size), length), { owner }));
      assert.equal(file.sizeBytes, size);
      assert.ok((await pool.wait(download(b.store, file.id))).equals(noise(size)));
    }
  }
  assert.deepEqual(pool.database.below("upload"), []);
  for (const id of ["", "0-", "0-none", "1e3-x", `0-${"x".repeat(5000)}`]) {
    assert.equal(await pool.wait(b.store.files.open(id)), undefined);
  }
});

poolTest("a named file is stored once, and listed by prefix", async (pool) => {
  const { store } = await pool.open();
  const put = (name, seed) => store.files.put([noise(800_000, seed)], { owner, app: 5, name, meta: { seed } });
  const [first, second] = await pool.wait(Promise.all([put("7.a", 1), put("7.a", 2), put("71.a", 3)]));
  assert.deepEqual(second, first);
  assert.ok((await pool.wait(download(store, fileId(5, "7.a")))).equals(noise(800_000, first.meta.seed)));
  assert.deepEqual(await pool.wait(store.files.list(5, "7.")), [first]);
  assert.equal(pool.database.below("blob").length, 2 * 13);
});

poolTest("a file past a limit is refused without being read to its end, and leaves nothing", async (pool) => {
  const { store } = await pool.open({ limits: { fileBytes: 2e6, ownerFileBytes: 3e6, totalFileBytes: 5e6 } });
  const put = (body, owner) => pool.wait(store.files.put(body, { owner }));
  const endless = function* () {
    for (;;) yield noise(100_000);
  };
  await assert.rejects(put(endless(), "ann"), { code: "limit-exceeded", message: /over 2000000 bytes/ });
  assert.deepEqual([...pool.database.below("blob"), ...pool.database.below("upload")], []);
  await put([noise(2e6)], "ann");
  await assert.rejects(put([noise(2e6)], "ann"), /the files of ann would be over/);
  await put([noise(2e6)], "bob");
  await assert.rejects(put([noise(2e6)], "eve"), /all files would be over/);
});

poolTest("a file with a part missing or corrupt fails instead of coming back wrong", async (pool) => {
  const { store } = await pool.open();
  const { id } = await pool.wait(store.files.put([noise(200_000)], { owner }));
  const chunks = pool.database.below("blob");
  pool.database.commit({ deletes: [chunks[3].key] });
  await assert.rejects(pool.wait(download(store, id)), /a part is missing/);
  pool.corrupt(chunks[1]);
  await assert.rejects(pool.wait(download(store, id)), /checksum/);
});

poolTest("an upload lasts while an application names it; unused and broken ones expire", async (pool) => {
  const limits = { uploadLifetimeMs: 20_000 };
  const [{ store }, dying] = [await pool.open({ limits }), await pool.open({ limits })];
  const [used, unused] = await pool.wait(
    Promise.all([1, 2].map((seed) => store.files.put([noise(9, seed)], { owner }))),
  );
  dying.store.files.put([noise(5e6)], { owner });
  await pool.timeline.until(() => pool.database.below("blob").length > 20);
  dying.life.die();
  const app = await pool.wait(store.write(submit({ command: ["x"], files: [{ id: used.id, path: "f" }] })));
  const live = async (seconds) => {
    for (let second = 0; second < seconds; second++) {
      await pool.wait(store.write(increment)).then(() => pool.pass(1000));
    }
  };
  await live(15);
  assert.deepEqual(await pool.wait(store.files.info(unused.id)), JSON.parse(JSON.stringify(unused)));
  await live(30);
  assert.deepEqual((await pool.wait(store.files.list(0))).map(({ id }) => id), [used.id]);
  assert.equal(pool.database.below("blob").length, 1);
  await pool.wait(store.write((core) => killApplication(core.state, app, "")));
  await live(15);
  assert.deepEqual(["blob", "file", "upload"].flatMap((family) => pool.database.below(family)), []);
});

const piece = (container, offset, text, stream = "stdout") => ({ container, stream, offset, bytes: Buffer.from(text) });

async function readAll(store, app, options = {}) {
  const pieces = [];
  for (let page = { cursor: 0, more: true }; page.more; pieces.push(...page.pieces)) {
    page = await store.logs.read(app, page.cursor, options);
  }
  return pieces;
}
const joined = (pieces) => Buffer.concat(pieces.map(({ bytes }) => bytes));

poolTest("repeated and overlapping appends store each byte once, and a gap stays a gap", async (pool) => {
  const a = await pool.open();
  a.link = flaky("sent-twice");
  const batches = [[piece(1, 0, "abc")], [piece(1, 0, "abc"), piece(1, 1, "bcde"), piece(1, 0, "E", "stderr")], [
    { ...piece(2, 9, "z"), meta: { index: 4 } },
  ]];
  for (const pieces of [...batches, ...batches]) await pool.wait(a.store.logs.append(3, pieces));
  const shown = async (options) =>
    (await pool.wait(readAll(a.store, 3, options))).map((each) => `${each.offset}:${Buffer.from(each.bytes)}`);
  assert.deepEqual(await shown(), ["0:abc", "3:de", "0:E", "9:z"]);
  assert.deepEqual(await shown({ container: 1, stream: "stdout" }), ["0:abc", "3:de"]);
  assert.deepEqual(await shown({ container: 8 }), []);
  assert.deepEqual((await pool.wait(readAll(a.store, 3, { container: 2 })))[0].meta, { index: 4 });
});

poolTest("a task that prints nothing costs no call", async (pool) => {
  const { store } = await pool.open();
  const before = store.status();
  await pool.wait(store.logs.append(1, [piece(1, 0, "")]));
  assert.deepEqual(store.status(), before);
});

poolTest("two instances append megabytes from thousands of containers at once", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open({ link: steadyLink(3) })];
  const many = Array.from({ length: 2500 }, (_, container) => piece(container + 10, 0, `task ${container}\n`));
  const large = [piece(1, 0, noise(3e6))];
  await pool.wait(
    Promise.all([a, b].flatMap(({ store }) => [store.logs.append(1, many), store.logs.append(1, large)])),
  );
  assert.ok(joined(await pool.wait(readAll(a.store, 1, { container: 1 }))).equals(noise(3e6)));
  const others = (await pool.wait(readAll(b.store, 1))).filter(({ container }) => container !== 1);
  assert.ok(joined(others).equals(joined(many)));
});

poolTest("past its limit an application keeps the end of its output", async (pool) => {
  const { store } = await pool.open({ limits: { logBytes: 500_000 } });
  const output = noise(3e6);
  for (const [at, bytes] of inPieces(output, 100_000).entries()) {
    await pool.wait(store.logs.append(1, [piece(1, at * 100_000, bytes)]));
    assert.ok(pool.database.bytes < 510_000);
  }
  const pieces = await pool.wait(readAll(store, 1));
  assert.ok(pieces[0].offset < 2_650_000 && joined(pieces).equals(output.subarray(pieces[0].offset)));
});

for (const watches of [true, false]) {
  poolTest(`a waiting reader gets another instance's append ${watches ? "by a watch" : "by polling"}`, async (pool) => {
    const [a, b] = [await pool.open({ watches }), await pool.open({ watches })];
    const waiting = a.store.logs.read(1, 0, { waitMs: 20_000 });
    await pool.pass(3000);
    await pool.wait(b.store.logs.append(1, [piece(1, 0, "hello")]));
    const { pieces, cursor } = await pool.wait(waiting, 200);
    assert.equal(String(joined(pieces)), "hello");
    assert.deepEqual(await pool.wait(a.store.logs.read(1, cursor, { waitMs: 500 })), {
      pieces: [],
      cursor,
      more: false,
    });
    await pool.pass(10);
    assert.equal(pool.timeline.pending, 0);
  });
}

poolTest("a long-lived application's output stays bounded however many containers print", async (pool) => {
  const { store } = await pool.open({ limits: { logBytes: 20_000 } });
  for (let first = 0; first < 12_000; first += 600) {
    await pool.wait(store.logs.append(1, Array.from({ length: 600 }, (_, at) => piece(first + at, 0, "done\n"))));
    assert.ok(pool.database.below("blob", 1, "position").length < 1000);
  }
  assert.equal((await pool.wait(readAll(store, 1))).at(-1).container, 11_999);
});

poolTest("a late copy of an upload's first commit does not get the finished file swept away", async (pool) => {
  const a = await pool.open({ limits: { uploadLifetimeMs: 20_000 } });
  const app = await pool.wait(a.store.write(submit()));
  let commits = 0;
  a.link = (call) => call === "commit" && ++commits === 1 ? { thereMs: 8000, backMs: 1 } : steadyLink()(call);
  const { id } = await pool.wait(a.store.files.put([noise(1e6)], { owner, app }));
  await pool.pass(5000);
  assert.equal(pool.database.below("upload").length, 1);
  for (let second = 0; second < 40; second++) await pool.wait(a.store.write(increment)).then(() => pool.pass(1000));
  assert.equal(pool.database.below("upload").length, 0);
  assert.ok((await pool.wait(download(a.store, id))).equals(noise(1e6)));
});
