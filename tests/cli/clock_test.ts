import assert from "node:assert/strict";
import { commandClock } from "../../cli/clock.ts";
import { Child } from "../../harness/pool.ts";

Deno.test("a cancelled timer does not fire", async () => {
  const fired = [];
  commandClock.timer(0, () => fired.push("cancelled"))();
  commandClock.timer(0.5, () => fired.push("kept"));
  await commandClock.sleep(5);
  assert.deepEqual(fired, ["kept"]);
});

Deno.test("a sleep keeps the process alive, and a cancelled timer does not", async () => {
  const program = `
    import { commandClock } from "${import.meta.resolve("../../cli/clock.ts")}";
    commandClock.timer(3_600_000, () => {})();
    commandClock.sleep(50).then(() => console.log("woke"));`;
  const { code, stdout } = await new Child(Deno.execPath(), ["eval", program]).result();
  assert.deepEqual([code, stdout], [0, "woke\n"]);
});
