import assert from "node:assert/strict";
import manifest from "../../deno.json" with { type: "json" };
import { VERSION } from "../../protocol/version.ts";
import { ROOT } from "../../harness/pool.ts";
import { isNamedIn } from "./documented.ts";
import { offered, promised } from "./surface.ts";

Deno.test("every name that a release's user docs show is still there, or CHANGELOG.md names it", async () => {
  const gone = [...promised().difference(await offered())];
  const unannounced = gone.filter((item) => !isNamedIn(Deno.readTextFileSync(`${ROOT}CHANGELOG.md`), item));
  assert.deepEqual(
    unannounced,
    [],
    `Keep these, or give their upgrade step in CHANGELOG.md:\n${unannounced.join("\n")}`,
  );
});

Deno.test("the changelog names a thing only in code, and with its owner in the same entry", () => {
  const changelog = [
    "- `Client.upload` and `heddle config plan --set` are gone. So is the Task class.",
    "- `DELETE /api/v1/labels/NAME` is now `heddle run`.",
  ].join("\n");
  const expected = {
    "members of Client: upload": true,
    "members of Task: upload": false,
    "export ./sdk: Task": false,
    "heddle config plan: --set": true,
    "heddle run: --set": false,
    "route /api/v1/labels/:label: DELETE": true,
    "route /api/v1/labels/:label: PUT": false,
  };
  for (const [item, named] of Object.entries(expected)) assert.equal(isNamedIn(changelog, item), named, item);
});

Deno.test("the version that Heddle reports is the package's", () => {
  assert.equal(VERSION, manifest.version);
});
