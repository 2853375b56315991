import { statfsSync } from "node:fs";

/** A disk with a few bytes left takes no task. */
const PROBE = new Uint8Array(64 * 1024);

/** As `df` counts: what is reserved for root is neither used nor free. */
export function diskSpace(folder: string): { freeBytes: number; usedPercent: number } {
  const { bsize, blocks, bfree, bavail } = statfsSync(folder);
  // Some network file systems give no size.
  if (blocks === 0) return { freeBytes: Infinity, usedPercent: 0 };
  const used = blocks - bfree;
  return { freeBytes: bavail * bsize, usedPercent: 100 * used / (used + bavail) };
}

/** Empty while the disk under `folder` takes a new file and is less than `maxPercent` full. */
export function diskProblem(folder: string, maxPercent: number): string {
  try {
    const { usedPercent } = diskSpace(folder);
    if (usedPercent >= maxPercent) {
      return `The disk of ${folder} is ${Math.floor(usedPercent)}% full; the limit is ${maxPercent}%`;
    }
    const probe = `${folder}/disk-check`;
    using file = Deno.openSync(probe, { write: true, create: true });
    Deno.removeSync(probe);
    for (let written = 0; written < PROBE.length;) written += file.writeSync(PROBE.subarray(written));
    return "";
  } catch (error) {
    return `Cannot use the disk of ${folder}: ${(error as Error).message}`;
  }
}
