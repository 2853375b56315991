/**
 * Where a container's work directory lies while it runs in an enclosure whose mounts were made for an earlier one.
 *
 * - `moved`: the enclosure sees a folder of its own in place of the node's `containers`. Each work directory is moved
 *   there, and a link shows operators the way. Only root can write to the folders that either path leads through.
 * - `first`: a task has the agent's own account, so the agent must keep out of all that the enclosure can write to. Each
 *   container gets the first one's work directory, for as long as they leave it empty.
 */
import { existsSync } from "node:fs";
import { basename, relative } from "node:path";
import { ifMissing } from "../../archive/paths.ts";
import type { Program } from "../../logic/runtime.ts";
import { TEMPORARY } from "./isolator.ts";
import { makeFolder } from "./paths.ts";

export type WorkPlace = "moved" | "first";

/** Whether the agent writes to its work directory, or reads from it. */
export function exchangesFiles({ files, withOutputs, hasResults }: Program): boolean {
  return files.length > 0 || Boolean(withOutputs) || hasResults;
}

export const MOVED_WORK = `${TEMPORARY}/containers`;

const placeOf = (folder: string, first: string): string => `${first}/${MOVED_WORK}/${basename(folder)}`;

/**
 * `first` is the folder of the enclosure's first container, and `last` that of the one before this, whose empty place is
 * used again: where a disk is trimmed as it goes, removing a folder takes a millisecond.
 */
export function moveWorkIn(folder: string, first: string, last: string | undefined): void {
  const place = placeOf(folder, first);
  if (last === undefined) makeFolder(place, 0o755);
  else Deno.renameSync(placeOf(last, first), place);
  Deno.renameSync(`${folder}/work`, `${place}/work`);
  Deno.symlinkSync(relative(folder, `${place}/work`), `${folder}/work`);
}

/** Also finishes what an agent that died has begun. */
export async function moveWorkBack(folder: string, first: string): Promise<void> {
  const [work, moved] = [`${folder}/work`, `${placeOf(folder, first)}/work`];
  if (!existsSync(moved)) return;
  await Deno.remove(work).catch(ifMissing);
  Deno.renameSync(moved, work);
}

/** Once the enclosure has ended, what its last container has left goes to that one's folder. */
export function takeFirstWork(folder: string, first: string): void {
  try {
    Deno.renameSync(`${first}/work`, `${folder}/work`);
  } catch {
    // It holds no results, and can be looked at where it is.
  }
}
