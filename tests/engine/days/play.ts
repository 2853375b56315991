import assert from "node:assert/strict";
import { TestPool } from "../../support/engine.ts";
import { Checker } from "./checker.ts";
import { DAY, randomJobs, randomSetting, sizeOf, streamJob } from "./workload.ts";

const LAST_DAY = 20;

/** Plays from event to event until every job but the stream's has started all its tasks. `sabotage` runs at each. */
export function playDays(dice, scheduler, defaults, sabotage) {
  const setting = randomSetting(dice, scheduler, defaults);
  const pool = new TestPool(setting.properties, { fairAllocations: setting.fairAllocations });
  const { core, state } = pool;
  setting.nodes.forEach((size, node) => pool.addNode(`${node}`, sizeOf(size)));
  const checker = new Checker(setting);
  const arrivals = randomJobs(dice, setting);
  const streamIsLimited = dice.chance(0.5);
  const jobs = new Map();
  const ends = new Map();
  const submit = ({ user, queue, priority, size, count, gang, timeoutMs, runMs }) => {
    const id = pool.submit({ user, queue, priority, asks: [{ ...sizeOf(size), count, gang, timeoutMs }] });
    jobs.set(id, { id, atMs: state.nowMs, user, queue, priority, size, count, gang, timeoutMs, runMs });
  };
  const waiting = () =>
    [...state.unfinished].filter(({ pending }) => pending > 0).map(({ record }) => jobs.get(record.id));
  const kept = () =>
    [...state.bookings.values()].sort((a, b) => a.record.turn - b.record.turn).map(({ ask, record }) => ({
      job: jobs.get(ask.record.app),
      nodes: record.places.map(([node]) => Number(node)),
    }));
  const noteEnds = () => {
    for (const { id } of pool.ended.splice(0)) {
      checker.tasks.delete(id);
      ends.delete(id);
    }
  };
  const settle = () => {
    for (let more = true; more;) {
      const before = kept();
      const outcome = pool.step(1);
      noteEnds();
      more = outcome.more;
      if (outcome.granted.length === 0) continue;
      const job = jobs.get(outcome.granted[0].record.app);
      const places = outcome.granted.map(({ record }) => ({ id: record.id, node: Number(record.node) }));
      checker.start(job, places, kept(), before);
      for (const { record } of outcome.granted) ends.set(record.id, { record, atMs: state.nowMs + job.runMs });
    }
  };
  for (let day = 0; arrivals.length > 0 || waiting().some(({ user }) => user !== "stream");) {
    assert.ok(
      state.nowMs < LAST_DAY * DAY,
      `${JSON.stringify(waiting().find(({ user }) => user !== "stream"))} starves`,
    );
    for (const { record, atMs } of [...ends.values()]) if (atMs <= state.nowMs) pool.complete(record);
    while (arrivals[0]?.atMs <= state.nowMs) submit(arrivals.shift());
    const wakeAtMs = sabotage?.(state) ?? Infinity;
    settle();
    while (!waiting().some(({ user }) => user === "stream")) {
      submit(streamJob(dice, setting, streamIsLimited));
      settle();
    }
    // Hadoop's reservations, and the holds of a preemption, do take space.
    if (state.holds.size === 0 && defaults === "pool") checker.settled(waiting(), kept());
    else checker.settled([], state.holds.size === 0 ? kept() : []);
    if (state.nowMs >= day * DAY) {
      assert.deepEqual(core.audit(), []);
      day++;
    }
    core.takeChanges();
    const nextEndMs = Math.min(...Array.from(ends.values(), ({ atMs }) => atMs));
    const nextMs = Math.min(nextEndMs, arrivals[0]?.atMs ?? Infinity, core.nextDeadlineMs(), wakeAtMs, LAST_DAY * DAY);
    assert.ok(nextMs > state.nowMs, "the next step is due at once");
    checker.moveTo(nextMs);
    core.setTime(nextMs, nextMs);
  }
  return checker.seen;
}
