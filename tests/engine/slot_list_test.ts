import assert from "node:assert/strict";
import { NO_SLOT, SlotList } from "../../engine/values/slot_list.ts";
import { forEachSeed } from "./driver.ts";

Deno.test("a slot list keeps the same items in the same order as a set", () => {
  let moves = 0;
  forEachSeed(10, (dice) => {
    const list = new SlotList((item, slot) => {
      moves++;
      item.slot = slot;
    });
    const set = new Set();
    const items = Array.from({ length: dice.pick([3, 200]) }, () => ({ slot: NO_SLOT }));
    const include = (item, included) => {
      item.slot = list.include(item, item.slot, included);
      if (included) set.add(item);
      else set.delete(item);
    };
    for (let left = 2000; left > 0; left--) {
      include(dice.pick(items), dice.chance(0.5));
      if (dice.chance(0.002)) Array.from(list, (item) => include(item, false));
      const expected = [...set];
      assert.equal(list.size, set.size);
      assert.deepEqual(Array.from(list, (item) => expected.indexOf(item)), [...expected.keys()]);
    }
  });
  assert.ok(moves > 0);
});
