/** A pool with something on every page, played by scripted nodes: for the tests, and for screenshots. */
import { CAPACITY, joinNode, submit } from "../../server/scene.ts";

const QUEUES = {
  "root.queues": "dev,test,support,default",
  "root.dev.capacity": "50",
  "root.dev.queues": "training,services",
  "root.dev.training.capacity": "60",
  "root.dev.services.capacity": "40",
  "root.dev.services.maximum-capacity": "60",
  "root.test.capacity": "25",
  "root.test.maximum-capacity": "25",
  "root.support.capacity": "15",
  "root.support.maximum-capacity": "50",
  "root.default.capacity": "10",
  "root.default.maximum-capacity": "40",
};

export const CONFIG = {
  ...Object.fromEntries(Object.entries(QUEUES).map(([name, value]) => [`${CAPACITY}.${name}`, value])),
  // The scripted nodes speak only when a step needs them to.
  "yarn.nm.liveness-monitor.expiry-interval-ms": "3600000",
};

/** Submits `count` tasks of 4 GiB and one vcore. */
export async function job(server, name, user, queue, count, more = {}) {
  const asks = [{ id: "task", count, memoryMb: 4096, launch: { command: ["./run.sh", name] } }];
  return (await submit(server, { name, user, queue, asks, ...more })).application;
}

/** Starts what the nodes have been told to. Gives each container with the node that it is on. */
async function startAll(nodes) {
  const started = [];
  for (const node of nodes) {
    const containers = (await node.sync()).launch.flatMap((order) => order.containers);
    await node.sync({ started: containers.map(({ serial }) => serial) });
    started.push(...containers.map((container) => ({ ...container, node })));
  }
  return started;
}

/** `pause` is awaited between the steps, so that a chart has something to show. */
export async function fillPool(server, pause = () => {}) {
  const nodes = [];
  for (const name of ["ash", "birch", "cedar", "elm"]) nodes.push(await joinNode(server, name, { memoryMb: 65536 }));
  const run = async (...what) => {
    const id = await job(server, ...what);
    const containers = await startAll(nodes);
    await pause();
    return { id, containers };
  };
  const end = async ({ containers }, exitCode) => {
    for (const container of containers) await container.node.end(container, exitCode);
    await pause();
  };
  await run("search-api", "grace", "services", 8);
  const done = await run("nightly-report", "linus", "default", 14);
  const failed = await run("log-import", "margaret", "support", 9);
  const training = await run("train-ranker", "ada", "training", 16, { tags: ["ranking"] });
  await end(done, 0);
  const tests = await run("integration-tests", "ci", "test", 16);
  await end(failed, 7);
  await run("tune-embeddings", "alan", "training", 11);
  await run("ticket-export", "margaret", "support", 4);
  const waiting = await run("release-build", "ci", "test", 4);
  for (const [index, container] of training.containers.slice(0, 4).entries()) {
    await container.node.print(container, 0, `loading shard ${index}\nepoch 1: loss 0.${91 - index}\n`);
    if (index === 3) await container.node.print(container, 0, "warning: shard is short\n", "stderr");
    if (index < 2) await container.node.end(container);
  }
  return { nodes, done, failed, training, tests, waiting };
}
