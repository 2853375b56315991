import { join } from "node:path";
import { Destination } from "../../agent/archive/destination.ts";
import type { OutputInfo } from "../../protocol/mod.ts";
import type { Client } from "../../sdk/client.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { note } from "../output.ts";
import { TransferProgress } from "../progress.ts";
import { onInterrupt } from "../signals.ts";
import { plain } from "../text.ts";

/** A large file fills the connection alone; small ones wait for round trips. */
const SMALL_BYTES = 1024 * 1024;
const SMALL_AT_ONCE = 8;

export interface SaveResult {
  /** Files and links that are in place. */
  readonly saved: number;
  /** What is not. Each has been named on standard error. */
  readonly failed: number;
}

async function* metered(body: AsyncIterable<Uint8Array>, progress: TransferProgress): AsyncGenerator<Uint8Array> {
  for await (const chunk of body) {
    progress.add(chunk.length);
    yield chunk;
  }
}

async function forEach<T>(items: readonly T[], atOnce: number, work: (item: T) => Promise<void>): Promise<void> {
  const rest = items.values();
  await Promise.all(Array.from({ length: atOnce }, async () => {
    for (const item of rest) await work(item);
  }));
}

/** Brings outputs down, each to its `placeOf` in `folder`. One that fails does not stop the others. */
export async function save(
  client: Client,
  outputs: readonly OutputInfo[],
  folder: string,
  placeOf: (output: OutputInfo) => string,
): Promise<SaveResult> {
  await Deno.mkdir(folder, { recursive: true }).catch((error) => {
    throw new Error(`Cannot save outputs in ${folder}: ${error.message}`);
  });
  const destination = new Destination(folder);
  const totalBytes = outputs.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  using progress = new TransferProgress("Saving outputs", totalBytes);
  using _ = onInterrupt((status) => {
    destination.abandon();
    progress.clear();
    note("heddle: Interrupted before all outputs were saved.");
    Deno.exit(status);
  });
  let [saved, failed] = [0, 0];
  let unreachable: HeddleError | undefined;

  async function add(output: OutputInfo): Promise<void> {
    const { mode, modifiedAt, link } = output;
    if (output.folder) return await destination.addFolder(placeOf(output), { mode, modifiedAt });
    if (link !== undefined) return await destination.addSymbolicLink(placeOf(output), link);
    // The server has been waited for once, and is not for every file.
    if (unreachable) throw unreachable;
    await destination.addFile(placeOf(output), metered(client.downloadStream(output), progress), { mode, modifiedAt });
  }

  async function attempt(output: OutputInfo): Promise<void> {
    try {
      await add(output);
      if (!output.folder) saved++;
    } catch (error) {
      if (error instanceof HeddleError && error.code === "unreachable") unreachable = error;
      failed++;
      progress.clear();
      note(`heddle: Cannot save ${plain(join(folder, placeOf(output)))}: ${plain((error as Error).message)}`);
    }
  }

  // The work directory's own mode is the node's business.
  const folders = outputs.filter((output) => output.folder && output.path !== ".");
  const files = outputs.filter((output) => !output.folder);
  await forEach(folders, 1, attempt);
  await forEach(files.filter(({ sizeBytes }) => sizeBytes <= SMALL_BYTES), SMALL_AT_ONCE, attempt);
  await forEach(files.filter(({ sizeBytes }) => sizeBytes > SMALL_BYTES), 1, attempt);
  await destination.finish().catch((error) => {
    throw new Error(`Cannot set the modes and times of the folders in ${folder}: ${error.message}`);
  });
  return { saved, failed };
}
