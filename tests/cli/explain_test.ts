import assert from "node:assert/strict";
import { stage } from "../sdk/stage.ts";
import { shell } from "./shell.ts";

const AM_PERCENT = "yarn.scheduler.capacity.maximum-am-resource-percent";

Deno.test("explain names the limit and its holder, and its suggestion can be planned and applied as printed", async () => {
  await using pool = await stage({ node: { memoryMb: 10_240 }, config: { [AM_PERCENT]: "0.1" } });
  const heddle = shell(pool.connection);
  const submit = (name) => pool.client.submit({ name, master: { memoryMb: 1024, launch: { command: ["true"] } } });
  const [holder, waiter] = [await submit("holder"), await submit("waiter")];
  assert.match(await heddle.text("explain", "1"), /waits for nothing/);

  const explanation = await heddle.text("explain", "2");
  assert.match(explanation, /\nProperty +\S+maximum-am-resource-percent\n/);
  assert.match(explanation, new RegExp(`\nHELD BY.*\n${holder.id} +holder `));
  const { reason } = await heddle.json("explain", waiter.id);
  assert.match(await heddle.text("apps"), new RegExp(`waiter .* ${reason.code}\n`));

  const change = /heddle config plan (.*)/.exec(explanation)[1].split(" ");
  assert.match(
    await heddle.text("config", "plan", ...change),
    new RegExp(`\n${waiter.id} +waiter +root.default +1 +0`),
  );
  assert.equal((await heddle.json("config")).version, 1);
  await heddle.text("config", "apply", ...change);
  assert.equal((await pool.client.application(waiter.id)).containers.running, 1);
});

Deno.test("a plan shows changed guarantees, and fails where the configuration would be refused", async () => {
  await using pool = await stage();
  const heddle = shell(pool.connection);
  const folder = new URL("../../examples/queues", import.meta.url);
  const plan = await heddle.text("config", "plan", decodeURIComponent(folder.pathname));
  assert.match(plan, /\nroot.default +- +100% -> 10% /);
  assert.match(plan, /\nroot.dev.training +- +none -> 20% /);
  const refused = await heddle("config", "plan", "--set", "yarn.scheduler.capacity.root.default.capacity=120");
  assert.match(refused.stdout, /error: [^]*would be refused/);
  assert.equal(refused.code, 1);
});
