import { Heap, Place } from "../values/heap.ts";
import { addToGroup, removeFromGroup } from "../values/lists.ts";
import { amend } from "../lifecycle/applications.ts";
import type { Application } from "../state/entities/entities.ts";
import type { Queue } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import { runningLimit } from "../limits/hard.ts";

/** Waiting applications that one limit blocks alike: same leaf, user and stage, and the same size of master. */
class Line {
  readonly key: string;
  readonly queue: Queue;
  readonly queued: boolean;
  readonly apps = new Heap<Application>();
  readonly place: Place<Line> = new Place(this);

  constructor(key: string, queue: Queue, queued: boolean) {
    this.key = key;
    this.queue = queue;
    this.queued = queued;
  }
}

/** The scheduler's say in admission. */
export interface Gate {
  admits(app: Application): boolean;
  /** A number that rises with the leaf's budget for masters; NaN where the scheduler gives none. */
  budget(leaf: Queue): number;
}

/** Lets applications start: first past the limits on running applications, then past the scheduler's own. */
export class Admission {
  readonly #state: State;
  readonly #gate: Gate;
  readonly #lines = new Map<string, Line>();
  readonly #waiting = new Map<Application, { line: Line; place: Place<Application> }>();
  readonly #awake = new Heap<Line>();
  readonly #atRunningLimit = new Set<Line>();
  readonly #atSchedulerLimit = new Map<Queue, Set<Line>>();
  readonly #budgets = new WeakMap<Queue, number>();

  constructor(state: State, gate: Gate) {
    this.#state = state;
    this.#gate = gate;
    for (const app of state.applications.values()) state.changed.restaged.add(app);
  }

  run(): void {
    const state = this.#state;
    state.refreshEntitlements();
    if (this.#lines.size === 0 && state.changed.restaged.size === 1) this.#admitAlone();
    for (this.#takeIn(); this.#awake.size > 0; this.#takeIn()) {
      const line = this.#awake.top()!.item;
      const app = line.apps.top()!.item;
      if (line.queued && runningLimit(state, app)) {
        this.#awake.remove(line.place);
        this.#atRunningLimit.add(line);
      } else if (line.queued) {
        amend(state, app, { stage: "runnable" });
      } else if (this.#gate.admits(app)) {
        amend(state, app, { stage: "admitted" });
      } else {
        this.#awake.remove(line.place);
        addToGroup(this.#atSchedulerLimit, line.queue, line);
        this.#budgets.set(line.queue, this.#gate.budget(line.queue));
      }
    }
  }

  /** The usual case: one newcomer and nobody waiting, so there is no order to keep. */
  #admitAlone(): void {
    const [app] = this.#state.changed.restaged;
    if (app.over || app.record.stage !== "queued" || runningLimit(this.#state, app)) return;
    if (this.#gate.admits(app)) amend(this.#state, app, { stage: "admitted" });
  }

  /** Looks again at the leaves whose budget has grown for a reason outside them, or is not known. */
  reconsider(): void {
    for (const queue of this.#atSchedulerLimit.keys()) {
      if (!(this.#gate.budget(queue) <= this.#budgets.get(queue)!)) this.#state.changed.admissions.add(queue);
    }
  }

  #takeIn(): void {
    const { changed } = this.#state;
    if (changed.restaged.size > 0) {
      for (const app of changed.restaged) this.#requeue(app);
      changed.restaged.clear();
    }
    if (changed.runningFell) { for (const line of this.#atRunningLimit) this.#wake(line); }
    changed.runningFell = false;
    if (changed.admissions.size === 0) return;
    for (const queue of changed.admissions) {
      for (const line of this.#atSchedulerLimit.get(queue) ?? []) this.#wake(line);
    }
    changed.admissions.clear();
  }

  #requeue(app: Application): void {
    const before = this.#waiting.get(app);
    if (before) {
      this.#waiting.delete(app);
      before.line.apps.remove(before.place);
      this.#wake(before.line);
    }
    const { stage, id, priority, user, master } = app.record;
    if (app.over || stage === "admitted") return;
    const queued = stage === "queued";
    const key = `${queued ? "" : `${app.masterSize} ${master?.label}`}\n${app.queue.path}\n${user}`;
    let line = this.#lines.get(key);
    if (!line) this.#lines.set(key, line = new Line(key, app.queue, queued));
    const place = new Place(app);
    place.first = queued ? 0 : 1;
    place.second = queued ? 0 : -priority;
    place.third = id;
    line.apps.set(place);
    this.#waiting.set(app, { line, place });
    this.#wake(line);
  }

  #wake(line: Line): void {
    if (line.queued) this.#atRunningLimit.delete(line);
    else removeFromGroup(this.#atSchedulerLimit, line.queue, line);
    const head = line.apps.top();
    if (head) {
      line.place.copyKeys(head);
      this.#awake.set(line.place);
    } else {
      this.#awake.remove(line.place);
      this.#lines.delete(line.key);
    }
  }
}
