import type { EngineProposal } from "../../holds/proposals.ts";
import type { EngineLimit } from "../../limits/limit.ts";
import type { DelayScheduling } from "../../placement/delay_scheduling.ts";
import type { Ask, Changes, Node, Partition } from "../../view/mod.ts";
import type { Backfill } from "./backfill.ts";
import { Booker } from "./booker.ts";
import { LimitWaits } from "./limit_waits.ts";
import type { PendingAsks } from "./pending_asks.ts";
import { Placer } from "./placer.ts";
import type { Precedence } from "./precedence.ts";
import { RoomWaits } from "./room_waits.ts";
import { SpareCapacity } from "./spare_capacity.ts";
import { Walk } from "./walk.ts";

/** What the planners of all partitions share. */
export interface SharedParts {
  readonly limits: readonly EngineLimit[];
  readonly delays: DelayScheduling;
  readonly precedence: Precedence;
  readonly backfill: Backfill;
}

/** Plans for one partition: keeps its pending asks, and what is blocked among them, in step with the state. */
export class PartitionPlanner {
  readonly partition: Partition;
  readonly #pending: PendingAsks;
  readonly #limitWaits: LimitWaits;
  readonly #roomWaits: RoomWaits;
  readonly #spare: SpareCapacity;
  readonly #booker: Booker | undefined;
  readonly #walk: Walk;
  /** Taken in only once there is room, so that a full pool pays nothing for it. */
  #capacityChanged = false;

  constructor(pending: PendingAsks, { limits, delays, precedence, backfill }: SharedParts) {
    this.partition = pending.partition;
    this.#pending = pending;
    this.#limitWaits = new LimitWaits(pending);
    this.#roomWaits = new RoomWaits(pending);
    this.#spare = new SpareCapacity(pending);
    const booker = pending.borrowing ? undefined : new Booker(pending.state, pending.partition, precedence);
    this.#booker = booker;
    const placer = new Placer({ pending, waits: this.#roomWaits, delays, backfill, booker });
    this.#walk = new Walk({ pending, limits, limitWaits: this.#limitWaits, placer, booker, spare: this.#spare });
  }

  get nextAlarmMs(): number {
    return Math.min(this.#limitWaits.nextAlarmMs, this.#roomWaits.nextAlarmMs);
  }

  /** The asks that held up their leaf's line in the last walk. */
  get lineHolders(): Ask[] {
    return [...this.#walk.lineHolders.values()];
  }

  next(only: Node | undefined, most: number): EngineProposal | undefined {
    if (!this.partition.tree.hasRoom) return undefined;
    if (this.#capacityChanged) {
      this.#capacityChanged = false;
      this.#limitWaits.wakeAll();
    }
    if (this.#booker === undefined || this.partition.bookings.length === 0) return this.#walk.next(only, most);
    return this.#booker.next(this.#walk, only);
  }

  /** The ask rests until space or its own state changes. */
  suspend(ask: Ask): void {
    const entry = this.#pending.entryOf(ask);
    if (entry && !entry.wait) this.#roomWaits.addAsk(entry, Infinity);
  }

  updateAsk(ask: Ask): void {
    if (this.#pending.updateAsk(ask)) this.#spare.forget();
  }

  /** Takes in all but the asks. Indexed loops, since this runs for every grant and iterators make garbage. */
  update(changes: Changes): void {
    const pending = this.#pending;
    const { applications, userUsages, released } = changes;
    for (let index = 0; index < applications.length; index++) pending.updateApplication(applications[index]);
    for (let index = 0; index < userUsages.length; index++) {
      if (userUsages[index].queueUsage.partition === this.partition) pending.noteUser(userUsages[index]);
    }
    for (let index = 0; index < released.length; index++) {
      if (released[index].queueUsage.partition === this.partition) this.#spare.forget();
      this.#limitWaits.wakeForRelease(released[index]);
    }
    this.#roomWaits.update(changes);
    this.#booker?.update(changes);
    if (changes.capacity) this.#noteCapacity();
    if (userUsages.length + changes.nodes.length > 0) pending.settled = false;
  }

  wake(waker: object): void {
    this.#limitWaits.wake(waker);
  }

  ringAlarms(nowMs: number): void {
    this.#limitWaits.ringAlarms(nowMs);
    this.#roomWaits.ringAlarms(nowMs);
  }

  #noteCapacity(): void {
    this.#capacityChanged = true;
    this.#pending.settled = false;
    this.#spare.forget();
    this.#walk.lineHolders.clear();
  }
}
