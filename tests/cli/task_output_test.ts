import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { TaskOutput } from "../../cli/results/task_output.ts";
import { WriteQueue } from "../../cli/write_queue.ts";

function screen(settings = {}) {
  const writes = { stdout: [], stderr: [] };
  const write = (stream, bytes) => writes[stream].push(bytes);
  const output = new TaskOutput({ shared: true, prefix: false, terminal: false, ...settings, write });
  const shown = (stream = "stdout") => new TextDecoder("latin1").decode(Buffer.concat(writes[stream]));
  const add = (index, text, stream = "stdout") =>
    output.add({
      container: `c${index}`,
      index,
      stream,
      data: typeof text === "string" ? Buffer.from(text, "latin1") : text,
    });
  return { output, writes, add, shown };
}

Deno.test("one task's bytes pass as they come, across its runs too", () => {
  const { output, add, shown } = screen({ shared: false });
  add(0, "a\r\0\xff");
  assert.equal(shown(), "a\r\0\xff");
  add(1, "again");
  output.flush();
  assert.equal(shown(), "a\r\0\xffagain");
});

Deno.test("tasks' lines stay whole, and a newline is added only between two tasks", () => {
  const { output, add, shown } = screen();
  add(0, "one ");
  add(1, "two\nthree");
  add(0, "line\nlast");
  add(2, "error", "stderr");
  output.flush();
  assert.deepEqual([shown(), shown("stderr")], ["two\none line\nthree\nlast", "error"]);
});

Deno.test("progress shows as it is drawn, under its prefix", () => {
  const { add, shown } = screen({ prefix: true });
  add(0, "\r10%");
  assert.equal(shown(), "\r[0] 10%");
  add(0, "\r20%");
  add(1, "5%\r");
  add(1, "6%\r");
  add(0, "\n\ndone\r\n");
  assert.equal(shown(), "\r[0] 10%\r[0] 20%\n[1] 5%\r[1] 6%\r\n[0] \n[0] done\r\n");
});

Deno.test("a line that ends in CRLF gains nothing, though a piece ends between the two", () => {
  const { add, shown } = screen();
  add(0, "a\r");
  add(1, "b\r\n");
  add(0, "\nc\r\n");
  assert.equal(shown(), "a\r\nb\r\nc\r\n");
});

Deno.test("several tasks' binary output gains no byte, and records that end in NUL stay whole", () => {
  const { output, add, shown } = screen();
  add(0, "a\0b\r");
  add(1, "x\0y");
  add(0, "b\0c");
  output.flush();
  assert.equal(shown(), "a\0x\0b\rb\0yc");
});

Deno.test("unfinished lines are held within one bound for all tasks, and none is lost", () => {
  const { output, add, writes, shown } = screen();
  const line = new Uint8Array(500_000).fill(120);
  for (let index = 0; index < 200; index++) add(index, line);
  const passed = writes.stdout.reduce((sum, bytes) => sum + bytes.length, 0);
  assert.ok(100e6 - passed <= 32 * 2 ** 20, `${passed} bytes were passed on`);
  output.flush();
  assert.deepEqual(shown().split("\n").map(({ length }) => length), Array(200).fill(500_000));
});

Deno.test("a piece of many lines is one write, with prefixes too", () => {
  const { add, writes, shown } = screen({ prefix: true });
  add(12, "line\n".repeat(1000));
  assert.deepEqual([writes.stdout.length, shown()], [1, "[12] line\n".repeat(1000)]);
});

Deno.test("a remark ends an open line on standard error, and never one in a file on standard output", () => {
  const { output, add, shown } = screen({ shared: false });
  add(0, "data");
  add(0, "50%", "stderr");
  output.makeWayForRemark();
  assert.deepEqual([shown(), shown("stderr")], ["data", "50%\n"]);
});

Deno.test("queued writes keep their order across streams, wait for a slow reader, and are joined", async () => {
  const written = [];
  const awake = Promise.withResolvers();
  const stream = (name) => ({
    async write(bytes) {
      await awake.promise;
      const taken = Math.min(bytes.length, 1e6);
      written.push(`${name} ${taken}`);
      return taken;
    },
  });
  const [out, error, queue] = [stream("out"), stream("error"), new WriteQueue()];
  queue.add(out, new Uint8Array(1_500_000));
  queue.add(error, new Uint8Array(7));
  for (let line = 0; line < 100; line++) queue.add(out, new Uint8Array(10));
  const room = queue.room().then(() => "room");
  assert.equal(await Promise.race([room, new Promise((resolve) => setTimeout(resolve, 0, "timer"))]), "timer");
  awake.resolve();
  await queue.room(0);
  assert.deepEqual(written, ["out 1000000", "out 500000", "error 7", "out 1000"]);
});
