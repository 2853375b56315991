/** What must hold on any real database. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { fileURLToPath } from "node:url";
import { openKv, Store } from "../../server/store/mod.ts";
import { noise } from "../../harness/noise.ts";
import { count, COUNTER, increment, LARGE } from "./pool.ts";

async function countInAnotherProcess(location, times) {
  const script = fileURLToPath(new URL("counting_instance.ts", import.meta.url));
  const args = ["run", "-A", "--quiet", "--frozen", script, location, String(times)];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  return JSON.parse(String(Buffer.from(stdout)));
}

export async function checkSharedDatabase(location: string): Promise<void> {
  const kvs = [await openKv(location), await openKv(location)];
  const [a, b] = await Promise.all(kvs.map((kv) => Store.open({ kv })));
  try {
    const view = (engine) => count(engine) === 200 || undefined;
    const woken = a.poll({ topics: [{ kind: COUNTER }], view, timeoutMs: 600_000 });
    const results = await Promise.all([1, 2].map(() => countInAnotherProcess(location, 100)));
    assert.deepEqual(results.flat().sort((x, y) => x - y), Array.from({ length: 200 }, (_, at) => at + 1));
    assert.equal(await woken, true);

    // These fill operations right up to what the store takes KV's limits to be.
    const text = Buffer.from(noise(3_000_000)).toString("base64");
    await a.write((engine) => (engine.table(LARGE).put(0, { text }), increment(engine)));
    assert.ok(await b.read((engine) => engine.table(LARGE).get(0).text === text));
    const { file } = await a.uploads.put({ owner: "ann", app: 0, name: "large" }, [noise(2_000_000)]);
    assert.ok(Buffer.concat(await Array.fromAsync(b.files.read(file))).equals(noise(2_000_000)));
    const following = b.logs.waitForGrowth(1, 0, 600_000);
    await b.read(count);
    const origin = [1, "task", 0];
    const piece = (container) => ({
      container,
      origin,
      stream: "stdout",
      offset: 0,
      bytes: noise(1500, container + 1),
    });
    await Promise.all(Array.from({ length: 1000 }, (_, container) => a.logs.append(1, "ann", [piece(container)])));
    assert.ok(await following);
    const { pieces } = await b.logs.read(1, 0, { container: 999 });
    assert.ok(Buffer.concat(pieces.map(({ bytes }) => bytes)).equals(piece(999).bytes));
  } finally {
    await Promise.all([a.close(), b.close()]);
    for (const kv of kvs) kv.close();
  }
}
