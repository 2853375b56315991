import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Packer, unpack } from "../../server/store/kv/packing.ts";

const GRANTED = {
  id: 1,
  ask: 2,
  app: 3,
  attempt: 1,
  node: "node-1",
  label: "",
  index: 0,
  failures: 0,
  state: "ALLOCATED",
  grantedMs: 5000,
  grantedAt: 1_800_000_000_000,
  revision: 1,
  seen: 0,
};

function pack(entries) {
  const packer = new Packer();
  for (const [kind, key, record] of entries) packer.add(kind, key, record);
  return packer.finish().json;
}

const number = fc.oneof(
  { weight: 30, arbitrary: fc.nat(5) },
  { weight: 10, arbitrary: fc.integer({ min: 0, max: 2 ** 45 }) },
  { weight: 1, arbitrary: fc.constantFrom(0.5, -7, 2 ** 53 - 1, 1e300) },
);
const text = fc.constantFrom("", "a", 'quote"d', "\u2028");
const end = fc.record({
  cause: text,
  exitCode: number,
  diagnostics: text,
  peakMemoryMb: number,
  cpuMs: number,
  later: text,
}, {
  requiredKeys: ["cause", "exitCode"],
});
const usual = Object.entries(GRANTED).map(([name, value]) => [name, typeof value === "string" ? text : number]);
const container = fc.record({
  ...Object.fromEntries(usual),
  end,
  endedAt: number,
  endedMs: number,
  startedMs: number,
  fromLaterRelease: text,
}, { requiredKeys: Object.keys(GRANTED) });
const entry = fc.oneof(
  { weight: 6, arbitrary: container.map((record) => ["container", record.id, record]) },
  { weight: 1, arbitrary: number.map((id) => ["container", id]) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("node"), text, fc.record({ id: text })) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("node"), text) },
);

Deno.test("packed entries read back as plain JSON would, in their order, whatever their fields hold", () => {
  const property = fc.property(fc.array(entry, { maxLength: 30, size: "max" }), (entries) => {
    assert.deepEqual(unpack(JSON.parse(pack(entries))), JSON.parse(JSON.stringify(entries)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("the containers of one ask take a few bytes each", () => {
  const entries = Array.from({ length: 1000 }, (_, index) => ["container", index, { ...GRANTED, id: index, index }]);
  assert.ok(pack(entries).length < 10_000);
});
