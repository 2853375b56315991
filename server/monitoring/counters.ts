import {
  type ApplicationRecord,
  type ChangeSet,
  type ContainerRecord,
  isChangeOf,
  isLive,
  isOver,
  KINDS,
} from "../../engine/host.ts";
import type { RouteRules } from "../http/route.ts";

function increment<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** What this instance has seen since it started. Commits are seen by every instance, replies only by their own. */
export class Counters {
  applicationsSubmitted = 0;
  containersGranted = 0;
  readonly applicationsEnded = new Map<string, number>();
  readonly containersEnded = new Map<string, number>();
  /** By method and path pattern, then by status. */
  readonly replies = new Map<string, Map<number, number>>();

  countReply({ method, path }: RouteRules, status: number): void {
    const key = path === "" ? "unmatched" : `${method} ${path}`;
    if (!this.replies.has(key)) this.replies.set(key, new Map());
    increment(this.replies.get(key)!, status);
  }

  countChanges(changes: ChangeSet): void {
    for (const change of changes) {
      if (isChangeOf(change, KINDS.container) && change.after) this.#countContainer(change.before, change.after);
      else if (isChangeOf(change, KINDS.application) && change.after) {
        this.#countApplication(change.before, change.after);
      }
    }
  }

  #countContainer(before: ContainerRecord | undefined, after: ContainerRecord): void {
    if (!before) this.containersGranted++;
    if (after.end && (!before || isLive(before.state))) increment(this.containersEnded, after.end.cause);
  }

  #countApplication(before: ApplicationRecord | undefined, after: ApplicationRecord): void {
    if (!before) this.applicationsSubmitted++;
    if (isOver(after.state) && !(before && isOver(before.state))) increment(this.applicationsEnded, after.finalStatus);
  }
}
