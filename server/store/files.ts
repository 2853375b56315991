import { Buffer } from "node:buffer";
import { Refusal } from "../../engine/errors.ts";
import type { Database, Write } from "./database.ts";
import { StoreDamaged, StoreUnavailable } from "./errors.ts";
import { FileQuota, type StoredFile } from "./file_quota.ts";
import { decode, encode, frame, PAYLOAD_BYTES, unframe } from "./format.ts";
import { below, BLOB, FILE, numbered, UPLOAD } from "./keys.ts";
import type { Key, Range } from "./kv.ts";
import type { StoreLimits } from "./limits.ts";

/** Whose a new file is. */
export interface FileOptions {
  /** The user whose quota it counts against. */
  readonly owner: string;
  /** The application that it is kept with. Without one it is an upload, which lasts while an application names it. */
  readonly app?: number;
  /** Makes the call safe to repeat: the first file of a name stays. Up to 200 letters, digits, `.`, `_` and `-`. */
  readonly name?: string;
  /** A little JSON that is kept with it. */
  readonly meta?: unknown;
}

/** Files and outputs, in chunks beside the log. */
export interface Files {
  /** Stores a file whole or not at all. Past a limit it stops reading and throws a Refusal. */
  put(body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, options: FileOptions): Promise<StoredFile>;
  /** Describes a file, if there is one. */
  info(id: string): Promise<StoredFile | undefined>;
  /** Describes a file and streams its bytes, if there is one. */
  open(id: string): Promise<{ file: StoredFile; body: ReadableStream<Uint8Array> } | undefined>;
  /** Describes the files of an application, in the order of their names. */
  list(app: number, namePrefix?: string): Promise<StoredFile[]>;
}

/** Stands while a file's chunks are being written, so that those of a broken upload can be found. */
interface UploadMark {
  readonly app: number;
  readonly name: string;
  readonly startedMs: number;
}

const CHUNKS_AT_ONCE = 11;
const NAME = /^[\w.-]{1,200}$/;

/** The id that a file put with this application and name has. */
export function fileId(app: number, name: string): string {
  return `${app}-${name}`;
}

const chunksOf = (app: number, content: string): Range => below(BLOB, app, FILE, content);

export class FileStore implements Files {
  readonly #database: Database;
  readonly #limits: StoreLimits;
  readonly #quota: FileQuota;
  readonly #newId: () => string;
  readonly #serviceMs: () => number;

  constructor(database: Database, limits: StoreLimits, newId: () => string, serviceMs: () => number) {
    this.#database = database;
    this.#limits = limits;
    this.#quota = new FileQuota(database, limits);
    this.#newId = newId;
    this.#serviceMs = serviceMs;
  }

  async put(body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, options: FileOptions): Promise<StoredFile> {
    const content = this.#newId();
    const { owner, app = 0, name = content, meta } = options;
    if (!NAME.test(name)) throw new Refusal("invalid-request", "Cannot store the file: its name is not allowed");
    const markKey: Key = [UPLOAD, content];
    const createdMs = this.#serviceMs();
    let mark: string | null = null;
    let sizeBytes = 0;
    let chunks = 0;
    let pending: Uint8Array[] = [];
    const takeChunks = (bytes: Uint8Array): Write[] =>
      Array.from({ length: Math.ceil(bytes.length / PAYLOAD_BYTES) }, (_, at) => [
        [BLOB, app, FILE, content, chunks++],
        frame(bytes.subarray(at * PAYLOAD_BYTES, (at + 1) * PAYLOAD_BYTES)),
      ]);
    try {
      const groupBytes = CHUNKS_AT_ONCE * PAYLOAD_BYTES;
      for await (const piece of body) {
        sizeBytes += piece.length;
        if (sizeBytes > this.#limits.fileBytes) {
          throw new Refusal("limit-exceeded", `Cannot store the file: it is over ${this.#limits.fileBytes} bytes`);
        }
        pending.push(piece);
        while (sizeBytes - chunks * PAYLOAD_BYTES > groupBytes) {
          await this.#quota.check(owner, sizeBytes);
          const bytes = pending.length === 1 ? pending[0] : Buffer.concat(pending);
          pending = [bytes.subarray(groupBytes)];
          mark ??= await this.#database.swap(
            markKey,
            null,
            encode({ app, name, startedMs: createdMs } satisfies UploadMark),
          );
          const sets = takeChunks(bytes.subarray(0, groupBytes));
          if (mark === null || !await this.#database.commit({ checks: [[markKey, mark]], sets })) throw tookTooLong();
        }
      }
      await this.#quota.check(owner, sizeBytes);
    } catch (error) {
      // Whatever this leaves behind goes at a later sweep.
      if (mark !== null) await this.#discard(app, content).catch(() => {});
      throw error;
    }
    const file: StoredFile = { id: fileId(app, name), app, name, owner, sizeBytes, meta, content, createdMs };
    const rest = { checks: [[markKey, mark] as const], sets: takeChunks(Buffer.concat(pending)), deletes: [markKey] };
    if (await this.#database.swap([FILE, app, name], null, encode(file), rest) !== null) {
      this.#quota.add(file);
      return file;
    }
    if (mark !== null) await this.#discard(app, content);
    return await this.info(file.id) ?? Promise.reject(tookTooLong());
  }

  async info(id: string): Promise<StoredFile | undefined> {
    const match = /^(0|[1-9]\d{0,14})-(.+)$/.exec(id);
    if (!match || !NAME.test(match[2])) return undefined;
    const [item] = await this.#database.get([FILE, Number(match[1]), match[2]]);
    return item && decode<StoredFile>(item);
  }

  async open(id: string): Promise<{ file: StoredFile; body: ReadableStream<Uint8Array> } | undefined> {
    const file = await this.info(id);
    return file && { file, body: ReadableStream.from(this.#read(file)) };
  }

  async list(app: number, namePrefix = ""): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    // No name has a character as high as the tilde.
    const range = { start: [FILE, app, namePrefix], end: [FILE, app, `${namePrefix}~`] };
    for await (const page of this.#database.pages(range, 1000)) files.push(...page.map(decode<StoredFile>));
    return files;
  }

  /** Deletes uploads that are past their lifetime and not in use, and what broken uploads left. */
  async sweep(inUse: () => Promise<ReadonlySet<string>>): Promise<void> {
    const bornBeforeMs = this.#serviceMs() - this.#limits.uploadLifetimeMs;
    for await (const page of this.#database.pages(numbered(FILE, 0, 1), 1000)) {
      const old = page.map(decode<StoredFile>).filter((file) => file.createdMs < bornBeforeMs);
      const used = old.length > 0 ? await inUse() : undefined;
      for (const { id, name, content } of old) {
        if (used!.has(id)) continue;
        // The file becomes a broken upload in one step, so it is never seen with chunks missing.
        const sets: Write[] = [[
          [UPLOAD, content],
          encode({ app: 0, name, startedMs: bornBeforeMs - 1 } satisfies UploadMark),
        ]];
        await this.#database.commit({ sets, deletes: [[FILE, 0, name]] });
      }
    }
    for await (const page of this.#database.pages(below(UPLOAD))) {
      for (const item of page) {
        const { app, name, startedMs } = decode<UploadMark>(item);
        if (startedMs >= bornBeforeMs) continue;
        // Rewriting the mark fails the uploader's next check, in case it is still at work.
        const fenced = await this.#database.commit({
          checks: [[item.key, item.versionstamp]],
          sets: [[item.key, item.value]],
        });
        if (!fenced) continue;
        // A late copy of the commit that made the mark brings it back even after the upload has succeeded.
        const content = item.key[1] as string;
        if ((await this.info(fileId(app, name)))?.content === content) await this.#database.deleteAll([item.key]);
        else await this.#discard(app, content);
      }
    }
  }

  async #discard(app: number, content: string): Promise<void> {
    await this.#database.deleteRange(chunksOf(app, content));
    await this.#database.deleteAll([[UPLOAD, content]]);
  }

  async *#read({ id, app, content, sizeBytes }: StoredFile): AsyncGenerator<Uint8Array> {
    let readBytes = 0;
    for await (const page of this.#database.pages(chunksOf(app, content), 16)) {
      for (const item of page) {
        if (item.key[4] !== readBytes / PAYLOAD_BYTES) throw incomplete(id);
        const bytes = unframe(item);
        readBytes += bytes.length;
        yield bytes;
      }
    }
    if (readBytes !== sizeBytes) throw incomplete(id);
  }
}

function tookTooLong(): StoreUnavailable {
  return new StoreUnavailable("Cannot store the file: the upload took too long");
}

function incomplete(id: string): StoreDamaged {
  return new StoreDamaged(`Cannot read file ${id}: a part is missing, or it has just expired`);
}
