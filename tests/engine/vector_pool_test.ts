import assert from "node:assert/strict";
import { VectorPool } from "../../engine/values/vector_pool.ts";

Deno.test("equal vectors become one array, and others stay apart even where their hashes meet", () => {
  const pool = new VectorPool();
  const small = pool.intern([1024, 1]);
  const large = pool.intern([1024 + 2 ** 32, 1]);
  assert.deepEqual(large, [1024 + 2 ** 32, 1]);
  assert.equal(pool.intern([1024, 1]), small);
  assert.equal(pool.intern([1024 + 2 ** 32, 1]), large);
});
