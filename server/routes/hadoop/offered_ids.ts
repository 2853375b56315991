/**
 * The ids that `new-application` has given out and that nobody has used yet. Without this, the id of an application that
 * has left the archive could be submitted again, and would lead to whatever logs and outputs are still to be deleted.
 */
import { defineTable, type HostedEngine } from "../../../engine/host.ts";

/** The table is a ring, so an offer stays open for at least this many later applications. */
const PLACES = 10_000;

const OFFERS = defineTable<number, { readonly id: number }>("offeredId");

export function offerId(engine: HostedEngine): number {
  const id = engine.applications.reserveId();
  engine.table(OFFERS).put(id % PLACES, { id });
  return id;
}

/** Closes the offer, and says whether it was open. */
export function takeOfferedId(engine: HostedEngine, id: number): boolean {
  const open = engine.table(OFFERS).get(id % PLACES)?.id === id;
  if (open) engine.table(OFFERS).delete(id % PLACES);
  return open;
}
