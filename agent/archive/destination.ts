import { ifMissing, linkStaysInside, pathParts } from "./paths.ts";

/** The most that one destination takes. */
export interface UnpackLimits {
  readonly bytes: number;
  readonly entries: number;
}

const UNPACK_LIMITS: UnpackLimits = { bytes: 4 * 1024 ** 3, entries: 200_000 };

/** A folder that takes files from someone else. Nothing is written outside it, or through a link. */
export class Destination {
  readonly #root: string;
  readonly #limits: UnpackLimits;
  readonly #folders = new Set<string>();
  #bytes = 0;
  #entries = 0;

  constructor(root: string, limits: UnpackLimits = UNPACK_LIMITS) {
    this.#root = root;
    this.#limits = limits;
  }

  /** Counts an archive's unpacked bytes against the limit as they pass, so that its headers count too. */
  meter(): TransformStream<Uint8Array, Uint8Array> {
    return new TransformStream({
      transform: (chunk, controller) => {
        this.#bytes += chunk.length;
        if (this.#bytes > this.#limits.bytes) throw new Error(`the files exceed ${this.#limits.bytes} bytes unpacked`);
        controller.enqueue(chunk);
      },
    });
  }

  async addFolder(path: string): Promise<void> {
    await this.#enter(pathParts(path));
  }

  async addFile(path: string, body: ReadableStream<Uint8Array>, executable: boolean): Promise<void> {
    const mode = executable ? 0o755 : 0o644;
    const file = await Deno.open(await this.#vacate(path), { write: true, createNew: true, mode });
    await body.pipeTo(file.writable);
  }

  async addSymbolicLink(path: string, target: string): Promise<void> {
    if (!linkStaysInside(target, pathParts(path).length - 1)) {
      throw new Error(`the link ${JSON.stringify(path)} points outside its folder, to ${JSON.stringify(target)}`);
    }
    await Deno.symlink(target, await this.#vacate(path));
  }

  async addHardLink(path: string, existing: string): Promise<void> {
    const source = await this.#locate(existing);
    if (!(await Deno.lstat(source)).isFile) throw new Error(`the link ${JSON.stringify(path)} is not to a plain file`);
    await Deno.link(source, await this.#vacate(path));
  }

  async #enter(parts: readonly string[]): Promise<string> {
    let folder = this.#root;
    for (const part of parts) {
      folder += `/${part}`;
      if (this.#folders.has(folder)) continue;
      this.#count();
      const found = await Deno.lstat(folder).catch(ifMissing);
      if (!found) await Deno.mkdir(folder);
      else if (!found.isDirectory) throw new Error(`${JSON.stringify(part)} is a link or a file, not a folder`);
      this.#folders.add(folder);
    }
    return folder;
  }

  async #locate(path: string): Promise<string> {
    const parts = pathParts(path);
    if (parts.length === 0) throw new Error("a file has no name");
    return `${await this.#enter(parts.slice(0, -1))}/${parts.at(-1)}`;
  }

  async #vacate(path: string): Promise<string> {
    this.#count();
    const place = await this.#locate(path);
    const found = await Deno.lstat(place).catch(ifMissing);
    if (found?.isDirectory) throw new Error(`${JSON.stringify(path)} is already a folder`);
    if (found) await Deno.remove(place);
    return place;
  }

  #count(): void {
    if (++this.#entries > this.#limits.entries) throw new Error(`there are more than ${this.#limits.entries} files`);
  }
}
