import assert from "node:assert/strict";
import { propertyReference, REFERENCE_PAGE } from "./property_reference.ts";

Deno.test("docs/properties.md is current", async () => {
  const page = await Deno.readTextFile(REFERENCE_PAGE);
  assert.ok(page === propertyReference(), "Write it again with: deno run -A tests/config/property_reference.ts");
});
