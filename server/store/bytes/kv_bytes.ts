import { LIMITS } from "../../../protocol/limits.ts";
import { concat } from "../../../protocol/log_frames.ts";
import type { Database, Write } from "../kv/database.ts";
import { StoreDamaged } from "../errors.ts";
import { frame, PAYLOAD_BYTES, unframe } from "../kv/format.ts";
import { below, BLOB, FILE } from "../kv/keys.ts";
import type { Key } from "../kv/kv.ts";
import { numbersIn } from "../kv/scan.ts";
import type { BytesKey, BytesPrefix, ByteStore } from "./byte_store.ts";

const CHUNKS_PER_PART = LIMITS.partBytes / PAYLOAD_BYTES;

/** A file's chunks are numbered on from one part to the next. */
function chunksOf([app, kind, name, part]: BytesKey): { prefix: Key; first: number; end: number } {
  const first = (part ?? 0) * CHUNKS_PER_PART;
  return { prefix: [BLOB, app, kind, name], first, end: part === undefined ? Infinity : first + CHUNKS_PER_PART };
}

/** Bytes in KV itself, cut into chunks that fit its values. */
export class KvBytes implements ByteStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  put(key: BytesKey, bytes: Uint8Array): Promise<void> {
    const { prefix, first } = chunksOf(key);
    const filled = Math.ceil(bytes.length / PAYLOAD_BYTES);
    const writes = Array.from({ length: filled }, (_, at): Write => {
      return [[...prefix, first + at], frame(bytes.subarray(at * PAYLOAD_BYTES, (at + 1) * PAYLOAD_BYTES))];
    });
    return this.#database.setAll(writes);
  }

  async get(key: BytesKey): Promise<Uint8Array | undefined> {
    const { prefix, first, end } = chunksOf(key);
    const chunks: Uint8Array[] = [];
    for await (const page of this.#database.pages({ start: [...prefix, first], end: [...prefix, end] })) {
      for (const item of page) {
        const expected = [...prefix, first + chunks.length];
        if (item.key.at(-1) !== expected.at(-1)) {
          throw new StoreDamaged(`Cannot read ${expected.join("/")} in the store: it is missing`);
        }
        chunks.push(unframe(item));
      }
    }
    return chunks.length > 0 ? concat(chunks) : undefined;
  }

  delete(prefix: BytesPrefix): Promise<void> {
    return this.#database.deleteRange(below(BLOB, ...prefix));
  }

  applications(known: ReadonlySet<number>): Promise<number[]> {
    return numbersIn(this.#database, BLOB, known);
  }

  async uploads(): Promise<string[]> {
    const contents: string[] = [];
    let range = below(BLOB, 0, FILE);
    for (;;) {
      const [item] = await this.#database.list(range, 1);
      if (!item) return contents;
      contents.push(item.key[3] as string);
      range = { ...range, start: below(...item.key.slice(0, 4)).end };
    }
  }

  roomBytes(): number {
    return Infinity;
  }
}
