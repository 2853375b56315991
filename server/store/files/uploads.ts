/** A file appears in one commit, after all its bytes are durable. Whatever a broken upload leaves, the sweep finds. */
import { Refusal } from "../../../engine/host.ts";
import { fileChecksum, partChecksum } from "../../../protocol/checksums.ts";
import type { Declared, FinishUploadRequest } from "../../../protocol/files.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { inParts, partCount } from "../../../protocol/parts.ts";
import { StoreUnavailable } from "../errors.ts";
import { decode, encode } from "../kv/format.ts";
import { chargeFor } from "../quota.ts";
import type { ResultContext } from "../result_context.ts";
import {
  fileId,
  fileKey,
  type FileName,
  isFileName,
  type Part,
  partKey,
  partKeys,
  partsOf,
  type StoredFile,
  type Upload,
  uploadId,
  uploadKey,
} from "./records.ts";
import { deleteContent } from "./sweep.ts";

/** An upload under way. Each write for it checks that it still is. */
export interface OpenUpload {
  readonly id: string;
  readonly upload: Upload;
  readonly versionstamp: string;
}

/** A file, and whether this call was the first to store one of its name. */
export interface Stored {
  readonly file: StoredFile;
  readonly isNew: boolean;
}

const MAX_TRIES = 10;
/** A repeat within this time does not renew the upload, which saves a write. */
const RENEW_AFTER_MS = 1000;

const invalid = (cause: string): Refusal => new Refusal("invalid-request", `Cannot store the file: ${cause}`);
const contended = (): Error => new StoreUnavailable("Cannot store the file: others keep writing to it");

export class FileTooLarge extends Refusal {
  constructor(limitBytes: number) {
    super("limit-exceeded", `Cannot store the file: it is over the limit of ${limitBytes} bytes`);
  }
}

function uploadGone(): Refusal {
  return new Refusal("conflict", "Cannot store the file: its upload has been given up; send it again");
}

/** Stores files and outputs, whole or not at all. */
export class Uploads {
  readonly #context: ResultContext;

  constructor(context: ResultContext) {
    this.#context = context;
  }

  /** Stores a stream. Past a limit it stops reading and throws a Refusal. */
  async put(
    name: FileName,
    body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
    declared: Declared = {},
  ): Promise<Stored> {
    const stored = await this.#renew(name);
    if (stored) return { file: stored, isNew: false };
    await this.#requireRoom(name, declared.sizeBytes ?? 0);
    const upload = this.#newUpload(name);
    // An application's bytes go with it, but the sweep takes those of an upload that nothing names.
    const open = name.app === 0 ? await this.#record(upload.content, upload) : undefined;
    const checksums: string[] = [];
    let sizeBytes = 0;
    let checksum: string;
    try {
      for await (const part of inParts(body)) {
        const index = checksums.length;
        checksums.push(await partChecksum(part));
        await this.#putBytes(upload, index, part);
        if (open && index > 0) await this.#notePart(open, index, checksums[index], part.length);
        sizeBytes += part.length;
      }
      checksum = await fileChecksum(checksums);
      if (sizeBytes !== (declared.sizeBytes ?? sizeBytes)) throw invalid(`it has ${sizeBytes} bytes, not as declared`);
      if (checksum !== (declared.checksum ?? checksum)) throw invalid("its checksum is not the one declared");
    } catch (error) {
      await this.#discard(upload, open).catch(() => {});
      throw error;
    }
    return await this.#publish(upload, open, { sizeBytes, checksum });
  }

  /** Begins an upload in parts, or finds the one that was begun, or the file that it has become. */
  async begin(name: FileName, sizeBytes = 0): Promise<{ id: string; parts: string[]; file?: StoredFile }> {
    const id = uploadId(name);
    const file = await this.#renew(name);
    if (file) return { id, parts: [], file };
    const earlier = await this.find(id);
    const parts = earlier ? await partsOf(this.#context.database, earlier.upload) : new Map<number, Part>();
    await this.#requireRoom(name, sizeBytes, parts.size * LIMITS.partBytes);
    if (!earlier) await this.#record(id, this.#newUpload(name));
    const length = parts.keys().reduce((most, index) => Math.max(most, index + 1), 0);
    return { id, parts: Array.from({ length }, (_, index) => parts.get(index)?.checksum ?? "") };
  }

  async find(id: string): Promise<OpenUpload | undefined> {
    const [item] = await this.#context.database.get(uploadKey(id));
    return item && { id, upload: decode<Upload>(item), versionstamp: item.versionstamp };
  }

  async putPart(open: OpenUpload, index: number, bytes: Uint8Array, checksum: string): Promise<void> {
    if (bytes.length === 0) throw invalid(`part ${index} is empty`);
    if (await partChecksum(bytes) !== checksum) throw invalid(`part ${index} does not match its checksum`);
    await this.#putBytes(open.upload, index, bytes);
    await this.#notePart(open, index, checksum, bytes.length);
  }

  async finish(open: OpenUpload, { sizeBytes, checksum }: FinishUploadRequest): Promise<Stored> {
    this.#requireWithinLimit(sizeBytes);
    const parts = await partsOf(this.#context.database, open.upload);
    const checksums: string[] = [];
    for (let index = 0; index < partCount(sizeBytes); index++) {
      const part = parts.get(index);
      if (part?.sizeBytes !== Math.min(LIMITS.partBytes, sizeBytes - index * LIMITS.partBytes)) {
        // Another copy of this request may have finished it meanwhile.
        const file = await this.#renew(open.upload);
        if (file) return { file, isNew: false };
        throw invalid(`part ${index} is missing, or has the wrong length`);
      }
      checksums.push(part.checksum);
    }
    if (await fileChecksum(checksums) !== checksum) throw invalid("its checksum is not that of its parts");
    return await this.#publish(open.upload, open, { sizeBytes, checksum });
  }

  abort(open: OpenUpload): Promise<void> {
    return this.#discard(open.upload, open);
  }

  /** The stored file of that name, unless this one is to replace it. If it is an upload, its lifetime begins again. */
  async #renew(name: FileName): Promise<StoredFile | undefined> {
    const { database, serviceMs } = this.#context;
    if (!isFileName(name.name)) throw invalid("its name is not allowed");
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const [item] = await database.get(fileKey(name));
      const file = item && decode<StoredFile>(item);
      if (!file || supersedes(name, file)) return undefined;
      if (file.app !== 0 || serviceMs() - file.createdMs < RENEW_AFTER_MS) return file;
      const renewed = { ...file, createdMs: serviceMs() };
      if (await database.swap(item.key, item.versionstamp, encode(renewed)) !== null) return renewed;
    }
    throw contended();
  }

  #newUpload(name: FileName): Upload {
    return { ...name, content: this.#context.newId(), startedMs: this.#context.serviceMs() };
  }

  /** Of two that begin the same upload at once, both go on with the first one's. */
  async #record(id: string, upload: Upload): Promise<OpenUpload | undefined> {
    const versionstamp = await this.#context.database.swap(uploadKey(id), null, encode(upload));
    return versionstamp === null ? undefined : { id, upload, versionstamp };
  }

  #requireWithinLimit(sizeBytes: number): void {
    const { fileBytes } = this.#context.limits;
    if (sizeBytes > fileBytes) throw new FileTooLarge(fileBytes);
  }

  #requireRoom({ owner }: FileName, sizeBytes: number, storedBytes = 0): Promise<void> {
    this.#requireWithinLimit(sizeBytes);
    return this.#context.quota.check(owner, chargeFor(sizeBytes - storedBytes));
  }

  async #putBytes({ app, owner, content }: Upload, index: number, bytes: Uint8Array): Promise<void> {
    const { quota } = this.#context;
    this.#requireWithinLimit(index * LIMITS.partBytes + bytes.length);
    await quota.check(owner, bytes.length);
    await this.#context.bytes.put([app, "file", content, index], bytes);
    quota.add(owner, bytes.length);
  }

  async #notePart(open: OpenUpload, index: number, checksum: string, sizeBytes: number): Promise<void> {
    const { database, serviceMs } = this.#context;
    const part: Part = { checksum, sizeBytes, storedMs: serviceMs() };
    const checks = [[uploadKey(open.id), open.versionstamp] as const];
    if (await database.commit({ checks, sets: [[partKey(open.upload, index), encode(part)]] }) !== null) return;
    // Whoever shared the upload has finished it.
    if (!await this.#renew(open.upload)) throw uploadGone();
  }

  async #publish(upload: Upload, open: OpenUpload | undefined, bytes: FinishUploadRequest): Promise<Stored> {
    const { database, quota, serviceMs } = this.#context;
    const { startedMs: _, ...name } = upload;
    const file: StoredFile = { ...name, ...bytes, id: fileId(name.app, name.name), createdMs: serviceMs() };
    const closing = open &&
      { checks: [[uploadKey(open.id), open.versionstamp] as const], deletes: [uploadKey(open.id)] };
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const [item, record] = await database.get(fileKey(name), ...open ? [uploadKey(open.id)] : []);
      const before = item && decode<StoredFile>(item);
      if (before && !supersedes(name, before)) {
        if (before.content !== file.content) await this.#discard(upload, open);
        return { file: before, isNew: false };
      }
      if (record?.versionstamp !== open?.versionstamp) throw uploadGone();
      if (await database.swap(fileKey(name), item?.versionstamp ?? null, encode(file), closing) === null) continue;
      quota.add(file.owner, chargeFor(file.sizeBytes) - file.sizeBytes);
      if (open) await database.deleteRange(partKeys(file.app, file.content));
      if (before) await deleteContent(this.#context, before.app, before.content);
      return { file, isNew: !before };
    }
    throw contended();
  }

  /** The record goes first, so that nobody can finish an upload whose bytes are going. */
  async #discard({ app, name, content }: Upload, open: OpenUpload | undefined): Promise<void> {
    const { database } = this.#context;
    if (open) {
      await database.commit({ checks: [[uploadKey(open.id), open.versionstamp]], deletes: [uploadKey(open.id)] });
    }
    const [item] = await database.get(fileKey({ app, name }));
    if (!item || decode<StoredFile>(item).content !== content) await deleteContent(this.#context, app, content);
  }
}

function supersedes({ sequence = 0 }: FileName, stored: StoredFile): boolean {
  return sequence > (stored.sequence ?? 0);
}
