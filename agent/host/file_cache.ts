import { ifMissing } from "../archive/paths.ts";

/** Each download is held in memory until it is written. */
const DOWNLOADS_AT_ONCE = 4;

/** Downloaded files, so that a job's many containers on a node fetch each of them once. */
export class FileCache {
  readonly #folder: string;
  readonly #files = new Map<string, { readonly path: string; usedMs: number }>();
  readonly #downloads = new Map<string, Promise<unknown>>();
  #count = 0;

  /** Starts empty, as an earlier agent may have left a file half written. */
  constructor(folder: string) {
    this.#folder = folder;
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const { name } of Deno.readDirSync(folder)) Deno.removeSync(`${folder}/${name}`);
  }

  async open(key: string, download: () => Promise<Uint8Array>): Promise<ReadableStream<Uint8Array>> {
    for (;;) {
      const file = this.#files.get(key);
      if (file) {
        file.usedMs = performance.now();
        return Deno.openSync(file.path).readable;
      }
      // Another's download may fail because its container was stopped; this one then makes its own.
      if (this.#downloads.has(key)) await this.#downloads.get(key);
      else if (this.#downloads.size >= DOWNLOADS_AT_ONCE) await Promise.race(this.#downloads.values());
      else {
        const fetched = this.#fetch(key, download).finally(() => this.#downloads.delete(key));
        this.#downloads.set(key, fetched.catch(() => {}));
        await fetched;
      }
    }
  }

  async clearOlderThan(ageMs: number): Promise<void> {
    for (const [key, { path, usedMs }] of this.#files) {
      if (performance.now() - usedMs < ageMs) continue;
      this.#files.delete(key);
      await Deno.remove(path).catch(ifMissing);
    }
  }

  async #fetch(key: string, download: () => Promise<Uint8Array>): Promise<void> {
    const path = `${this.#folder}/${this.#count++}`;
    try {
      await Deno.writeFile(path, await download());
    } catch (error) {
      await Deno.remove(path).catch(ifMissing);
      throw error;
    }
    this.#files.set(key, { path, usedMs: performance.now() });
  }
}
