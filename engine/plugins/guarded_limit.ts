import type { Description, Limit, LimitRequest, Refused, Waker } from "../limits/limit.ts";
import type { PluginFaults } from "./faults.ts";
import { original, readOnly } from "./read_only.ts";

/** A limit that has failed is tried again after this long, and whenever anything in the partition ends. */
const RETRY_MS = 60_000;

interface Verdict extends Refused {
  /** What the plug-in returned; undefined if it threw. */
  readonly answer: Refused | undefined;
}

/** A user's limit. Where it throws it refuses, since a limit that fails must not let everything through. */
export function guardedLimit(limit: Limit, faults: PluginFaults): Limit<Verdict> {
  const { name } = limit;
  return {
    name,
    check: (request: LimitRequest): Verdict | undefined =>
      faults.guard<Verdict | undefined>(name, { answer: undefined }, () => {
        const answer = limit.check(readOnly(request));
        if (!answer) return undefined;
        const { owner, anySize, line, risesWithGrants } = answer;
        return { answer, owner: original(owner ?? undefined), anySize, line, risesWithGrants };
      }),
    wakesOn(request: LimitRequest, { answer }: Verdict): readonly Waker[] {
      const { state, leaf } = request;
      const retry = [leaf.partition.usageOf(state.queues.root), state.nowMs + RETRY_MS];
      if (!answer) return retry;
      // A time that has passed would wake it again at once, for ever.
      const checked = (waker: Waker): Waker =>
        typeof waker === "number" && !(waker > state.nowMs) ? state.nowMs + 1 : original(waker);
      return faults.guard(name, retry, () => Array.from(limit.wakesOn(readOnly(request), answer), checked));
    },
    describe(request: LimitRequest, { answer }: Verdict): Description {
      const failed = { text: `The limit "${name}" has failed, so it lets nothing start.` };
      if (!answer) return failed;
      const unexplained = { text: `The limit "${name}" refuses it.` };
      return faults.guard(name, unexplained, () => wellFormed(limit.describe(readOnly(request), answer)));
    },
  };
}

/** A plain copy of what a reason may show, since it is stored and sent to clients. */
function wellFormed(description: Description): Description {
  const { text, property, queue, resource, limit, used, needed, holders, waitingHelps, nodesHelp } = description;
  if (typeof text !== "string") throw new TypeError("its description has no text");
  const facts = { text, property, queue, resource, limit, used, needed, holders, waitingHelps, nodesHelp };
  return JSON.parse(JSON.stringify(facts));
}
