/** The `heddle` command, as a shell runs it. */
import { setTimeout as sleep } from "node:timers/promises";
import { Pool, ROOT } from "../../harness/pool.ts";
import { type Figure, median } from "../figure.ts";
import { RELEASE } from "../release.ts";
import type { Run } from "../run.ts";

/** The first runs from a source tree fill Deno's caches. */
const UNTIMED_ROUNDS = 2;
/** Long enough for the last job's clean-up to be over. */
const PAUSE_MS = 100;

async function runMs(pool: Pool): Promise<number> {
  const startedMs = performance.now();
  const { code, stderr } = await pool.heddle("run", "--", "true");
  if (code !== 0) throw new Error(`Cannot time heddle run: it ended with status ${code}: ${stderr.trim()}`);
  return performance.now() - startedMs;
}

/** The median of each source tree, against its own `heddle up`. They take turns, so that they meet the same noise. */
async function mediansMs(roots: readonly string[], rounds: number): Promise<number[]> {
  const pools = roots.map((root) => new Pool(root));
  try {
    const size = ["--memory-mb", "4096", "--vcores", "4", "--max-disk-percent", "100"];
    await Promise.all(pools.map((pool) => pool.start(["up", "--port", "0", ...size]).printed(/Dashboard/)));
    const samplesMs = pools.map((): number[] => []);
    for (let round = 0; round < UNTIMED_ROUNDS + rounds; round++) {
      for (const [side, pool] of pools.entries()) {
        await sleep(PAUSE_MS);
        samplesMs[side].push(await runMs(pool));
      }
    }
    return samplesMs.map((samples) => median(samples.slice(UNTIMED_ROUNDS)));
  } finally {
    await Promise.all(pools.map((pool) => pool[Symbol.asyncDispose]()));
  }
}

export async function command(run: Run): Promise<Figure[]> {
  const rounds = run.quick ? 1 : 25;
  const [ours, theirs] = await run.onRelease((root) => mediansMs([ROOT, root], rounds)) ??
    await mediansMs([ROOT], rounds);
  return [{
    what: "`heddle run -- true`, from start to exit",
    value: ours,
    unit: "ms",
    baseline: { name: RELEASE.name, value: theirs },
    target: { atMost: 1 / 2 },
  }];
}
