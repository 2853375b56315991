import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { LIMITS } from "../../protocol/limits.ts";
import { steadyLink } from "../../harness/memory_kv.ts";
import { noise } from "../../harness/noise.ts";
import { backEndTest, flaky, inPieces, Pool, poolTest, submit } from "./pool.ts";

const piece = (container, offset, text, stream = "stdout") => (
  { container, origin: [1, "task", container], stream, offset, bytes: Buffer.from(text) }
);
const append = (store, pieces) => store.logs.append(1, "ann", pieces);
const joined = (pieces) => Buffer.concat(pieces.map(({ bytes }) => bytes));

async function readAll(store, filter = {}, first = { pieces: [], cursor: 0, more: true }) {
  const pieces = [...first.pieces];
  for (let page = first; page.more; pieces.push(...page.pieces)) page = await store.logs.read(1, page.cursor, filter);
  return pieces;
}

/** The stretches of a stream that are there, each checked against what was written. */
function keptRanges(pieces, written) {
  const ranges = [];
  for (const { offset, bytes } of pieces) {
    assert.ok(Buffer.from(bytes).equals(written.subarray(offset, offset + bytes.length)));
    if (ranges.at(-1)?.[1] === offset) ranges.at(-1)[1] += bytes.length;
    else ranges.push([offset, offset + bytes.length]);
  }
  return ranges;
}

poolTest("repeated and overlapping appends store each byte once, and a gap stays a gap", async (pool) => {
  const a = await pool.open();
  a.link = flaky("sent-twice");
  const batches = [
    [piece(1, 0, "abc")],
    [piece(1, 0, "abc"), piece(1, 1, "bcde"), piece(1, 0, "E", "stderr")],
    [{ ...piece(2, 9, ""), gap: "the disk failed" }],
    [piece(2, 9, "z")],
  ];
  for (const pieces of [...batches, ...batches]) await pool.wait(append(a.store, pieces));
  const shown = async (filter) =>
    (await pool.wait(readAll(a.store, filter))).map(({ offset, bytes, gap }) =>
      `${offset}:${gap ?? Buffer.from(bytes)}`
    );
  assert.deepEqual(await shown(), ["0:abc", "3:de", "0:E", "9:the disk failed", "9:z"]);
  assert.deepEqual(await shown({ container: 1, stream: "stdout" }), ["0:abc", "3:de"]);
  assert.deepEqual(await shown({ task: 2 }), ["9:the disk failed", "9:z"]);
  assert.deepEqual(await shown({ container: 8 }), []);
});

poolTest("a task that prints nothing costs no call", async (pool) => {
  const { store } = await pool.open();
  const before = store.status();
  await pool.wait(append(store, [piece(1, 0, "")]));
  assert.deepEqual(store.status(), before);
});

backEndTest("two instances append megabytes from thousands of containers at once, under a follower", async (pool) => {
  const [a, b] = [await pool.open(), await pool.open({ link: steadyLink(3) })];
  const many = Array.from({ length: 2500 }, (_, container) => piece(container + 10, 0, `task ${container}\n`));
  const large = inPieces(noise(3e6), 500_000).map((bytes, at) => piece(1, at * 500_000, bytes));
  let writing = true;
  const followed = [];
  async function follow() {
    for (let page = { cursor: 0 }, last = false; !last; followed.push(...page.pieces)) {
      last = !writing;
      page = await b.store.logs.read(1, page.cursor);
      last &&= !page.more;
    }
  }
  const following = follow();
  const batches = [
    ...Array.from({ length: 25 }, (_, at) => many.slice(at * 100, at * 100 + 100)),
    ...large.map((each) => [each]),
  ];
  await pool.wait(Promise.all([a, b].flatMap(({ store }) => batches.map((pieces) => append(store, pieces)))));
  writing = false;
  await pool.wait(following);
  for (const pieces of [followed, await pool.wait(readAll(a.store))]) {
    assert.ok(joined(pieces.filter(({ container }) => container === 1)).equals(noise(3e6)));
    assert.ok(joined(pieces.filter(({ container }) => container !== 1)).equals(joined(many)));
  }
  assert.ok(pool.resultBytes < 3.3e6, "a copy that lost its race is deleted");
});

poolTest(
  "hours of a line a second leave little in KV, and every cursor still reads on from its place",
  async (pool) => {
    pool.useBucket();
    const { store } = await pool.open();
    const lines = Array.from({ length: 3 * 3600 }, (_, at) => `step ${at}`.padEnd(99) + "\n");
    for (const [at, line] of lines.entries()) await pool.wait(append(store, [piece(1, at * 100, line)]));
    assert.ok(pool.database.bytes < 100_000, `${pool.database.bytes} bytes`);
    for (const cursor of [0, 1, 399, 400, 401, 5000, lines.length - 1, lines.length]) {
      const pieces = await pool.wait(readAll(store, {}, { pieces: [], cursor, more: true }));
      assert.equal(String(joined(pieces)), lines.slice(cursor).join(""));
    }
  },
);

backEndTest("past its limit a stream keeps its beginning and its end, and the others keep all", async (pool) => {
  const { store } = await pool.open({ limits: { logBytes: 4e6 } });
  const flood = noise(20e6);
  for (const [at, bytes] of inPieces(flood, 200_000).entries()) {
    const others = at % 3 === 0 ? [piece(2, at / 3, "x"), piece(1, at / 3, "y", "stderr")] : [];
    assert.equal((await pool.wait(append(store, [piece(1, at * 200_000, bytes), ...others]))).size, 0);
    assert.ok(pool.resultBytes < 4.7e6);
  }
  const [beginning, end, ...rest] = keptRanges(
    await pool.wait(readAll(store, { container: 1, stream: "stdout" })),
    flood,
  );
  assert.ok(beginning[0] === 0 && beginning[1] >= 3.5e6 && end[0] <= 19.5e6 && end[1] === 20e6 && rest.length === 0);
  assert.equal(String(joined(await pool.wait(readAll(store, { container: 2 })))), "x".repeat(34));
  assert.equal(String(joined(await pool.wait(readAll(store, { stream: "stderr" })))), "y".repeat(34));
});

backEndTest(
  "at its limit a stream waits for a follower, until the follower has read on or gone silent",
  async (pool) => {
    const { store } = await pool.open({ limits: { logBytes: 1e6 } });
    const flood = noise(8e6);
    let offset = 0;
    async function writeUntilHeld(endOffset) {
      for (; offset < endOffset; offset += 200_000) {
        const held = await pool.wait(append(store, [piece(1, offset, flood.subarray(offset, offset + 200_000))]));
        if (held.size > 0) return assert.deepEqual([...held], [[1, undefined]]);
      }
    }
    const followed = [];
    for (let page = { cursor: 0 }; offset < 5e6; followed.push(...page.pieces)) {
      await pool.wait(store.logs.hold(1, "reader", page.cursor));
      await writeUntilHeld(8e6);
      assert.ok(pool.resultBytes < 1.7e6);
      page = await pool.wait(store.logs.read(1, page.cursor));
    }
    assert.equal(keptRanges(followed, flood).length, 1);
    await writeUntilHeld(8e6);
    assert.ok(offset < 8e6);
    await pool.keepBusy(store, LIMITS.logHoldMs + 1000);
    await writeUntilHeld(8e6);
    assert.equal(offset, 8e6);
  },
);

for (
  const [cause, fill] of [
    [/logs of ann would be over/, (pool) => pool.open({ limits: { ownerFileBytes: 1e6 } })],
    [/disk is full/, (pool) => (pool.bucket.capacityBytes = 1e6, pool.open())],
  ]
) {
  poolTest(
    `with no room (${cause.source}) a log's bytes are held with the cause, and its gap is taken`,
    async (pool) => {
      pool.useBucket();
      const { store } = await fill(pool);
      await pool.wait(store.write(submit()));
      await pool.wait(append(store, [piece(1, 0, noise(900_000))]));
      assert.match((await pool.wait(append(store, [piece(1, 900_000, noise(900_000))]))).get(1), cause);
      pool.bucket.capacityBytes = 0;
      for (let container = 1; container <= 1000; container++) {
        assert.equal((await pool.wait(append(store, [{ ...piece(container, 2e6, ""), gap: "full" }]))).size, 0);
      }
      const pieces = await pool.wait(readAll(store));
      assert.deepEqual([joined(pieces).length, pieces.filter(({ gap }) => gap === "full").length], [900_000, 1000]);
    },
  );
}

poolTest("one task's output and the last lines are read without the rest", async (pool) => {
  pool.useBucket();
  const { store, storage } = await pool.open();
  const lines = (task, round) => `${task} ${round}`.padEnd(99).concat("\n").repeat(2000);
  for (let round = 0; round < 10; round++) {
    for (let task = 0; task < 10; task++) {
      await pool.wait(append(store, [piece(task, round * 200_000, lines(task, round))]));
    }
  }
  const fetching = async (read) => {
    const before = storage.calls.get;
    return [String(joined(await pool.wait(read()))), storage.calls.get - before];
  };
  const last = (count, filter) => async () => readAll(store, filter, await store.logs.readLast(1, count, filter));
  const ofTask = Array.from({ length: 10 }, (_, round) => lines(7, round)).join("");
  assert.deepEqual(await fetching(() => readAll(store, { task: 7 })), [ofTask, 10]);
  assert.deepEqual(await fetching(last(3, {})), [lines(9, 9).slice(0, 300), 1]);
  assert.deepEqual(await fetching(last(2001, { task: 7 })), [ofTask.slice(-200_100), 3]);
});

Deno.test("the last lines are those that tail would give", async () => {
  const text = fc.array(
    fc.tuple(fc.constantFrom("\n", "\n\n", "a", "b\n", "c\nd"), fc.constantFrom(1, 1, 1, 9000, 70_000)),
  );
  const property = fc.asyncProperty(text, fc.constantFrom(0, 1, 2, 5, 9001, 200_000), async (runs, count) => {
    const pool = new Pool();
    const { store } = await pool.open();
    let whole = "";
    for (const [word, times] of runs) {
      await pool.wait(append(store, [piece(1, whole.length, word.repeat(times)), piece(2, whole.length, "\n")]));
      whole += word.repeat(times);
    }
    const expected = count === 0 ? "" : (whole.match(/.*\n|.+/g) ?? []).slice(-count).join("");
    for (const filter of [{ container: 1 }, { task: 1 }]) {
      const first = await pool.wait(store.logs.readLast(1, count, filter));
      assert.ok(String(joined(await pool.wait(readAll(store, filter, first)))) === expected);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

backEndTest("a damaged stretch is named, and what lies around it is read", async (pool) => {
  const { store } = await pool.open();
  for (const at of [0, 1, 2]) {
    await pool.wait(append(store, [piece(1, at * 200_000, noise(6e5).subarray(at * 2e5, at * 2e5 + 2e5))]));
  }
  const held = pool.heldBytes("1/sealed");
  pool.corrupt(held[held.length >> 1]);
  const { pieces, damaged } = await pool.wait(store.logs.read(1, 0));
  assert.match(damaged, /1\/sealed\/.* its checksum is wrong/);
  assert.deepEqual(keptRanges(pieces, noise(6e5)), [[0, 2e5], [4e5, 6e5]]);
});

for (const watches of [true, false]) {
  poolTest(
    `a waiting reader hears of another instance's append ${watches ? "by a watch" : "by polling"}`,
    async (pool) => {
      const [a, b] = [await pool.open({ watches }), await pool.open({ watches })];
      const waiting = a.store.logs.waitForGrowth(1, 0, 20_000);
      await pool.pass(3000);
      await pool.wait(append(b.store, [piece(1, 0, "hello")]));
      assert.equal(await pool.wait(waiting, 200), true);
      assert.equal(await pool.wait(a.store.logs.waitForGrowth(1, 1, 500)), false);
      await pool.pass(10);
      assert.equal(pool.timeline.pending, 0);
    },
  );
}
