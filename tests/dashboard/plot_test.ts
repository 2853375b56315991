import assert from "node:assert/strict";
import { amountTicks, folded, MOST_SERIES, Plot, stackOf, timeTicks } from "../../server/dashboard/plot.ts";

const valuesOf = (ticks) => ticks.map(({ value }) => value);

Deno.test("axes end on a round amount at or above the peak", () => {
  assert.deepEqual(valuesOf(amountTicks(53, false)), [0, 20, 40, 60]);
  assert.deepEqual(valuesOf(amountTicks(3000, true)), [0, 1024, 2048, 3072]);
  assert.deepEqual(valuesOf(amountTicks(0, true)), [0, 1]);
  assert.deepEqual(valuesOf(timeTicks(100, 1300)), [300, 600, 900, 1200]);
  assert.ok(timeTicks(0, 366 * 86_400).length <= 8);
});

Deno.test("areas are stacked, and a value holds until the next", () => {
  const areas = new Plot([0, 5], 0, 10, 4).areas([{ name: "a", values: [1, 2] }, { name: "b", values: [1, 0] }]);
  assert.deepEqual(areas, ["M0 750H500V500H1000V1000H0Z", "M0 500H1000V1000H0Z"]);
});

Deno.test("of many queues the largest keep their names, and the sum stays the same", () => {
  const series = Array.from({ length: 1000 }, (_, at) => ({ name: `q${at}`, values: [at, 1] }));
  const shown = folded(series);
  assert.equal(shown.length, MOST_SERIES);
  assert.deepEqual(shown.slice(-2).map(({ name }) => name), ["q999", "993 more"]);
  assert.deepEqual(stackOf(shown), stackOf(series));
});
