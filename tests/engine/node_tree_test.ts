import assert from "node:assert/strict";
import { removeNode } from "../../engine/commands/nodes.ts";
import { TestPool } from "../support/engine.ts";

const found = (search, memoryMb) => search.find([memoryMb, 1])?.record.id;

Deno.test("a search takes in every change since the last, a slot that has changed hands included", () => {
  const pool = new TestPool().addNodes(2);
  const { tree } = pool.state.partition("");
  assert.equal(found(tree, 4096), "n1");
  pool.run(removeNode, "n1");
  pool.addNode("large", { memoryMb: 8192 });
  pool.run(removeNode, "n2");
  assert.equal(found(tree, 8192), "large");
  pool.run(removeNode, "large");
  assert.equal(tree.hasRoom, false);
});

Deno.test("a fork sees what has changed in the tree since it was made", () => {
  const pool = new TestPool().addNodes(2);
  const fork = pool.state.partition("").tree.fork();
  assert.equal(found(fork, 4096), "n1");
  pool.run(removeNode, "n1");
  assert.equal(found(fork, 4096), "n2");
});
