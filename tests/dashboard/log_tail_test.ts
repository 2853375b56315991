import assert from "node:assert/strict";
import { displayed, LogTail, LONGEST_LINE, MOST_LINES } from "../../server/dashboard/page/applications/log_tail.ts";

const encode = (text) => new TextEncoder().encode(text);
const piece = (index, offset, data) => ({ container: `c${index}`, ask: "task", index, stream: "stdout", offset, data });

Deno.test("two containers' lines come out whole when they arrive a byte at a time, by turns", () => {
  const tail = new LogTail();
  const outputs = [encode("你好\r\n\x1b[31mred\x1b[0m\n"), encode("10%\r50%\r100%\n\nno end")];
  for (let at = 0; at < 30; at++) {
    outputs.forEach((bytes, index) => at < bytes.length && tail.add(piece(index, at, bytes.subarray(at, at + 1))));
  }
  const linesOf = (task) => tail.lines.filter((line) => line.task === task).map(displayed);
  assert.deepEqual(linesOf("task:0"), ["你好", "red"]);
  assert.deepEqual(linesOf("task:1"), ["100%", "", "no end"]);
});

Deno.test("it keeps the last lines, cuts long ones, and says where bytes are missing", () => {
  const tail = new LogTail();
  const many = encode("line\n".repeat(5 * MOST_LINES));
  tail.add(piece(0, 0, many));
  const gap = { bytes: 42, cause: "no room" };
  tail.add({ ...piece(0, many.length + 42, encode("x".repeat(3 * LONGEST_LINE))), gap });
  assert.equal(tail.lines.length, MOST_LINES);
  assert.equal(tail.dropped, 4 * MOST_LINES + 2);
  assert.deepEqual(tail.lines.slice(-2).map(displayed), [
    "[42 bytes are missing: no room]",
    `${"x".repeat(LONGEST_LINE)} …`,
  ]);
});
