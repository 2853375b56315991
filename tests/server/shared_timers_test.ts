import assert from "node:assert/strict";
import { Life, Timeline } from "../../harness/virtual_time.ts";
import { SharedTimers } from "../../server/shared_timers.ts";

function setUp() {
  const timeline = new Timeline();
  const timers = new SharedTimers(new Life(timeline).clock);
  const fired = [];
  const set = (name, ms, then = () => {}) =>
    timers.clock.timer(ms, () => {
      fired.push(`${name} at ${Math.round(timeline.nowMs)}`);
      then();
    });
  return { timeline, timers, fired, set };
}

Deno.test("shared timers fire on time and in order, unless cancelled, also when one sets or cancels another", async () => {
  const { timeline, fired, set } = setUp();
  set("late", 500);
  set("cancelled first", 50)();
  const cancel = set("cancelled by another", 101);
  set("early", 100, () => {
    cancel();
    set("set by another", 20);
  });
  assert.equal(timeline.pending, 1);
  await timeline.pass(1000);
  set("after a rest", 5);
  await timeline.pass(1000);
  assert.deepEqual(fired, ["early at 100", "set by another at 120", "late at 500", "after a rest at 1005"]);
});

Deno.test("closed timers leave nothing pending, and take no more", async () => {
  const { timeline, timers, fired, set } = setUp();
  set("before", 100);
  timers.close();
  set("after", 10);
  assert.equal(timeline.pending, 0);
  await timeline.pass(1000);
  assert.deepEqual(fired, []);
});
