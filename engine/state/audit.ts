import { isPresent } from "../records/states.ts";
import { addTimes, type ReadonlyVector, zeros } from "../values/resources.ts";
import type { Container } from "../view/mod.ts";
import type { Timed } from "./entities/timers.ts";
import type { State } from "./state.ts";

/** Compares the indexes that were kept by deltas with those `rebuilt` from the records, and checks the invariants. */
export function audit(state: State, rebuilt: State): string[] {
  const kept = describeIndexes(state);
  const fresh = describeIndexes(rebuilt);
  const differences = [...new Set([...kept.keys(), ...fresh.keys()])]
    .filter((name) => kept.get(name) !== fresh.get(name))
    .map((name) => `The index of ${name} is ${kept.get(name)}, but its records give ${fresh.get(name)}`);
  return [...differences, ...brokenInvariants(state)];
}

const ids = (containers: Iterable<Container>): number[] =>
  Array.from(containers, ({ record }) => record.id).sort((a, b) => a - b);
const due = ({ deadline }: Timed): number | undefined => deadline?.dueMs;
const rounded = (value: number): number => Math.round(value * 1e6 + 0.123);
const isZero = (...vectors: ReadonlyVector[]): boolean => vectors.every((vector) => vector.every((value) => !value));

function describeIndexes(state: State): Map<string, string> {
  const facts = new Map<string, string>();
  const note = (name: string, ...values: unknown[]): void => void facts.set(name, JSON.stringify(values));
  note("the pool", state.clusterTotal, ids(state.ended), ids(state.warned), ids(state.stopping));
  for (const { name, used, runnable } of state.users.values()) note(`user ${name}`, used, runnable);
  note("the ends", ids(state.unacknowledgedEnds), [...state.withSurplusEnded].map(({ record }) => record.id).sort());
  for (const [id, dependents] of state.dependents) {
    note(`the dependents of ${id}`, Array.from(dependents, ({ record }) => record.id).sort());
  }
  for (const node of state.nodes.values()) {
    const { record, used, free, usable, partition, containers, orders, holds } = node;
    const held = holds.map((hold) => hold.record.id);
    note(`node ${record.id}`, used, free, usable, partition.label, ids(containers), ids(orders), held, due(node));
    note(`the timeouts on ${record.id}`, node.timed.map(({ timeoutAtMs }) => timeoutAtMs));
    for (const key of state.tags.keys()) {
      const counts = [state.tags.count(key, node), state.tags.count(key, record.rack), state.tags.total(key)];
      if (counts[0] > 0) note(`tag ${key} on ${record.id}`, counts);
    }
  }
  for (const app of state.applications.values()) {
    const { record, used, held, wanted, pending, over, containers, ended, news, asks, attempt } = app;
    const parts = [
      ids(containers),
      ids(ended),
      ids(news),
      app.throttled,
      app.unacknowledgedEnds,
      app.refusedByNodes,
      [...asks.keys()].sort(),
      attempt?.record.number,
    ];
    note(`application ${record.id}`, used, held, wanted, pending, over, parts, due(app), attempt && due(attempt));
  }
  for (const { record, pending, demand, held, live, userUsage, histories, suspects } of state.asks.values()) {
    note(`ask ${record.id}`, pending, demand, held, live, userUsage?.queueUsage.queue.path, histories, suspects);
  }
  for (const container of state.containers.values()) {
    note(`container ${container.record.id}`, container.userUsage?.queueUsage.queue.path, due(container));
  }
  for (const queue of state.queues.values()) {
    const { path, applications, runnable, admitted, containers, activeUsers, activeWeight, apps, draining } = queue;
    const counts = [
      applications,
      runnable,
      admitted,
      containers,
      activeUsers,
      rounded(activeWeight),
      apps.size,
      queue.blocked,
      queue.starting.size,
    ];
    const active = [...queue.activeChildren.values()].flatMap((group) => [...group].map(({ path }) => path)).sort();
    note(`queue ${path}`, counts, active, draining, due(queue));
    for (const { name, userUsages, applications, runnable, admitted, demand, charges } of queue.users.values()) {
      note(`user ${name} in ${path}`, applications, runnable, admitted, demand, charges);
      for (const { queueUsage, used, held, masterUsed } of userUsages) {
        if (!isZero(used, masterUsed)) {
          note(`user ${name} in ${path} on "${queueUsage.partition.label}"`, used, held, masterUsed);
        }
      }
    }
  }
  for (const { label, total, tree, holders, bookings, timedContainers, queueUsages } of state.partitions.values()) {
    const holding = [...holders.values()].flatMap((asks) => [...asks].map(({ record }) => record.id)).sort();
    const booked = bookings.map(({ ask, places }) => [ask.booking?.record, [...places]]);
    if (tree.size > 0 || !isZero(total)) {
      note(`partition "${label}"`, total, tree.size, holding, booked, timedContainers);
    }
    for (
      const { queue, used, held, pending, masterUsed, activeUsed, usageRatio, entitlement } of queueUsages.values()
    ) {
      if (isZero(used, held, pending, masterUsed, activeUsed)) continue;
      const vectors = [used, held, pending, masterUsed, activeUsed, entitlement.guaranteed, entitlement.maximum];
      note(`queue ${queue.path} on "${label}"`, vectors, rounded(usageRatio));
    }
  }
  return facts;
}

/** Reads the records alone, so that a fault in the indexers cannot hide here too. */
function brokenInvariants(state: State): string[] {
  const broken: string[] = [];
  const expect = (holds: boolean, what: string): void => {
    if (!holds) broken.push(what);
  };
  const usedByNode = new Map(Array.from(state.nodes.values(), ({ record }) => [record.id, zeros(state.counted)]));
  const tasks = new Set<string>();
  for (const { record, ask, app } of state.containers.values()) {
    if (record.end) continue;
    const node = state.nodes.get(record.node);
    expect(!!node && isPresent(node.record.state), `Container ${record.id} is live on a node that is gone`);
    expect(!app.over || record.state === "STOPPING", `Container ${record.id} runs for an application that has ended`);
    expect(!tasks.has(`${record.ask}.${record.index}`), `Task ${record.index} of ask ${record.ask} runs twice`);
    tasks.add(`${record.ask}.${record.index}`);
    if (node) addTimes(usedByNode.get(record.node)!, state.vectorOf(ask.record.size), 1);
  }
  for (const node of state.nodes.values()) {
    const { id } = node.record;
    const agrees = usedByNode.get(id)!.every((amount, type) => amount === node.used[type]);
    expect(agrees, `Node ${id} is charged for something other than its containers`);
    expect(node.usable || node.holds.length === 0, `Node ${id} takes no containers but has space held`);
  }
  for (const { record, held, demand, booking, live } of state.asks.values()) {
    // A revision may lower the throttle below what runs.
    const most = record.revision === 0 ? record.maxParallel ?? Infinity : Infinity;
    expect(live + held <= most, `Ask ${record.id} runs or holds more than its throttle allows`);
    expect(!booking || held < demand, `Ask ${record.id} has a booking that it does not need`);
    expect(held <= demand, `Ask ${record.id} holds more than it wants`);
    expect(!record.gang || held === 0 || held === demand, `The gang of ask ${record.id} holds space for only a part`);
  }
  for (const { record, over, queue } of state.applications.values()) {
    expect(over || (!queue.detached && queue.config.leaf), `Application ${record.id} is in no leaf queue`);
    for (const { app } of over || record.stage === "blocked" ? [] : record.dependencies ?? []) {
      const dependency = state.applications.get(app);
      const met = !dependency || (dependency.over && dependency.record.finalStatus === "SUCCEEDED");
      expect(met, `Application ${record.id} is in line, although its dependency ${app} has not succeeded`);
    }
  }
  return broken;
}
