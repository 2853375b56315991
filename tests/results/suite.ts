/** What every back end must do, with real processes. `make` gives a new, empty one. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { FOLDER } from "../../harness/results/back_ends.ts";
import { sha256Of, writeNoise } from "../../harness/noise.ts";
import { ResultsPool, startResultsPool } from "../../harness/results/pool.ts";
import { roundTrip } from "../../harness/results/round_trip.ts";

async function logHash(pool, id, options) {
  const hash = createHash("sha256");
  for await (const { data, gap } of pool.client.logs(id, options)) {
    assert.equal(gap, undefined);
    hash.update(data);
  }
  return hash.digest("hex");
}

/** Restores a backup into a new pool, and checks the job's results there. */
async function restoreInto(backEnd, backup, id, sent) {
  const pool = new ResultsPool(backEnd);
  try {
    const { code, stderr } = await pool.heddle("restore", ...pool.storeArgs, backup);
    assert.equal(code, 0, stderr);
    await pool.serve();
    const [output] = await pool.client.outputs(id);
    assert.equal(createHash("sha256").update(await pool.client.download(output.id)).digest("hex"), sent);
    assert.equal(await logHash(pool, id), sent);
    return pool;
  } catch (error) {
    await pool[Symbol.asyncDispose]();
    throw error;
  }
}

export function backEndSuite({ name, make }) {
  Deno.test(`with ${name}, a file goes up and comes back whole although the server is killed on each leg`, async () => {
    await using pool = await startResultsPool(make());
    await roundTrip(pool, 24 * 2 ** 20);
  });

  Deno.test(`with ${name}, results outlast kills, a backup and a restore, and a purge frees their space`, async () => {
    await using pool = await startResultsPool(make());
    const sent = await writeNoise(`${pool.folder}/data`, 12 * 2 ** 20);
    let uploads = 0;
    pool.onRequest = async ({ path, bytes }) => {
      if (!/nodes\/.*\/logs$/.test(path) || bytes < 1000) return;
      if (++uploads === 3) await pool.server.kill().then(() => pool.serve());
      if (uploads === 6) await pool.agents.get("node").kill().then(() => void pool.spawnAgent({ name: "node" }));
    };
    const launch = { command: ["sh", "-c", 'cp "$0" out; cat out', `${pool.folder}/data`], outputs: ["out"] };
    const { id } = await pool.client.submit({ asks: [{ launch }] });
    assert.equal(await logHash(pool, id, { follow: true }), sent);
    assert.ok(uploads > 6);
    assert.equal((await pool.client.containers(id)).length, 1);

    const backup = `${pool.folder}/backup`;
    assert.equal((await pool.heddle("backup", ...pool.storeArgs, backup)).code, 0);
    await using restored = await restoreInto(make(), backup, id, sent);
    if (name !== FOLDER.name) await (await restoreInto(FOLDER.make(), backup, id, sent))[Symbol.asyncDispose]();

    const { heldBytes } = pool.backEnd;
    if (heldBytes) assert.ok(await heldBytes(pool) > 23 * 2 ** 20);
    assert.equal((await pool.heddle("purge", id)).code, 0);
    if (heldBytes) assert.ok(await heldBytes(pool) < 1000);
    for (const args of [["outputs", id, "--to", "none"], ["logs", id]]) {
      const { code, stderr } = await pool.heddle(...args);
      assert.match(stderr, /have been deleted/);
      assert.equal(code, 1);
    }
    assert.equal((await restored.heddle("outputs", id, "--to", "saved")).code, 0);
    const [{ container }] = await restored.client.outputs(id);
    assert.equal(await sha256Of(`${restored.folder}/saved/${container}/out`), sent);
  });
}
