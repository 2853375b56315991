import type { FolderNeed } from "../runtime/local_runtime.ts";
import { removeTree } from "../runtime/remove_tree.ts";
import type { FileCache } from "./file_cache.ts";

/** Gives the folder a new name, in case the same container is prepared again while it is being removed. */
function setAside(folder: string): string {
  const old = folder.endsWith(".old") ? folder : `${folder}.${Date.now()}.old`;
  Deno.renameSync(folder, old);
  return old;
}

/** Ended containers' folders, and cached files. */
export class Leftovers {
  readonly #containers: string;
  readonly #files: FileCache;
  readonly #needOf: (id: string) => FolderNeed;
  readonly #closed: AbortSignal;
  readonly #warn: (message: string) => void;
  #clearing: Promise<void> | undefined;
  #problem = "";

  constructor(
    containers: string,
    files: FileCache,
    needOf: (id: string) => FolderNeed,
    closed: AbortSignal,
    warn: (message: string) => void,
  ) {
    this.#containers = containers;
    this.#files = files;
    this.#needOf = needOf;
    this.#closed = closed;
    this.#warn = warn;
  }

  /** Resolves when no clearing is under way. */
  get settled(): Promise<void> {
    return this.#clearing ?? Promise.resolve();
  }

  /** Removes what has not been used for `ageMs`, unless a clearing is under way already. It never rejects. */
  clear(ageMs: number): Promise<void> {
    this.#clearing ??= this.#clearOlderThan(ageMs)
      .then(() => this.#tell(""), (error) => this.#tell(`Cannot clear old work directories: ${error.message}`))
      .finally(() => this.#clearing = undefined);
    return this.#clearing;
  }

  /** A broken disk is looked at every few seconds, and need be told of only once. */
  #tell(problem: string): void {
    if (problem !== "" && problem !== this.#problem) this.#warn(problem);
    this.#problem = problem;
  }

  async #clearOlderThan(ageMs: number): Promise<void> {
    await this.#files.clearOlderThan(ageMs);
    for await (const { name } of Deno.readDir(this.#containers)) {
      if (this.#closed.aborted) return;
      // The data folder may be one that holds other things too.
      if (!/^container(_\d+)+(\.\d+\.old)?$/.test(name)) continue;
      const folder = `${this.#containers}/${name}`;
      const need = this.#needOf(name);
      if (need === "all" || Date.now() - Deno.lstatSync(folder).mtime!.getTime() < ageMs) continue;
      const old = need === "nothing" ? setAside(folder) : `${folder}/work`;
      await removeTree(old).catch((error) => this.#warn(`Cannot remove ${old}: ${error.message}`));
    }
  }
}
