import assert from "node:assert/strict";
import { generateAssets } from "../../../server/dashboard/build.ts";

Deno.test("the committed bundle is what the sources build", async () => {
  const committed = await Deno.readTextFile(new URL("../../../server/dashboard/assets.generated.ts", import.meta.url));
  assert.ok(committed === await generateAssets(), "The bundle is out of date: run `deno task build:dashboard`");
});
