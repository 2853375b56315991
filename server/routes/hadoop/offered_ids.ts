/**
 * The ids that `new-application` has given out and that nobody has used yet. Without this, the id of an application that
 * has left the archive could be submitted again, and would lead to whatever logs and outputs are still to be deleted.
 */
import { reserveApplicationId } from "../../../engine/commands/applications.ts";
import type { Core } from "../../../engine/core/core.ts";
import type { PlainTable } from "../../../engine/state/tables/table.ts";

/** The table is a ring, so an offer stays open for at least this many later applications. */
const PLACES = 10_000;

const offers = (core: Core): PlainTable<{ readonly id: number }> => core.table("offeredId");

export function offerId(core: Core): number {
  const id = reserveApplicationId(core.state);
  offers(core).put(id % PLACES, { id });
  return id;
}

/** Closes the offer, and says whether it was open. */
export function takeOfferedId(core: Core, id: number): boolean {
  const open = offers(core).get(id % PLACES)?.id === id;
  if (open) offers(core).delete(id % PLACES);
  return open;
}
