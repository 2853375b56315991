import assert from "node:assert/strict";
import { containerPreparing } from "../../engine/commands/containers.ts";
import { hearMaster, updateAsks } from "../../engine/commands/masters.ts";
import { drainNode, hearNode, recommissionNode } from "../../engine/commands/nodes.ts";
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import { HOUR_MS, launch, ServedPool } from "./served_pool.ts";

const NODE = "yarn.nm.liveness-monitor.expiry-interval-ms";
const MASTER = "yarn.am.liveness-monitor.expiry-interval-ms";
const LAUNCH = "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms";
const DRAIN = "yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs";
const nodeStates = (pool) => Array.from(pool.state.nodes.values(), ({ record }) => record.state);

Deno.test("a lowered node expiry counts from the change, so only a node that then stays silent is lost", () => {
  const pool = new ServedPool({ [NODE]: "600000" }).addNodes(3);
  pool.run(drainNode, "n3");
  pool.advance(140_000);
  for (const node of ["n1", "n2", "n3"]) pool.run(hearNode, node, 1, "");
  pool.reconfigure({ [NODE]: "45000" });
  pool.run(recommissionNode, "n3");
  pool.advance(44_000);
  pool.reconfigure({ [MASTER]: "1000" });
  assert.deepEqual(nodeStates(pool), ["RUNNING", "RUNNING", "RUNNING"]);
  pool.run(hearNode, "n1", 1, "");
  pool.advance(1000);
  assert.deepEqual(nodeStates(pool), ["RUNNING", "LOST", "LOST"]);
});

Deno.test("lowered expiries of masters and launches count from the change too", () => {
  const pool = new ServedPool({ [MASTER]: "600000", [LAUNCH]: "600000" }).addNodes(1);
  const app = pool.register(pool.submit({ unmanaged: true }));
  pool.run(updateAsks, app, [{}]);
  pool.settle();
  pool.advance(140_000);
  pool.run(hearMaster, app, 1, "s");
  pool.reconfigure({ [MASTER]: "60000", [LAUNCH]: "30000" });
  const after = (ms) => (pool.advance(ms), [pool.count(app), pool.app(app).record.state].join());
  assert.deepEqual([29_999, 1, 29_999, 1].map(after), ["1,RUNNING", "0,RUNNING", "0,RUNNING", "0,FAILED"]);
});

Deno.test("a drain without a timeout waits on a new server's defaults, and for Hadoop's hour otherwise", () => {
  const pool = { ...SMALL_POOL.properties, [NODE]: `${500 * HOUR_MS}` };
  const edited = { ...pool, "yarn.scheduler.capacity.root.default.maximum-capacity": "100.0", [MASTER]: "5000" };
  for (
    const [properties, stoppedAfterMs] of [
      [pool, Infinity],
      [edited, Infinity],
      [{ ...pool, [DRAIN]: "60" }, 60_000],
      [{}, HOUR_MS],
    ]
  ) {
    const served = new ServedPool(properties).addNodes(1);
    const app = served.submit({ asks: [{ launch }] });
    served.start();
    served.run(drainNode, "n1");
    served.advance(Math.min(stoppedAfterMs, 100 * HOUR_MS) - 1);
    assert.equal(served.containers(app)[0].state, "RUNNING");
    served.advance(1);
    assert.equal(served.containers(app)[0].state, stoppedAfterMs === Infinity ? "RUNNING" : "STOPPING");
  }
});

Deno.test("a launch whose node is fetching its files does not expire, however long that takes", () => {
  const pool = new ServedPool({ [LAUNCH]: "600000" }).addNodes(1);
  pool.submit({ asks: [{ count: 2, launch }] });
  const [fetching, forgotten] = pool.settle();
  for (let minute = 0; minute < 120; minute++) {
    pool.run(containerPreparing, fetching.node, fetching.id);
    pool.advance(60_000);
  }
  const causes = [fetching, forgotten].map(({ id }) => pool.state.containers.get(id).record.stop?.cause);
  assert.deepEqual(causes, [undefined, "expired"]);
});
