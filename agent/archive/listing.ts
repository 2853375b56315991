/** What is to be sent, as it was at one time. Each file is read twice: for its digest, and to be sent. */
import { createHash } from "node:crypto";
import { linkStaysInside } from "./paths.ts";

/** A file, a folder or a link. */
export interface Entry {
  /** Its path from the top of what is sent. */
  readonly name: string;
  readonly type: "file" | "directory" | "symlink";
  readonly size: number;
  readonly mode: number;
  readonly modifiedAt: number;
  /** A link's target. */
  readonly target?: string;
  /** The SHA-256 of a file's content, once `fingerprint` has read it. */
  digest?: string;
}

export interface ListOptions {
  /** Names to pass over at any depth, or paths from the top of the folder. */
  readonly exclude?: readonly string[];
  /** Hears of each path that `unpack` would refuse. */
  readonly onLeftOut: (path: string, why: string) => void;
}

/** Hears how many more bytes have been read. */
export type OnRead = (bytes: number) => void;

const READ_BYTES = 256 * 1024;

export function entryOf(name: string, info: Deno.FileInfo): Entry {
  const type = info.isFile ? "file" : info.isDirectory ? "directory" : "symlink";
  const mode = (info.mode ?? 0o644) & 0o777;
  return { name, type, size: info.isFile ? info.size : 0, mode, modifiedAt: info.mtime?.getTime() ?? 0 };
}

/** All that is in a folder, in a fixed order with parents first. Links are kept as links. */
export function* listFolder(root: string, options: ListOptions, parents: readonly string[] = []): Generator<Entry> {
  const children = Array.from(Deno.readDirSync([root, ...parents].join("/")), (entry) => entry.name);
  for (const child of children.sort()) {
    const name = [...parents, child].join("/");
    if (options.exclude?.some((excluded) => excluded === child || excluded === name)) continue;
    const info = Deno.lstatSync(`${root}/${name}`);
    if (info.isFile || info.isDirectory) {
      yield entryOf(name, info);
      if (info.isDirectory) yield* listFolder(root, options, [...parents, child]);
    } else if (info.isSymlink) {
      const target = Deno.readLinkSync(`${root}/${name}`);
      if (linkStaysInside(target, parents.length)) yield { ...entryOf(name, info), target };
      else options.onLeftOut(name, "it is a link that points outside the folder");
    } else options.onLeftOut(name, "it is neither a file, a folder nor a link");
  }
}

const changed = ({ name }: Entry): Error => new Error(`${JSON.stringify(name)} changed while it was being read`);

/** As many bytes as were listed, so that a log which only grows can still be sent. */
function* readListed(root: string, entry: Entry, onRead: OnRead, reused?: Uint8Array): Generator<Uint8Array> {
  using file = Deno.openSync(`${root}/${entry.name}`);
  for (let left = entry.size; left > 0;) {
    const length = Math.min(left, READ_BYTES);
    const buffer = reused?.subarray(0, length) ?? new Uint8Array(length);
    const count = file.readSync(buffer);
    if (count === null) throw changed(entry);
    left -= count;
    onRead(count);
    yield buffer.subarray(0, count);
  }
}

/** Gives each file its digest, and returns one of all the entries: of their content, names, modes and times. */
export function fingerprint(root: string, entries: readonly Entry[], onRead: OnRead = () => {}): string {
  const buffer = new Uint8Array(READ_BYTES);
  const all = createHash("sha256");
  for (const entry of entries) {
    if (entry.type === "file") {
      const content = createHash("sha256");
      for (const chunk of readListed(root, entry, onRead, buffer)) content.update(chunk);
      entry.digest = content.digest("base64");
    }
    all.update(JSON.stringify(entry));
  }
  return all.digest("hex");
}

/** A file's content. In place of its last chunk it throws, if that is not the content that `fingerprint` read. */
export function* readUnchanged(root: string, entry: Entry, onRead: OnRead = () => {}): Generator<Uint8Array> {
  const content = createHash("sha256");
  let left = entry.size;
  for (const chunk of readListed(root, entry, onRead)) {
    content.update(chunk);
    left -= chunk.length;
    if (left === 0 && content.digest("base64") !== entry.digest) throw changed(entry);
    yield chunk;
  }
}
