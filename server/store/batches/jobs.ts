import type { Core } from "../../../engine/core/core.ts";
import type { BatchLoop } from "./batch_loop.ts";
import { StateDamaged, StoreDamaged } from "../errors.ts";

/**
 * Runs `write` in the next batch and `finish` after its commit. What `write` throws is a reply like any other: it may rest
 * on uncommitted state, so it too waits for the commit, and is dropped if the batch runs again.
 */
export function runJob<W, T>(
  loop: BatchLoop,
  write: ((core: Core) => W) | undefined,
  finish: (core: Core, written: W) => T | PromiseLike<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    let written: W;
    let thrown: { error: unknown } | undefined;
    loop.add({
      write: write && ((core: Core): void => {
        try {
          thrown = undefined;
          written = core.atomically(() => write(core));
        } catch (error) {
          thrown = { error };
        }
      }),
      finish(core: Core): void {
        try {
          if (thrown) reject(thrown.error);
          else resolve(finish(core, written));
        } catch (error) {
          reject(error);
        }
      },
      fail: (error) =>
        reject(error instanceof StoreDamaged ? new StateDamaged(error.message, { cause: error }) : error),
    });
  });
}
