import assert from "node:assert/strict";
import { Refusal } from "../../engine/values/errors.ts";
import { checkGrants, recordsOf } from "./checkers.ts";
import { Dice, randomOperation } from "./random_pool.ts";

/** `deno test -A FILE -- FROM COUNT` tries other seeds. */
const [FROM = 0, COUNT] = Deno.args.map(Number);

export function forEachSeed(count, check) {
  for (let seed = FROM; seed < FROM + (COUNT ?? count); seed++) {
    try {
      check(new Dice(seed));
    } catch (error) {
      throw new Error(`Seed ${seed} fails`, { cause: error });
    }
  }
}

export function operate(pool, dice) {
  const before = recordsOf(pool.core);
  try {
    pool.run(() => randomOperation(pool, dice));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    assert.deepEqual(recordsOf(pool.core), before, "a refusal changed something");
  }
}

/** One proposal a step, so that each grant is judged by the state in which it was made. */
export function settle(pool) {
  const { core, state } = pool;
  const all = [];
  for (let quiet = 0, steps = 0; quiet < (state.config.mode.kind === "heartbeat" ? 3 : 1); steps++) {
    assert.ok(steps < 5000, "the scheduler never settles");
    for (const { record } of state.nodes.values()) core.heartbeat(record.id);
    const { more, granted } = pool.step(1);
    checkGrants(state, granted);
    all.push(...granted.map(({ record }) => record));
    quiet = more || granted.length > 0 ? 0 : quiet + 1;
  }
  return all;
}

export const tick = ({ core, state }, ms) => core.setTime(state.nowMs + ms, state.wallMs + ms);
