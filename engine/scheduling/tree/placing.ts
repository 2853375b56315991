/** What becomes of an ask whose turn it is and that no limit blocks: a node, a hold, or sleep. */
import { fits } from "../../values/resources.ts";
import type { Ask, Node } from "../../state/entities/entities.ts";
import { Allocation } from "../../view/allocation.ts";
import { isConstrained, isEligible } from "../../placement/eligibility.ts";
import { placeGang, placesToHold } from "../../holds/gang_places.ts";
import { findNode, noteGrant, passUp, reachOf } from "../../placement/locality.ts";
import type { Proposal } from "../plugin.ts";
import type { Agenda } from "./pending_asks.ts";
import type { Entry } from "./entries.ts";

/** To pass is to skip for this walk only. */
type Outcome = Proposal | "asleep" | "pass-lane" | "pass-entry";

export function placeEntry(agenda: Agenda, entry: Entry, only: Node | undefined): Outcome {
  const { ask } = entry;
  if (ask.record.gang) return placeGangEntry(agenda, entry);
  if (isConstrained(ask)) return placeConstrained(agenda, entry, only);
  const { state, partition, policy, sleepers } = agenda;
  if (only !== undefined && fits(ask.size, only.free, state.counted)) return new Allocation(ask, only);
  const node = partition.tree.find(ask.size);
  if (node !== undefined) return only === undefined ? new Allocation(ask, node) : "pass-lane";
  const target = policy.mayReserve(ask) ? nodeToReserve(agenda, ask) : undefined;
  if (target) return reservation(ask, target);
  sleepers.untilRoom(entry.claim.lane);
  return "asleep";
}

function placeConstrained(agenda: Agenda, entry: Entry, only: Node | undefined): Outcome {
  const { state, partition, policy, sleepers } = agenda;
  const { ask } = entry;
  const reach = reachOf(state, ask, partition);
  const node = findNode(state, ask, partition, reach, only);
  if (node) {
    noteGrant(ask, node);
    return new Allocation(ask, node);
  }
  let wakeAtMs = Infinity;
  if (reach !== "any") wakeAtMs = passUp(state, ask, partition);
  const countsTurns = reach !== "any" && state.config.mode.kind === "heartbeat";
  if (only && (countsTurns || findNode(state, ask, partition, reach))) return "pass-entry";
  const target = reach === "any" && policy.mayReserve(ask) ? nodeToReserve(agenda, ask) : undefined;
  if (target) return reservation(ask, target);
  sleepers.untilEligibleRoom(entry, wakeAtMs);
  return "asleep";
}

function placeGangEntry({ state, partition, sleepers, borrowing }: Agenda, entry: Entry): Outcome {
  const { ask } = entry;
  const placed = placeGang(state, ask, partition);
  const mayHold = !borrowing && partition.gangHolder === undefined && ask.mayHoldFromMs <= state.nowMs;
  const nodes = placed ?? (mayHold ? placesToHold(state, ask, partition) : undefined);
  if (nodes) return { type: placed ? "allocate" : "reserve", ask: ask.record.id, nodes: nodes.map((n) => n.record.id) };
  const paused = ask.mayHoldFromMs > state.nowMs;
  if (isConstrained(ask) || paused) sleepers.untilEligibleRoom(entry, paused ? ask.mayHoldFromMs : Infinity);
  else sleepers.untilRoom(entry.claim.lane);
  return "asleep";
}

/** A node is worth reserving while it has some room, which smaller asks would otherwise keep taking. A borrower may not. */
function nodeToReserve({ state, partition, borrowing }: Agenda, ask: Ask): Node | undefined {
  if (borrowing || ask.mayHoldFromMs > state.nowMs) return undefined;
  return partition.tree.find(
    state.config.minimumAllocation,
    (node) => node.holds.length === 0 && fits(ask.size, node.capacity, state.counted) && isEligible(state, ask, node),
  );
}

function reservation(ask: Ask, node: Node): Proposal {
  return { type: "reserve", ask: ask.record.id, nodes: [node.record.id] };
}
