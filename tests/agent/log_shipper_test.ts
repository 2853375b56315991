import assert from "node:assert/strict";
import { LogShipper } from "../../agent/logic/log_shipper.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { splitFrame } from "../../protocol/log_frames.ts";
import { Life, Timeline } from "../../harness/virtual_time.ts";

const MIB = 1024 * 1024;

/** A task that has `length` bytes to write, and blocks 4 MiB ahead of what has been discarded. */
function spoolOf(length, start = 0) {
  const spool = {
    length,
    extent: () => ({
      start,
      end: Math.min(spool.length, start + 4 * MIB),
      full: spool.length > start + 4 * MIB,
      cut: spool.cut,
    }),
    read: (offset, maxBytes) => (assert.ok(offset >= start), new Uint8Array(maxBytes)),
    discardBefore: (offset) => start = Math.min(offset, spool.length),
  };
  return spool;
}

/** A shipper, and a server that answers in 10 ms and holds what `server.hold` names. */
function shipping() {
  const timeline = new Timeline();
  const { clock } = new Life(timeline);
  const server = { taken: [], sentBytes: 0, warnings: [], hold: {}, closed: [], refuse: false };
  async function call(_, { body }) {
    const { pieces } = JSON.parse(splitFrame(body).head);
    const bytes = pieces.reduce((sum, { length }) => sum + length, 0);
    assert.ok(bytes <= LIMITS.partBytes && pieces.length <= LIMITS.logPiecesPerCall);
    server.sentBytes += bytes;
    await clock.sleep(10);
    if (server.refuse) throw new Error("refused");
    const held = new Set(
      pieces.filter(({ serial, length }) => length > 0 && serial in server.hold).map(({ serial }) => serial),
    );
    server.taken.push(...pieces.filter(({ serial }) => !held.has(serial) && !server.closed.includes(serial)));
    return { closed: server.closed, held: [...held].map((serial) => ({ serial, cause: server.hold[serial] })) };
  }
  const shipper = new LogShipper({ call, runtime: { clock } });
  shipper.run(new AbortController().signal, (warning) => server.warnings.push(warning));
  /** The stream as the server has it: lengths of unbroken runs, and the causes of the gaps between them. */
  function received(serial, stream = "stdout", end = 0) {
    const runs = [];
    for (
      const { offset, length, gap } of server.taken.filter((each) => each.serial === serial && each.stream === stream)
    ) {
      assert.ok(gap ? offset > end : offset === end, "nothing is skipped in silence, or sent twice");
      runs.push(gap ?? length + (typeof runs.at(-1) === "number" ? runs.pop() : 0));
      end = offset + length;
    }
    return runs;
  }
  function follow(serial, stdout, stderr = spoolOf(0)) {
    shipper.follow(serial, { stdout, stderr });
    return stdout;
  }
  const finish = (serial, remarks = []) => timeline.wait(shipper.finish(serial, remarks));
  return { timeline, server, shipper, received, follow, finish };
}

Deno.test("floods are shipped whole and once, without holding quiet streams up", async () => {
  const { timeline, server, received, follow, finish } = shipping();
  follow(0, spoolOf(300 * MIB), spoolOf(7));
  follow(1, spoolOf(300 * MIB));
  for (let serial = 2; serial < 500; serial++) follow(serial, spoolOf(5));
  await timeline.pass(200);
  assert.deepEqual([received(0, "stderr"), received(2), received(499)], [[7], [5], [5]]);
  await timeline.pass(7000);
  assert.equal(await finish(0, ["a remark"]), undefined);
  assert.deepEqual([received(0), received(1), received(0, "stderr")], [[300 * MIB], [300 * MIB], [7 + 17]]);
  assert.equal(server.sentBytes, 600 * MIB + 498 * 5 + 24);
});

Deno.test("an adopted log goes on where the node's copy begins", async () => {
  const { received, follow, finish } = shipping();
  follow(1, spoolOf(90 * MIB, 88 * MIB));
  await finish(1);
  assert.deepEqual(received(1, "stdout", 88 * MIB), [2 * MIB]);
});

Deno.test("an hour of refusals loses nothing, and is told once", async () => {
  const { timeline, server, received, follow, finish } = shipping();
  server.refuse = true;
  follow(1, spoolOf(1000));
  await timeline.pass(3_600_000);
  server.refuse = false;
  await finish(1);
  assert.deepEqual([received(1), server.warnings.length], [[1000], 1]);
});

Deno.test("a log waits for its follower, unless its container is stopped", async () => {
  const { timeline, server, shipper, received, follow, finish } = shipping();
  server.hold = { 1: undefined, 2: undefined };
  for (const serial of [1, 2, 3]) follow(serial, spoolOf(10 * MIB));
  await timeline.pass(60_000);
  assert.deepEqual([received(1), received(2), received(3)], [[], [], [10 * MIB]]);
  assert.ok(server.sentBytes < 20 * MIB, "what is held is not sent again and again");

  shipper.hurry(2);
  await timeline.pass(2000);
  await finish(2);
  assert.deepEqual(new Set(received(2)), new Set(["the container was stopped while a follower of its log was behind"]));
  server.hold = {};
  await timeline.pass(2000);
  assert.deepEqual(received(1), [10 * MIB]);
});

Deno.test("a full store costs a log only what the node cannot keep, and the gap names it", async () => {
  const { timeline, server, received, follow, finish } = shipping();
  server.hold = { 1: "full", 2: "full", 3: "full" };
  follow(1, spoolOf(MIB));
  follow(2, spoolOf(6 * MIB));
  follow(3, spoolOf(MIB));
  await timeline.pass(60_000);
  assert.equal(await finish(3, ["a remark"]), undefined, "that is not the node's loss");
  server.hold = {};
  await timeline.pass(5000);
  assert.deepEqual([received(1), received(2), received(3)], [[MIB], ["full", 2 * MIB], ["full"]]);
});

Deno.test("bytes that the node has lost are a gap, and the remarks still follow", async () => {
  const { timeline, received, follow, finish } = shipping();
  const unreadable = () => {
    throw new Error("Input/output error");
  };
  follow(1, spoolOf(0), Object.assign(spoolOf(10), { cut: "disk full" }));
  follow(2, { ...spoolOf(10), read: () => new Uint8Array() });
  follow(3, { ...spoolOf(10), read: unreadable });
  const passing = follow(4, { ...spoolOf(10), read: unreadable });
  await timeline.pass(2000);
  passing.read = spoolOf(10).read;
  assert.equal(await finish(1, ["a remark"]), "disk full");
  assert.deepEqual(received(1, "stderr"), [10, "disk full", 17]);
  assert.deepEqual(received(2), [await finish(2)]);
  assert.match(await finish(3), /cannot read its copy \(Input\/output error\)/);
  assert.deepEqual([received(3).length, received(4)], [1, [10]]);
});

Deno.test("a log that the server has closed does not block its task", async () => {
  const { timeline, server, follow, finish } = shipping();
  server.closed = [1];
  const spool = follow(1, spoolOf(20 * MIB));
  await timeline.pass(5000);
  assert.equal(spool.extent().start, 20 * MIB);
  await finish(1, ["a remark"]);
  assert.equal(server.sentBytes, LIMITS.partBytes);
});
