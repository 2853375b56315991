import assert from "node:assert/strict";
import { Condition } from "../../sdk/condition.ts";
import { manualClock } from "../support/manual_clock.ts";

Deno.test("a condition wakes the longest waiters first, and passes over one that gave up", async () => {
  const condition = new Condition();
  const giveUp = new AbortController();
  const woken = [];
  const wait = (name, signal) => condition.wait({ signal }).then(() => woken.push(name));
  const [first, second, third, fourth] = [wait("a"), wait("b", giveUp.signal), wait("c"), wait("d")];
  giveUp.abort(new Error("enough"));
  await assert.rejects(second, /enough/);
  condition.notify(2);
  await Promise.all([first, third]);
  assert.deepEqual([woken, condition.waiting], [["a", "c"], 1]);
  condition.notify();
  await fourth;
  condition.notify();
  const late = wait("e");
  assert.equal(condition.waiting, 1, "a notification is not kept for later");
  condition.notify(1);
  await late;
  await assert.rejects(wait("f", giveUp.signal), /enough/);
  assert.deepEqual([woken, condition.waiting], [["a", "c", "d", "e"], 0]);
});

Deno.test("a waiter that was picked gets its turn, even if its signal is aborting", async () => {
  const condition = new Condition();
  const giveUp = new AbortController();
  giveUp.signal.addEventListener("abort", () => condition.notify(1));
  const picked = condition.wait({ signal: giveUp.signal }).then(() => "woken");
  giveUp.abort();
  assert.equal(await picked, "woken");
});

Deno.test("`until` keeps one deadline over all notifications, and leaves no timer", async () => {
  const { clock, time, timers } = manualClock();
  const condition = new Condition(clock);
  const waiting = condition.until(() => false, 100);
  time.nowMs = 60;
  condition.notify();
  await Promise.resolve();
  assert.deepEqual(Array.from(timers, ({ atMs }) => atMs), [100]);
  time.nowMs = 100;
  for (const { callback } of timers) callback();
  await waiting;

  let done = false;
  const endless = condition.until(() => done);
  assert.equal(timers.size, 0);
  done = true;
  condition.notify();
  await endless;
  assert.equal(condition.waiting, 0);
});
