/** Hadoop itself answers scenarios that are not among the recorded ones. Needs Python, Java 17 and Maven. */
import assert from "node:assert/strict";
import { differences } from "../../../peer/agreement.ts";
import { Pool, ROOT } from "../../../harness/pool.ts";

const SEED = "4100";
const COUNT = 4;

for (const family of ["elastic", "users", "fair"]) {
  Deno.test(`Heddle agrees with a running Hadoop on new ${family} scenarios`, async () => {
    await using pool = new Pool();
    const args = [`${ROOT}peer/generate.py`, pool.folder, SEED, String(COUNT), family];
    const { success, stderr } = await new Deno.Command("python3", { args }).output();
    assert.ok(success, new TextDecoder().decode(stderr));
    const names = Array.from(Deno.readDirSync(pool.folder), ({ name }) => name);
    assert.equal(names.length, COUNT);
    for (const name of names) {
      assert.deepEqual(differences(JSON.parse(Deno.readTextFileSync(`${pool.folder}/${name}`))), [], name);
    }
  });
}
