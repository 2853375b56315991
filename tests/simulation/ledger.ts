/** What has really been committed, read off the database as each commit lands. It shares only the byte format with the store. */
import { decode, decodeDocument } from "../../server/store/kv/format.ts";
import { unpack } from "../../server/store/kv/packing.ts";
import { checkPipelines, type Wish } from "./pipeline_checks.ts";
import { RULES, type World } from "./world.ts";

const LIVE = ["ALLOCATED", "ACQUIRED", "RUNNING", "STOPPING"];
export const isLive = (container) => LIVE.includes(container.state);

export class Ledger {
  sequence = 0;
  /** The present records, by kind and key. */
  records = new Map<string, object>();
  /** The last record of everything that ever was. */
  applications = new Map();
  asks = new Map();
  containers = new Map();
  /** For each application, the sequence at which it entered each state, in order. */
  states = new Map();
  /** Containers that were live when their node was lost, shut down, drained or found unhealthy. */
  abandoned = new Set<number>();
  wishes = new Map<string, Wish>();
  lostNodes = 0;
  clockMs = 0;
  #awaited = new Map<number, () => void>();
  #world: World;

  constructor(world: World) {
    this.#world = world;
    world.database.listeners.add(({ sets = [] }) => {
      const head = sets.find(([key]) => key[0] === "head");
      if (head) this.#append(decode({ key: head[0], value: head[1] }));
    });
  }

  get(kind: string, key: string | number) {
    return this.records.get(`${kind} ${key}`);
  }

  endOf(app: number): Promise<void> {
    return new Promise((resolve) =>
      this.applications.get(app)?.endedMs >= 0 ? resolve() : this.#awaited.set(app, resolve)
    );
  }

  #append({ sequence, clockMs }): void {
    const world = this.#world;
    world.check(
      sequence === this.sequence + 1,
      RULES.kept,
      () => `entry ${sequence} was written after ${this.sequence}`,
    );
    world.check(clockMs >= this.clockMs, RULES.kept, () => `entry ${sequence} put the service clock back`);
    this.sequence = sequence;
    this.clockMs = clockMs;
    let entry = decode(world.database.get(["log", sequence]));
    if (entry.parts) entry = decodeDocument(world.database.below("log", sequence, entry.batch));
    entry.entries = unpack(entry);
    const shown = entry.entries.map(([kind, key, record]) => `${kind} ${key} ${record ? record.state ?? "" : "gone"}`);
    world.note(`commit ${sequence} by ${entry.batch} at ${clockMs}: ${shown.join(", ")}`);

    for (const [kind, key, record] of entry.entries) {
      if (kind === "node" && record && record.state !== this.get(kind, key)?.state) this.#nodeEnters(key, record.state);
    }
    const granted = [];
    for (const [kind, key, record] of entry.entries) {
      if (!record) {
        if (kind === "container" && !entry.entries.some(([other]) => other === "archived")) {
          world.count("container stored early");
        }
        this.records.delete(`${kind} ${key}`);
        continue;
      }
      this.records.set(`${kind} ${key}`, record);
      if (kind === "application") this.#application(record);
      if (kind === "archived") world.count("application archived");
      if (kind === "ask") {
        this.asks.set(key, { ...record, most: Math.max(record.count, this.asks.get(key)?.most ?? 0) });
      }
      if (kind === "container" && this.#container(record)) granted.push(record);
    }
    for (const container of granted) this.#checkGrant(container);
    const live = (ask) => [...this.containers.values()].filter((each) => each.ask === ask && isLive(each)).length;
    checkPipelines(world, this, granted, live);
  }

  #nodeEnters(node: string, state: string): void {
    if (!["LOST", "SHUTDOWN", "DECOMMISSIONING", "UNHEALTHY"].includes(state)) return;
    if (state === "LOST") this.lostNodes++;
    this.#world.count(`node declared ${state.toLowerCase()}`);
    for (const each of this.containers.values()) if (each.node === node && isLive(each)) this.abandoned.add(each.id);
  }

  #application(record): void {
    const { id, name, state } = record;
    const twin = [...this.applications.values()].find((other) => (other.name === name) !== (other.id === id));
    this.#world.check(
      !twin,
      RULES.grantedOnce,
      () => `submissions ${twin.name} and ${name} became ${twin.id} and ${id}`,
    );
    this.applications.set(id, record);
    if (record.endedMs >= 0) this.#awaited.get(id)?.();
    const states = this.states.get(id) ?? [];
    if (states.at(-1)?.state !== state) this.states.set(id, [...states, { state, sequence: this.sequence }]);
  }

  /** Returns whether it is new. */
  #container(record): boolean {
    const before = this.containers.get(record.id);
    this.containers.set(record.id, record);
    if (record.end?.cause === "preempted" && !before?.end) this.#world.count("container preempted");
    if (!before) return true;
    const same = ["app", "ask", "node", "index"].every((field) => before[field] === record[field]);
    this.#world.check(same, RULES.grantedOnce, () => `container ${record.id} was given out again`);
    const endKept = !before.end || JSON.stringify(before.end) === JSON.stringify(record.end);
    this.#world.check(endKept, RULES.kept, () => `the end of container ${record.id} was changed`);
    return false;
  }

  #checkGrant({ id, app, ask, index, node }): void {
    const world = this.#world;
    const all = [...this.containers.values()];
    const onNode = all.filter((each) => each.node === node && isLive(each));
    const usedMb = onNode.reduce((sum, each) => sum + this.asks.get(each.ask).size.memoryMb, 0);
    world.check(usedMb <= this.get("node", node).size.memoryMb, RULES.grantedOnce, () => `${node} holds ${usedMb} MB`);
    const ofAsk = all.filter((each) => each.ask === ask);
    if (this.applications.get(app).kind === "masterless") {
      // A container that is being stopped may be replaced before its node has confirmed.
      const twin = ofAsk.find((each) => each.id !== id && each.index === index && isLive(each) && !each.stop);
      world.check(!twin, RULES.grantedOnce, () => `containers ${twin.id} and ${id} are the same task`);
    } else {
      const { most } = this.asks.get(ask);
      world.check(ofAsk.length <= most, RULES.grantedOnce, () => `ask ${ask} for ${most} has got ${ofAsk.length}`);
    }
  }
}
