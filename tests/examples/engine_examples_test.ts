import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

/** With no permission flags, so that any reach for the system fails. */
async function outputOf(name) {
  const script = fileURLToPath(new URL(`../../examples/${name}.ts`, import.meta.url));
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "--no-prompt", "--quiet", "--frozen", script],
  }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout).trim().split("\n");
}

Deno.test("the embedded engine runs with no permissions, and lends what training leaves", async () => {
  assert.deepEqual(await outputOf("embedded_engine"), [
    "minute 0: builds 2, training 6",
    "minute 1: builds 5, training 3",
    "minute 2: builds 5, training 0",
  ]);
});

Deno.test("the example scheduler gives each user the same memory", async () => {
  assert.deepEqual(await outputOf("custom_scheduler"), ["ci: 6144 MiB", "ci: 0 MiB", "ml: 6144 MiB"]);
});

Deno.test("the example node order fills the cheap node first", async () => {
  assert.deepEqual(await outputOf("custom_node_order"), ["spot spot spot spot on-demand"]);
});

Deno.test("the example limit, in under 50 lines, holds a user to two GPUs, and explain names it", async () => {
  assert.deepEqual(await outputOf("gpu_limit"), [
    "3 started. gpus-per-user: The user ann holds 2 of the 2 GPUs that one user may have.",
    "1 more after one has ended.",
  ]);
  const text = await Deno.readTextFile(new URL("../../examples/gpu_limit.ts", import.meta.url));
  assert.ok(text.split("\n").length < 50);
});

Deno.test("the example ordering serves the short job first", async () => {
  assert.deepEqual(await outputOf("custom_ordering"), ["lint lint lint nightly"]);
});
