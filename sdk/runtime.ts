/** What the SDK takes from the machine. It is kept out of the public options: only a simulation replaces it. */
import { type Clock, systemClock } from "./clock.ts";
import type { ConnectionOptions } from "./connection.ts";

export interface Runtime {
  readonly clock: Clock;
  /** From 0 up to 1, in steps of 2^-32 or finer. */
  readonly random: () => number;
  /** How long to try until the server has answered once, where that differs from `retryForMs`. */
  readonly connectForMs?: number;
}

const RUNTIME = Symbol("runtime");

const SYSTEM: Runtime = { clock: systemClock, random: () => crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32 };

/** Options that also carry a runtime, through spreads too. */
export function withRuntime<Options extends ConnectionOptions>(options: Options, runtime: Partial<Runtime>): Options {
  return { ...options, [RUNTIME]: { ...runtimeOf(options), ...runtime } };
}

export function runtimeOf(options: ConnectionOptions): Runtime {
  return (options as { [RUNTIME]?: Runtime })[RUNTIME] ?? SYSTEM;
}

/** 128 random bits, for a session or a submission's key. */
export function randomId({ random }: Runtime): string {
  return Array.from({ length: 4 }, () => Math.floor(random() * 2 ** 32).toString(16).padStart(8, "0")).join("");
}
