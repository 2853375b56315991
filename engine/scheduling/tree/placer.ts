import { placesFor, placesToHold } from "../../holds/gangs.ts";
import { gangInTheWay, mayHoldNow, nodeToReserve } from "../../holds/holds.ts";
import type { DelayScheduling } from "../../placement/delay_scheduling.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import { findNode } from "../../placement/locality.ts";
import { fits } from "../../values/resources.ts";
import type { Ask, Node } from "../../view/mod.ts";
import { type Proposal, propose } from "../../view/planner.ts";
import type { AskEntry } from "./entries.ts";
import type { PendingAsks } from "./pending_asks.ts";
import type { RoomWaits } from "./room_waits.ts";

/** A skip lasts for this walk only. */
type Outcome = Proposal | "waits" | "skip-group" | "skip-ask";

/** Decides what becomes of an ask whose turn it is and that no limit refuses: a node, a hold, or a wait for room. */
export class Placer {
  readonly #pending: PendingAsks;
  readonly #waits: RoomWaits;
  readonly #delays: DelayScheduling;

  constructor(pending: PendingAsks, waits: RoomWaits, delays: DelayScheduling) {
    this.#pending = pending;
    this.#waits = waits;
    this.#delays = delays;
  }

  /** With `only`, it proposes nothing on any other node, except for a gang. */
  place(entry: AskEntry, only: Node | undefined): Outcome {
    if (entry.application.group.gangSize > 0) return this.#placeGang(entry);
    return isConstrained(entry.ask) ? this.#placeConstrained(entry, only) : this.#placeAnywhere(entry, only);
  }

  #placeAnywhere({ ask, application: { group } }: AskEntry, only: Node | undefined): Outcome {
    const { state, partition } = this.#pending;
    if (only !== undefined && fits(ask.size, only.free, state.counted)) return propose("allocate", ask, [only]);
    const node = partition.tree.find(ask.size);
    if (node !== undefined) return only === undefined ? propose("allocate", ask, [node]) : "skip-group";
    const reservation = this.#reserve(ask);
    if (reservation) return reservation;
    this.#waits.addGroup(group);
    return "waits";
  }

  #placeConstrained(entry: AskEntry, only: Node | undefined): Outcome {
    const { state, partition } = this.#pending;
    const { ask } = entry;
    const reach = this.#delays.reachOf(ask, partition);
    const node = findNode(state, ask, partition, reach, only);
    if (node) {
      this.#delays.noteGrant(ask, node);
      return propose("allocate", ask, [node]);
    }
    const wakeAtMs = reach === "any" ? Infinity : this.#delays.passUp(ask, partition);
    const countsTurns = reach !== "any" && state.config.mode.kind === "heartbeat";
    if (only && (countsTurns || findNode(state, ask, partition, reach))) return "skip-ask";
    const reservation = reach === "any" ? this.#reserve(ask) : undefined;
    if (reservation) return reservation;
    this.#waits.addAsk(entry, wakeAtMs);
    return "waits";
  }

  #placeGang(entry: AskEntry): Outcome {
    const { state, partition, borrowing } = this.#pending;
    const { ask } = entry;
    const free = placesFor(state, ask, partition);
    if (free) return propose("allocate", ask, free);
    const paused = !mayHoldNow(state, ask);
    const mayHold = !borrowing && !paused && !gangInTheWay(ask, partition);
    const toHold = mayHold ? placesToHold(state, ask, partition) : undefined;
    if (toHold) return propose("reserve", ask, toHold);
    if (paused) this.#waits.addAsk(entry, ask.mayHoldFromMs);
    else if (isConstrained(ask)) this.#waits.addAsk(entry, Infinity);
    else this.#waits.addGroup(entry.application.group);
    return "waits";
  }

  /** A borrower may hold nothing. */
  #reserve(ask: Ask): Proposal | undefined {
    const { state, partition, policy, borrowing } = this.#pending;
    const node = !borrowing && policy.mayReserve(ask) ? nodeToReserve(state, ask, partition) : undefined;
    return node && propose("reserve", ask, [node]);
  }
}
