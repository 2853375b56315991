import { basename, dirname, join, resolve } from "node:path";
import { UNPACK_LIMITS } from "../../agent/archive/destination.ts";
import { type Entry, entryOf, fingerprint, listFolder, readUnchanged } from "../../agent/archive/listing.ts";
import { pack } from "../../agent/archive/pack.ts";
import type { FileReference } from "../../engine/mod.ts";
import type { Client } from "../../sdk/client.ts";
import { note } from "../output.ts";
import { TransferProgress } from "../progress.ts";
import { formatBytes, plain } from "../text.ts";

const sizeOf = (entries: readonly Entry[]): number => entries.reduce((sum, { size }) => sum + size, 0);

/** What the server knows these entries by, if it has them already. */
function keyOf(kind: "file" | "folder", path: string, root: string, entries: readonly Entry[]): string {
  using progress = new TransferProgress(`Reading ${path}`, sizeOf(entries));
  return `${kind}-${fingerprint(root, entries, (bytes) => progress.add(bytes))}`;
}

async function sendFile(client: Client, path: string, info: Deno.FileInfo): Promise<FileReference> {
  const [root, entry] = [dirname(path), entryOf(basename(path), info)];
  const { name, size: sizeBytes, mode, modifiedAt } = entry;
  const key = keyOf("file", path, root, [entry]);
  using progress = new TransferProgress(`Sending ${path}`, sizeBytes);
  const data = ReadableStream.from(readUnchanged(root, entry, (bytes) => progress.add(bytes)));
  return await client.upload(name, data, { key, sizeBytes, mode, modifiedAt: Math.max(0, modifiedAt) });
}

async function sendFolder(client: Client, path: string, exclude: readonly string[]): Promise<FileReference> {
  const root = resolve(path);
  const onLeftOut = (name: string, why: string): void =>
    note(`heddle: ${plain(join(path, name))} is not sent: ${why}.`);
  const entries = Array.from(listFolder(root, { exclude, onLeftOut }));
  const bytes = sizeOf(entries);
  // Or each task would find out, after the whole upload.
  if (entries.length > UNPACK_LIMITS.entries) {
    throw new Error(`it has ${entries.length} files, and the limit is ${UNPACK_LIMITS.entries}`);
  }
  if (bytes > UNPACK_LIMITS.bytes) {
    throw new Error(`it holds ${formatBytes(bytes)}, and the limit is ${formatBytes(UNPACK_LIMITS.bytes)}`);
  }
  const key = keyOf("folder", path, root, entries);
  using progress = new TransferProgress(`Sending ${path}`, bytes);
  return await client.upload(".", pack(root, entries, (bytes) => progress.add(bytes)), { key, unpack: true });
}

/**
 * Stores a folder, whose contents become the work directory's, or a file, which appears there under its name. One that
 * the server has already is read, and not sent.
 */
export async function sendPath(client: Client, path: string, exclude: readonly string[]): Promise<FileReference> {
  try {
    const info = await Deno.stat(path).catch((error) => {
      throw error instanceof Deno.errors.NotFound ? new Error("it does not exist") : error;
    });
    if (info.isDirectory) return await sendFolder(client, path, exclude);
    if (info.isFile) return await sendFile(client, path, info);
    throw new Error("it is neither a file nor a folder");
  } catch (error) {
    throw new Error(`Cannot send ${path}: ${(error as Error).message}`);
  }
}
