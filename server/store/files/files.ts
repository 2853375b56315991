import { LIMITS } from "../../../protocol/limits.ts";
import type { ByteStore } from "../bytes/byte_store.ts";
import type { Database } from "../kv/database.ts";
import { StoreDamaged } from "../errors.ts";
import { decode } from "../kv/format.ts";
import { FILE } from "../kv/keys.ts";
import { fileKey, parseFileId, type StoredFile } from "./records.ts";

/** Reads files and outputs. */
export class Files {
  readonly #database: Database;
  readonly #bytes: ByteStore;

  constructor(database: Database, bytes: ByteStore) {
    this.#database = database;
    this.#bytes = bytes;
  }

  /** Describes a file, if there is one. */
  async info(id: string): Promise<StoredFile | undefined> {
    const name = parseFileId(id);
    const [item] = name ? await this.#database.get(fileKey(name)) : [];
    return item && decode<StoredFile>(item);
  }

  /** Describes the files of an application, in the order of their names. */
  async list(app: number, namePrefix = ""): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    // No name has a character as high as the tilde.
    const range = { start: [FILE, app, namePrefix], end: [FILE, app, `${namePrefix}~`] };
    for await (const page of this.#database.pages(range, 1000)) files.push(...page.map(decode<StoredFile>));
    return files;
  }

  /** Throws StoreDamaged unless the part is whole. */
  async part({ id, app, content, sizeBytes }: StoredFile, index: number): Promise<Uint8Array> {
    const expectedBytes = Math.min(LIMITS.partBytes, sizeBytes - index * LIMITS.partBytes);
    const bytes = await this.#bytes.get([app, "file", content, index]);
    // In KV, a part that was sent again in a shorter form keeps the first one's last chunks.
    if (bytes && bytes.length >= expectedBytes) return bytes.subarray(0, expectedBytes);
    throw new StoreDamaged(`Cannot read the file ${id}: part ${index} is missing, or the file has just been deleted`);
  }

  /** The bytes from `start` up to, and without, `end`, a part at a time. */
  async *read(file: StoredFile, start = 0, end: number = file.sizeBytes): AsyncGenerator<Uint8Array, void> {
    for (let at = start; at < end;) {
      const index = Math.floor(at / LIMITS.partBytes);
      const partStart = index * LIMITS.partBytes;
      const bytes = (await this.part(file, index)).subarray(at - partStart, end - partStart);
      at += bytes.length;
      yield bytes;
    }
  }
}
