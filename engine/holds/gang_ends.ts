/** A gang's members stop together, and run again together. For any other ask, each container stands alone. */
import type { TallyRecord } from "../records/records.ts";
import type { Ask, Container } from "../view/mod.ts";
import { isGang } from "./gangs.ts";

/** The live members of its gang, which cannot go on without it. While it is live itself, it is among them. */
export function gangOf({ ask, app }: Container): Container[] {
  return isGang(ask) ? app.containers.filter((other) => other.ask === ask) : [];
}

/** Whether a member has failed already, so that the ends of the others say nothing new. */
export function isBrokenGang(ask: Ask): boolean {
  const { reruns, tally } = ask;
  return isGang(ask) && (!!reruns?.size || tally.failed > (tally.outputLost ?? 0));
}

/** What must run again after the container has failed, and how many successes still count. */
export function rerunAfter(
  { ask, record }: Container,
  tally: TallyRecord,
): { indexes: number[]; succeeded: number } | undefined {
  if (!isGang(ask)) return { indexes: [record.index], succeeded: tally.succeeded };
  // A member that lost an output is not run again, so neither is its gang.
  if (tally.failed > 0) return undefined;
  return { indexes: Array.from({ length: ask.record.count }, (_, rank) => rank), succeeded: 0 };
}
