import assert from "node:assert/strict";
import { ROOT, startPool } from "../../support/pool.ts";

Deno.test("a client, a master and its tasks all run in Node, and leave it free to exit", async () => {
  await using pool = await startPool();
  const source = `${ROOT}tests/external/sdk_in_node/program.ts`;
  const bundled = await pool.spawn(Deno.execPath(), ["bundle", "--no-lock", "-o", "program.mjs", source]).result();
  assert.equal(bundled.code, 0, bundled.stderr);
  const { code, stdout, stderr } = await pool.spawn("node", ["program.mjs"]).result();
  assert.equal(code, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), {
    runtime: "node",
    status: "SUCCEEDED",
    lines: ["hello from 0", "hello from 1", "hello from 2"],
    squares: ["0", "1", "4"],
    refusal: true,
  });
});
