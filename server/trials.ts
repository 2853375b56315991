import type { Work } from "../engine/host.ts";
import { Failure } from "./http/failure.ts";
import type { Call } from "./http/route.ts";

const SLICE_MS = 5;
const IN_LINE_PER_CALLER = 4;

/** Runs what is tried on a copy of the engine: one at a time, since a copy is large, and in slices, so that others go on. */
export class Trials {
  #last: Promise<unknown> = Promise.resolve();
  readonly #inLine = new Map<string, number>();

  /** `begin` is called when the turn has come, and takes the copy. */
  async run<T>(call: Call, caller: string, begin: () => Promise<Work<T>>): Promise<T> {
    const inLine = this.#inLine.get(caller) ?? 0;
    if (inLine >= IN_LINE_PER_CALLER) {
      throw new Failure("rate-limited", `Cannot take the request now: ${inLine} of ${caller}'s trials are under way`);
    }
    this.#inLine.set(caller, inLine + 1);
    const outcome = this.#last.then(async () => {
      requireWanted(call);
      return await inSlices(call, await begin());
    });
    this.#last = outcome.catch(() => {});
    try {
      return await outcome;
    } finally {
      const left = this.#inLine.get(caller)! - 1;
      if (left === 0) this.#inLine.delete(caller);
      else this.#inLine.set(caller, left);
    }
  }
}

function requireWanted({ request, services }: Call): void {
  if (request.signal.aborted || services.closing.aborted) {
    throw new Failure("unavailable", "Cannot finish: the client has left, or the server is shutting down");
  }
}

async function inSlices<T>(call: Call, work: Work<T>): Promise<T> {
  const { clock } = call.services;
  for (let sinceMs = clock.nowMs();;) {
    const { done, value } = call.charged(() => work.next());
    if (done) return value;
    if (clock.nowMs() - sinceMs < SLICE_MS) continue;
    await clock.sleep(SLICE_MS);
    requireWanted(call);
    sinceMs = clock.nowMs();
  }
}
