import { emptyList } from "../../values/lists.ts";
import type * as view from "../../view/mod.ts";
import type { Application, Ask, Node } from "./entities.ts";
import type { UserUsage } from "./queues.ts";

/** Collects what the planner and admission have yet to hear of. A flag on each entity keeps it from being listed twice. */
export class ChangedEntities implements view.Changes {
  readonly asks = emptyList<Ask>();
  readonly applications = emptyList<Application>();
  readonly userUsages = emptyList<UserUsage>();
  readonly released = emptyList<UserUsage>();
  readonly nodes = emptyList<Node>();
  readonly alteredNodes = emptyList<Node>();
  readonly tags = new Set<string>();
  capacity = false;
  bookings = false;
  labels = false;

  /** Applications that may have to enter or leave the stage `blocked`. The step empties it. */
  readonly blockable = new Set<view.Application>();

  // Admission reads the rest, and resets it itself.
  /** Applications whose stage, queue or priority has changed. */
  readonly restaged = new Set<view.Application>();
  /** Leaves where an application that waits for admission may now get it. */
  readonly admissions = new Set<view.Queue>();
  /** Whether that may be so in every leaf. */
  admissionsEverywhere = false;
  /** Whether an application has left the running limits. */
  runningFell = false;
  /** Whether any container or hold has been given back. */
  useFell = false;

  ask(ask: Ask): void {
    if (ask.listedAsChanged) return;
    ask.listedAsChanged = true;
    this.asks.push(ask);
  }

  application(app: Application): void {
    if (app.listedAsChanged) return;
    app.listedAsChanged = true;
    this.applications.push(app);
  }

  userUsage(userUsage: UserUsage): void {
    if (userUsage.listedAsChanged) return;
    userUsage.listedAsChanged = true;
    this.userUsages.push(userUsage);
  }

  release(userUsage: UserUsage): void {
    this.useFell = true;
    if (userUsage.listedAsReleased) return;
    userUsage.listedAsReleased = true;
    this.released.push(userUsage);
  }

  node(node: Node): void {
    if (node.listedAsChanged) return;
    node.listedAsChanged = true;
    this.nodes.push(node);
  }

  noteCapacity(): void {
    this.capacity = true;
    this.admissionsEverywhere = true;
  }

  get any(): boolean {
    const listed = this.asks.length + this.applications.length + this.userUsages.length + this.nodes.length;
    return listed > 0 || this.capacity || this.bookings || this.labels;
  }

  /** Forgets what the planner has heard of. The lists keep their room, since this runs for every grant. */
  clear(): void {
    const { asks, applications, userUsages, released, nodes } = this;
    for (let ask = asks.pop(); ask; ask = asks.pop()) ask.listedAsChanged = false;
    for (let app = applications.pop(); app; app = applications.pop()) app.listedAsChanged = false;
    for (let usage = userUsages.pop(); usage; usage = userUsages.pop()) usage.listedAsChanged = false;
    for (let usage = released.pop(); usage; usage = released.pop()) usage.listedAsReleased = false;
    for (let node = nodes.pop(); node; node = nodes.pop()) node.listedAsChanged = false;
    if (this.alteredNodes.length > 0) this.alteredNodes.length = 0;
    if (this.tags.size > 0) this.tags.clear();
    this.capacity = false;
    this.bookings = false;
    this.labels = false;
  }
}
