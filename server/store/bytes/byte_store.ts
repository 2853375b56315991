/** Where the bytes of files and sealed logs are kept. Their names, sizes and owners are in KV, wherever the bytes are. */

/** One part of a file, or one sealed stretch of a log. Uploads belong to application 0. */
export type BytesKey =
  | readonly [app: number, kind: "file", content: string, part: number]
  | readonly [app: number, kind: "sealed", name: string];

/** Everything of an application, all the parts of a file, or one sealed stretch. */
export type BytesPrefix = readonly [app: number] | readonly [app: number, kind: "file" | "sealed", name: string];

export interface ByteStore {
  /** Once it resolves, the bytes are durable. It throws a Refusal where there is no room. */
  put(key: BytesKey, bytes: Uint8Array): Promise<void>;
  /** Throws StoreDamaged if they are not as they were put. */
  get(key: BytesKey): Promise<Uint8Array | undefined>;
  delete(prefix: BytesPrefix): Promise<void>;
  /** The applications that have something here, apart from the known ones. */
  applications(known: ReadonlySet<number>): Promise<number[]>;
  /** The contents of application 0. */
  uploads(): Promise<string[]>;
  /** How much more its disk can take; Infinity where that is not known. */
  roomBytes(): number;
}

/** Writes to `newer`. What was stored in `older`, before there was a newer, is still read and deleted there. */
export function layered(newer: ByteStore, older: ByteStore): ByteStore {
  return {
    put: (key, bytes) => newer.put(key, bytes),
    get: async (key) => await newer.get(key) ?? await older.get(key),
    async delete(prefix: BytesPrefix): Promise<void> {
      await newer.delete(prefix);
      await older.delete(prefix);
    },
    applications: async (known) => [...await newer.applications(known), ...await older.applications(known)],
    uploads: async () => [...new Set([...await newer.uploads(), ...await older.uploads()])],
    roomBytes: () => newer.roomBytes(),
  };
}
