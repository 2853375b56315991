import assert from "node:assert/strict";
import manifest from "../../deno.json" with { type: "json" };
import { VERSION } from "../../protocol/version.ts";
import { offered, promised } from "./surface.ts";

const surface = await offered();

Deno.test("every promised export, member, route, command and flag is still there", () => {
  assert.deepEqual([...promised().difference(surface)], []);
});

Deno.test("nothing is public without being promised", () => {
  const added = [...surface.difference(promised())];
  assert.deepEqual(added, [], `Hide these, or keep them for good with "deno task build:surface":\n${added.join("\n")}`);
});

Deno.test("the version that Heddle reports is the package's", () => {
  assert.equal(VERSION, manifest.version);
});
