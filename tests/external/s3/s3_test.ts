import assert from "node:assert/strict";
import { Bucket } from "../../../server/store/bytes/bucket.ts";
import { ResultsPool } from "../../../harness/results/pool.ts";
import { backEndSuite } from "../../results/suite.ts";
import { startSeaweed } from "../../../harness/seaweed.ts";

let seaweed;
Deno.test.beforeAll(async () => seaweed = await startSeaweed());
Deno.test.afterAll(() => seaweed?.[Symbol.asyncDispose]());

backEndSuite({ name: "S3", make: () => seaweed.make() });

Deno.test("a bucket lists and deletes more objects than one page holds, and none beside them", async () => {
  const bucket = new Bucket("s3://heddle/many", (name) => seaweed.env[name]);
  const names = Array.from({ length: 1100 }, (_, at) => String(at));
  for (let at = 0; at < names.length; at += 20) {
    await Promise.all(names.slice(at, at + 20).map((name) => bucket.put(`1/${name}/0`, Uint8Array.of(1))));
  }
  await bucket.put("10/0/0", Uint8Array.of(2));
  assert.deepEqual((await bucket.list("1")).sort(), names.toSorted());
  await bucket.delete("1");
  const left = await Promise.all(["1/0/0", "1/999/0", "10/0/0"].map((name) => bucket.get(name)));
  assert.deepEqual(left, [undefined, undefined, Uint8Array.of(2)]);
});

Deno.test("a server does not start with wrong keys, and says so without showing them", async () => {
  const backEnd = seaweed.make();
  await using pool = new ResultsPool({ ...backEnd, env: { ...backEnd.env, AWS_SECRET_ACCESS_KEY: "a-wrong-secret" } });
  const { code, stderr } = await pool.heddle("serve", "--port", "0", ...pool.storeArgs);
  assert.match(stderr, /s3:\/\/heddle\/pool-\d+ answered 403 SignatureDoesNotMatch/);
  assert.doesNotMatch(stderr, /a-wrong-secret/);
  assert.equal(code, 1);
});
