/** Stores on one database in memory, in virtual time. */
import assert from "node:assert/strict";
import { killApplication, submitApplication } from "../../engine/commands/applications.ts";
import { registerNode } from "../../engine/commands/nodes.ts";
import { Store } from "../../server/store/mod.ts";
import { connect, MemoryDatabase, steadyLink } from "../support/memory_kv.ts";
import { Life, Timeline } from "../support/virtual_time.ts";

export class Pool {
  timeline = new Timeline();
  database = new MemoryDatabase();
  logged: string[] = [];
  #opened = 0;

  /** Opens an instance. Its `link` can be replaced while it runs. */
  async open({ link = steadyLink(), watches = true, clock = {}, ...options } = {}) {
    const life = new Life(this.timeline, clock);
    const instance = { life, link, store: undefined };
    instance.store = await this.wait(Store.open({
      kv: connect(this.database, life, (...call) => instance.link(...call), watches),
      clock: life.clock,
      instanceId: `i${++this.#opened}`,
      log: (level, message) => this.logged.push(`${level}: ${message}`),
      ...options,
    }));
    return instance;
  }

  wait(promise, limitMs = undefined) {
    return this.timeline.wait(promise, limitMs);
  }

  pass(ms) {
    return this.timeline.pass(ms);
  }

  /** Every record, as another instance would read it from the store. */
  async records(store) {
    const entries = await this.wait(store.read((core) => Array.from(core.entries(), (each) => JSON.stringify(each))));
    return entries.sort();
  }

  /** Flips a bit of a stored value. */
  corrupt(item) {
    item.value[item.value.length >> 1] ^= 1;
  }
}

/** A test with a pool, which also fails if any call was past KV's limits. */
export function poolTest(name, test) {
  Deno.test(name, async () => {
    const pool = new Pool();
    await test(pool);
    assert.deepEqual(pool.database.breaches, []);
  });
}

export const count = (core) => core.table("counter").get(0)?.value ?? 0;

export function increment(core) {
  core.table("counter").put(0, { value: count(core) + 1 });
  return count(core);
}

export const addNode = (id, size = {}) => (core) =>
  registerNode(core.state, { id, memoryMb: 8192, vcores: 8, session: id, known: [], ...size });

export const submit = (launch = { command: ["true"] }) => (core) =>
  submitApplication(core.state, { user: "ann", asks: [{ launch }] });

export function submitAndKill(core) {
  const id = submit()(core);
  killApplication(core.state, id, "Not needed.");
  return id;
}

/** Bytes that do not compress, the same for the same seed. */
export function noise(length, seed = 1) {
  const words = new Uint32Array(Math.ceil(length / 4));
  for (let at = 0, x = seed * 2654435761 | 1; at < words.length; at++) {
    x ^= x << 13, x ^= x >>> 17, x ^= x << 5;
    words[at] = x;
  }
  return new Uint8Array(words.buffer, 0, length);
}
