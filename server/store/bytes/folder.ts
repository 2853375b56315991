import { statfsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../../../engine/host.ts";
import type { ObjectStorage } from "./object_bytes.ts";

/** Left free, so that the database beside it can still commit. On a small disk it is a twentieth. */
const RESERVED_BYTES = 512 * 2 ** 20;

function ifMissing(error: unknown): undefined {
  if (!(error instanceof Deno.errors.NotFound)) throw error;
}

async function flush(path: string): Promise<void> {
  using file = await Deno.open(path);
  await file.sync();
}

/** Each object is a file, which only the server's user can reach. */
export class Folder implements ObjectStorage {
  readonly location: string;

  constructor(path: string) {
    this.location = resolve(path);
  }

  async put(name: string, bytes: Uint8Array): Promise<void> {
    const path = join(this.location, name);
    const partial = `${path}.${crypto.randomUUID()}`;
    try {
      await this.#makeFolder(dirname(path));
      await Deno.writeFile(partial, bytes, { mode: 0o600 });
      await flush(partial);
      await Deno.rename(partial, path);
      await flush(dirname(path));
    } catch (error) {
      await Deno.remove(partial).catch(() => {});
      if (!/\b(ENOSPC|EDQUOT)\b|No space left|quota exceeded/i.test(String(error))) throw error;
      throw new Refusal("limit-exceeded", "Cannot store more: the server's disk is full");
    }
  }

  /** `Deno.readFile` gives memory that the garbage collector does not count, so a long download would pile it up. */
  async get(name: string): Promise<Uint8Array | undefined> {
    using file = await Deno.open(join(this.location, name)).catch(ifMissing);
    if (!file) return undefined;
    const bytes = new Uint8Array((await file.stat()).size);
    let length = 0;
    while (length < bytes.length) {
      const count = await file.read(bytes.subarray(length));
      if (count === null) break;
      length += count;
    }
    return bytes.subarray(0, length);
  }

  delete(name: string): Promise<void> {
    return Deno.remove(join(this.location, name), { recursive: true }).catch(ifMissing);
  }

  async list(name: string): Promise<string[]> {
    return await Array.fromAsync(Deno.readDir(join(this.location, name)), (entry) => entry.name).catch(ifMissing) ?? [];
  }

  roomBytes(): number {
    try {
      const { bavail, blocks, bsize } = statfsSync(this.location);
      return bavail * bsize - Math.min(RESERVED_BYTES, blocks * bsize / 20);
    } catch {
      // The next write tells what is wrong.
      return Infinity;
    }
  }

  /** A new folder outlasts a power cut only once its parent has been flushed. */
  async #makeFolder(path: string): Promise<void> {
    if (await Deno.stat(path).catch(ifMissing)) return;
    await this.#makeFolder(dirname(path));
    await Deno.mkdir(path, { recursive: true, mode: 0o700 });
    await flush(dirname(path));
  }
}
