import { isLive, isOver } from "../../engine/records/states.ts";
import type { ChangeSet } from "../../engine/records/changes.ts";
import type { ApplicationRecord, ContainerRecord } from "../../engine/records/records.ts";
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
    for (const { kind, before, after } of changes) {
      if (after === undefined) continue;
      if (kind === "container") this.#countContainer(before as ContainerRecord | undefined, after as ContainerRecord);
      else if (kind === "application") {
        this.#countApplication(before as ApplicationRecord | undefined, after as ApplicationRecord);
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
