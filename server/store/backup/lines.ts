/** A backup is lines of JSON: a header, the archive, files and logs, the state in slices, and an end. */
import { Buffer } from "node:buffer";
import type { Entry } from "../../../engine/host.ts";
import type { BytesKey } from "../bytes/byte_store.ts";
import type { Key } from "../kv/kv.ts";
import type { Head } from "../commit_log/entries.ts";

export interface Header {
  readonly heddleBackup: number;
  readonly head: Head;
}

/** A value of KV: part of an archived application, or what describes a file. In format 1, files' and logs' bytes too. */
export interface StoredValue {
  readonly key: Key;
  readonly value: string;
}

/** A part of a file, in a frame, whichever store it came from. */
export interface StoredPart {
  readonly part: BytesKey;
  readonly value: string;
}

/** The next pieces of an application's log, as a segment in a frame. */
export interface StoredLog {
  readonly log: number;
  readonly value: string;
  /** What was damaged, and is not in the backup. */
  readonly damaged?: string;
}

export interface BackupSummary {
  /** The last commit that it holds. */
  readonly sequence: number;
  readonly records: number;
  readonly values: number;
  /** What could not be read, and is left out. */
  readonly damaged?: readonly string[];
}

export type Line = Header | StoredValue | StoredPart | StoredLog | Entry[] | { readonly end: BackupSummary };

export const toBase64 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
