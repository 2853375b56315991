import type { Application, Ask, Node } from "./entities.ts";
import type { Queue, UserUsage } from "./queues.ts";

/** What has changed since the planner last looked, so that its work follows the change and not the size of the pool. */
export class ChangedEntities {
  /** The nodes, queues or labels are different: orderings and sleepers must be worked out anew. */
  reshaped = true;
  readonly asks: Ask[] = [];
  readonly apps: Application[] = [];
  readonly userUsages: UserUsage[] = [];
  /** Nodes that have gained free space. */
  readonly nodes: Node[] = [];
  /** Applications whose stage, queue or priority has changed. */
  readonly restaged = new Set<Application>();
  /** Leaves where an application that waits for admission may now get it. */
  readonly admissions = new Set<Queue>();
  /** Whether an application has left the running limits. */
  runningFell = false;
  /** Whether any container or hold has been given back. */
  useFell = false;

  ask(ask: Ask): void {
    if (ask.dirty) return;
    ask.dirty = true;
    this.asks.push(ask);
  }

  app(app: Application): void {
    if (app.dirty) return;
    app.dirty = true;
    this.apps.push(app);
  }

  userUsage(userUsage: UserUsage, eased: boolean): void {
    if (eased) userUsage.eased = this.useFell = true;
    if (userUsage.dirty) return;
    userUsage.dirty = true;
    this.userUsages.push(userUsage);
  }

  node(node: Node): void {
    if (node.dirty) return;
    node.dirty = true;
    this.nodes.push(node);
  }

  get any(): boolean {
    return this.reshaped || this.asks.length + this.apps.length + this.userUsages.length + this.nodes.length > 0;
  }

  /** Forgets all but what admission reads. */
  clear(): void {
    this.reshaped = false;
    const { asks, apps, userUsages, nodes } = this;
    while (asks.length > 0) asks.pop()!.dirty = false;
    while (apps.length > 0) apps.pop()!.dirty = false;
    while (nodes.length > 0) nodes.pop()!.dirty = false;
    while (userUsages.length > 0) {
      const userUsage = userUsages.pop()!;
      userUsage.dirty = userUsage.eased = false;
    }
  }
}
