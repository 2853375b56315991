import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { LogShipper } from "../../agent/logic/log_shipper.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { systemClock } from "../../sdk/clock.ts";

Deno.test("a flood is shipped up to the limit and then its end, without holding a quiet container up", async () => {
  const lengths = { flood: 10 * LIMITS.logBytesPerStream, quiet: 5 };
  const logLength = (id, stream) => stream === "stdout" ? lengths[id] : 0;
  const readLog = (id, stream, offset, most) =>
    new Uint8Array(Math.max(0, Math.min(most, logLength(id, stream) - offset)));
  const received = [];
  function call(_, { body }) {
    for (const { serial, offset, data } of body.chunks) {
      received.push({ serial, offset, bytes: Buffer.byteLength(data, "base64") });
    }
    return Promise.resolve({ closed: [] });
  }
  const shipper = new LogShipper({ logLength, readLog }, { call, runtime: { clock: systemClock } });
  const stop = new AbortController();
  shipper.follow(1, "flood");
  shipper.follow(2, "quiet");
  const running = shipper.run(stop.signal, assert.fail);
  await Promise.all([shipper.finish(1), shipper.finish(2)]);
  stop.abort();
  await running;

  assert.deepEqual(received[1], { serial: 2, offset: 0, bytes: 5 });
  const flood = received.filter(({ serial }) => serial === 1);
  const last = flood.pop();
  assert.equal(
    flood.reduce((end, { offset, bytes }) => (assert.equal(offset, end), end + bytes), 0),
    LIMITS.logBytesPerStream,
  );
  assert.equal(last.offset + last.bytes, lengths.flood);
});

Deno.test("a stopped container's room is not held for its backlog", async () => {
  const logLength = (_, stream) => stream === "stdout" ? 50 << 20 : 0;
  const readLog = (id, stream, offset, most) => new Uint8Array(Math.min(most, logLength(id, stream) - offset));
  const offsets = [];
  const call = (_, { body }) => Promise.resolve({ closed: [] }).finally(() => offsets.push(body.chunks[0].offset));
  const shipper = new LogShipper({ logLength, readLog }, { call, runtime: { clock: systemClock } });
  const stop = new AbortController();
  shipper.follow(1, "flood");
  shipper.hurry(1);
  const finished = shipper.finish(1).then(() => stop.abort());
  await Promise.all([shipper.run(stop.signal, assert.fail), finished]);
  assert.deepEqual(offsets.map((offset) => offset / 2 ** 20), [49, 49.25, 49.5, 49.75]);
});
