/** Stores on one database in memory, in virtual time. */
import assert from "node:assert/strict";
import { defineTable } from "../../engine/host.ts";
import { Store } from "../../server/store/mod.ts";
import { connect, MemoryDatabase, steadyLink } from "../../harness/memory_kv.ts";
import { connectBucket, MemoryBucket } from "../support/memory_storage.ts";
import { Life, Timeline } from "../../harness/virtual_time.ts";

export class Pool {
  timeline = new Timeline();
  database = new MemoryDatabase();
  bucket: MemoryBucket | undefined;
  logged: string[] = [];
  #opened = 0;

  /** Opens an instance. Its `link` can be replaced while it runs. */
  async open({ link = steadyLink(), watches = true, clock = {}, ...options } = {}) {
    const life = new Life(this.timeline, clock);
    const instance = { life, link, store: undefined };
    instance.storage = this.bucket && connectBucket(this.bucket, life, (...call) => instance.link(...call));
    instance.store = await this.wait(Store.open({
      kv: connect(this.database, life, (...call) => instance.link(...call), watches),
      storage: instance.storage,
      clock: life.clock,
      instanceId: `i${++this.#opened}`,
      log: (level, message) => this.logged.push(`${level}: ${message}`),
      ...options,
    }));
    return instance;
  }

  /** Instances that open from now on keep bytes in a new bucket. */
  useBucket() {
    this.bucket = new MemoryBucket();
  }

  /** What the bytes of files and logs take, wherever they are. */
  get resultBytes() {
    return [...this.heldBytes(""), ...this.database.below("blob").filter(({ key }) => key[2] === "log")]
      .reduce((sum, { value }) => sum + value.length, 0);
  }

  /** The objects or chunks of files and sealed logs under a name such as `0/file`, each with a way to remove it. */
  heldBytes(under) {
    const chunks = this.database.below("blob")
      .filter(({ key }) => ["file", "sealed"].includes(key[2]) && key.slice(1).join("/").startsWith(under))
      .map(({ key, value }) => ({ value, remove: () => this.database.commit({ deletes: [key] }) }));
    const objects = [...this.bucket?.objects ?? []]
      .filter(([name]) => !name.endsWith("/pool") && name.replace(/^[^/]+\//, "").startsWith(under))
      .map(([name, value]) => ({ value, remove: () => this.bucket.objects.delete(name) }));
    return [...chunks, ...objects];
  }

  /** Lets time pass with a commit now and then, which is what the service clock and maintenance go by. */
  async keepBusy(store, ms, everyMs = 1000) {
    for (let passedMs = 0; passedMs < ms; passedMs += everyMs) {
      await this.wait(store.write(increment));
      await this.pass(everyMs);
    }
  }

  wait(promise, limitMs = undefined) {
    return this.timeline.wait(promise, limitMs);
  }

  pass(ms) {
    return this.timeline.pass(ms);
  }

  /** Every record, as another instance would read it from the store. */
  async records(store) {
    const entries = await this.wait(
      store.read((engine) => Array.from(engine.entries(), (each) => JSON.stringify(each))),
    );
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

/** The same test with the bytes in KV, and in a bucket. */
export function backEndTest(name, test) {
  poolTest(`${name} (in KV)`, test);
  poolTest(`${name} (in a bucket)`, (pool) => (pool.useBucket(), test(pool)));
}

/** A link on which every commit meets this fault. */
export const flaky = (fault) => (call) => ({ ...steadyLink()(call), fault: call === "commit" ? fault : undefined });

export const inPieces = (bytes, length) =>
  Array.from({ length: Math.ceil(bytes.length / length) }, (_, at) => bytes.subarray(at * length, (at + 1) * length));

export const COUNTER = defineTable<0, { value: number }>("counter");
export const LARGE = defineTable<number, { text: string }>("large");

export const count = (engine) => engine.table(COUNTER).get(0)?.value ?? 0;

export function increment(engine) {
  engine.table(COUNTER).put(0, { value: count(engine) + 1 });
  return count(engine);
}

export const addNode = (id, size = {}) => (engine) =>
  engine.nodes.register({ id, memoryMb: 8192, vcores: 8, session: id, known: [], ...size });

export const submit = (launch = { command: ["true"] }) => (engine) =>
  engine.applications.submit({ user: "ann", asks: [{ launch }] });

export function submitAndKill(engine) {
  const id = submit()(engine);
  engine.applications.kill(id, "Not needed.");
  return id;
}
