import { outstayedBy, windowOpensAtMs } from "../../holds/bookings.ts";
import { allowedBy, bookedPlaces, type Cap, isGang, mightFit, placesFor } from "../../holds/gangs.ts";
import { nodeToReserve } from "../../holds/holds.ts";
import { type EngineProposal, NO_BOOKINGS, type Placement, propose } from "../../holds/proposals.ts";
import type { DelayScheduling } from "../../placement/delay_scheduling.ts";
import { isConstrained } from "../../placement/eligibility.ts";
import { findNode, type Locality } from "../../placement/locality.ts";
import type { Ask, Node } from "../../view/mod.ts";
import type { Backfill } from "./backfill.ts";
import type { Booker } from "./booker.ts";
import type { AskEntry } from "./entries.ts";
import type { PendingAsks } from "./pending_asks.ts";
import type { RoomWaits } from "./room_waits.ts";

/** A skip lasts for this walk only. */
type Outcome = EngineProposal | "waits" | "skip-group" | "skip-ask";

export interface PlacerParts {
  readonly pending: PendingAsks;
  readonly waits: RoomWaits;
  readonly delays: DelayScheduling;
  readonly backfill: Backfill;
  /** Undefined for the borrowers of a shared label, which may keep nothing. */
  readonly booker: Booker | undefined;
}

/** Decides what becomes of an ask whose turn it is and that no limit refuses: a node, space kept for it, or a wait. */
export class Placer {
  readonly #parts: PlacerParts;

  constructor(parts: PlacerParts) {
    this.#parts = parts;
  }

  /** With `only`, it proposes nothing on any other node, except for a gang. */
  place(entry: AskEntry, only: Node | undefined): Outcome {
    const { pending: { partition }, delays } = this.#parts;
    const { ask } = entry;
    const reach = isGang(ask) ? "any" : delays.reachOf(ask, partition);
    const start = this.#start(ask, reach, only);
    if (start === undefined) return this.#withoutNode(entry, reach, only);
    delays.noteGrant(ask, start.nodes[0]);
    return start;
  }

  #withoutNode(entry: AskEntry, reach: Locality, only: Node | undefined): Outcome {
    const { pending: { state, partition }, delays } = this.#parts;
    const { ask } = entry;
    const wakeAtMs = reach === "any" ? Infinity : delays.passUp(ask, partition, only);
    const countsTurns = reach !== "any" && state.config.mode.kind === "heartbeat";
    if (only && !isGang(ask) && (countsTurns || this.#start(ask, reach, undefined))) {
      return isConstrained(ask) ? "skip-ask" : "skip-group";
    }
    return (reach === "any" ? this.#keepSpace(ask) : undefined) ?? this.#wait(entry, wakeAtMs);
  }

  #start(ask: Ask, reach: Locality, only: Node | undefined): Placement | undefined {
    if (this.#parts.pending.partition.bookings.length > 0) return this.#startAmongBookings(ask, reach, only);
    const nodes = this.#search(ask, reach, only, undefined);
    return nodes && propose("allocate", ask, nodes);
  }

  #startAmongBookings(ask: Ask, reach: Locality, only: Node | undefined): Placement | undefined {
    const { pending: { state, partition }, backfill } = this.#parts;
    if (!mightFit(state, ask, partition)) return undefined;
    const start = backfill.start(ask, partition, (cap) => this.#search(ask, reach, only, cap));
    return start && propose("allocate", ask, start.found, start.passes);
  }

  #search(ask: Ask, reach: Locality, only: Node | undefined, cap: Cap | undefined): Node[] | undefined {
    const { state, partition } = this.#parts.pending;
    if (isGang(ask)) return placesFor(state, ask, partition, cap) ?? bookedPlaces(state, ask, partition, cap);
    const node = findNode(state, ask, partition, reach, only, cap && allowedBy(cap));
    return node && [node];
  }

  #keepSpace(ask: Ask): EngineProposal | undefined {
    const { pending: { state, partition, policy }, booker } = this.#parts;
    if (booker === undefined) return undefined;
    if (booker.takesCareOf(ask)) return booker.book(ask);
    const node = policy.mayReserve(ask) ? nodeToReserve(state, ask, partition) : undefined;
    return node && propose("reserve", ask, [node]);
  }

  #wait(entry: AskEntry, wakeAtMs: number): "waits" {
    const { pending: { state, partition }, waits } = this.#parts;
    const { ask, application: { group } } = entry;
    const inTheWay = partition.bookings.length > 0 && mightFit(state, ask, partition)
      ? outstayedBy(state, ask, partition.bookings)
      : NO_BOOKINGS;
    if (inTheWay.length > 0) {
      const opensAtMs = inTheWay.map((booking) => windowOpensAtMs(booking, ask.record.timeoutMs ?? Infinity));
      waits.addBehindBookings(isConstrained(ask) ? entry : group, Math.min(wakeAtMs, ...opensAtMs));
    } else if (isConstrained(ask)) {
      waits.addAsk(entry, wakeAtMs);
    } else {
      waits.addGroup(group);
    }
    return "waits";
  }
}
