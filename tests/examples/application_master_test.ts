import assert from "node:assert/strict";
import { ROOT, startPool } from "../../harness/pool.ts";

Deno.test("the short application master counts the primes below a million", async () => {
  await using pool = await startPool();
  const args = ["run", "--quiet", "--frozen", "--allow-net", "--allow-env", `${ROOT}examples/application_master.ts`];
  const { stdout, stderr } = await pool.spawn(Deno.execPath(), args).result();
  assert.equal(stdout, "78498 primes below 1000000\n", stderr);
  const [{ finalStatus, containers }] = await pool.client.applications();
  assert.deepEqual([finalStatus, containers.succeeded], ["SUCCEEDED", 4]);
});
