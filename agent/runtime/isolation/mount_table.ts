/**
 * What a task of a root agent sees of the machine, as an fstab for its own mount namespace. The account's permissions
 * decide about most files. The rest is done with covers: an empty folder of the container's is mounted over each
 * temporary or hidden one, and what the task needs from below is first mounted into the cover.
 */
import { dirname } from "node:path";
import type { Program } from "../../logic/runtime.ts";
import type { Account } from "./account.ts";
import { devicesFor, hasGpuDevices } from "./devices.ts";
import { type Enclosure, TEMPORARY, type View } from "./isolator.ts";
import {
  ancestorsOf,
  type Exposure,
  isStillThere,
  isWithin,
  makeFolder,
  mayReplaceSharedMemory,
  realPathOf,
  SHARED_MEMORY,
} from "./paths.ts";
import { MOVED_WORK } from "./work_place.ts";

/** Where every account may write. */
const COMMON_FOLDERS = ["/tmp", "/var/tmp", "/run/lock", "/dev/mqueue"];
const BASIC_DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "log", "shm"].map((name) => `/dev/${name}`);
const DEVICE_LINKS = {
  fd: "/proc/self/fd",
  stdin: "/proc/self/fd/0",
  stdout: "/proc/self/fd/1",
  stderr: "/proc/self/fd/2",
  ptmx: "pts/ptmx",
};
/** The container's folder, which stays within reach this way once it is covered. */
const HERE = "/proc/self/cwd";

export const sharedMemoryOptions = (memoryMb: number): string =>
  `size=${Math.max(1, memoryMb)}m,mode=1777,nosuid,nodev`;

/** With a `source`, that shows at the path in place of what the machine has there. */
interface Binding extends Exposure {
  readonly source?: string;
}

function entry(source: string, target: string, type: string, options: string): string {
  const escape = (text: string): string =>
    text.replace(/[ \t-\r\\#]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `${escape(source)} ${escape(target)} ${type} ${options} 0 0\n`;
}

const bind = (source: string, target: string, writable = true): string =>
  entry(source, target, "none", writable ? "rbind" : "rbind,ro");

function maySearch(folder: string, { uid, gid, groups }: Account): boolean {
  const info = Deno.statSync(folder);
  const inGroup = info.gid === gid || groups.includes(info.gid!);
  return (info.mode! & (info.uid === uid ? 0o100 : inGroup ? 0o010 : 0o001)) !== 0;
}

class Cover {
  readonly target: string;
  readonly #name: string;
  readonly #path: string;

  constructor(folder: string, name: string, target: string, mode: number) {
    this.target = target;
    this.#name = `${HERE}/${TEMPORARY}/${name}`;
    this.#path = `${folder}/${TEMPORARY}/${name}`;
    makeFolder(this.#path, mode);
  }

  /** The entry that lets a path below the target show through. */
  admit({ path, writable, source = path }: Binding): string {
    const inside = path.slice(this.target.length);
    for (const parent of ancestorsOf(inside)) makeFolder(this.#path + parent, 0o755);
    if (Deno.statSync(path).isDirectory) Deno.mkdirSync(this.#path + inside, { recursive: true });
    else Deno.writeTextFileSync(this.#path + inside, "");
    return bind(source, this.#name + inside, writable);
  }

  link(name: string, to: string): void {
    Deno.symlinkSync(to, `${this.#path}/${name}`);
  }

  makeFolder(name: string): void {
    Deno.mkdirSync(`${this.#path}/${name}`);
  }

  get entry(): string {
    return bind(this.#name, this.target);
  }
}

/** A `/dev` without the cards of other tasks. */
function deviceEntries(folder: string, { gpus }: Program): string[] {
  const cover = new Cover(folder, "dev", "/dev", 0o755);
  const admitted = [...BASIC_DEVICES, ...devicesFor(gpus)].filter(realPathOf);
  for (const [name, to] of Object.entries(DEVICE_LINKS)) cover.link(name, to);
  for (const name of ["pts", "mqueue"]) cover.makeFolder(name);
  return [
    ...admitted.map((path) => cover.admit({ path, writable: true })),
    cover.entry,
    entry("heddle", "/dev/pts", "devpts", "newinstance,ptmxmode=666"),
  ];
}

const isFolder = (path: string): boolean => realPathOf(path) !== undefined && Deno.statSync(path).isDirectory;

/** The folders that hide the pool's own things, or that stand between the account and what it needs. */
function foldersToHide({ hidden, home }: View, exposed: readonly Exposure[], account: Account): string[] {
  const homeIsShared = home === undefined || exposed.some(({ path }) => path === home);
  // A file of the pool's is kept by its mode, and so is a folder around the account's own home.
  const secret = [...hidden, ...homeIsShared ? [] : [home]]
    .filter((path) => isFolder(path) && !isWithin(account.home ?? "", path));
  const closed = exposed.flatMap(({ path }) => ancestorsOf(path).find((each) => !maySearch(each, account)) ?? []);
  return [...secret, ...closed];
}

/** Makes the covers in the container's folder, and gives the table. `etcFiles` have copies there, for `/etc`. */
export function mountTable(
  folder: string,
  program: Program,
  account: Account,
  view: View,
  etcFiles: readonly string[],
): { table: string } & Pick<Enclosure, "ownSharedMemory" | "privateFolders"> {
  makeFolder(`${folder}/${MOVED_WORK}`, 0o755);
  const containers = { path: dirname(folder), writable: true, source: `${HERE}/${MOVED_WORK}` };
  const exposed: Binding[] = [...view.exposed.filter(isStillThere), containers]
    .sort((a, b) => a.path.length - b.path.length);
  // Nothing can be mounted into a tmpfs before it exists, so where that is needed the disk stands in.
  const ownSharedMemory = mayReplaceSharedMemory(exposed.map(({ path }) => path));
  const common = [...COMMON_FOLDERS, ...ownSharedMemory ? [] : [SHARED_MEMORY]]
    .flatMap((path) => realPathOf(path) ?? [])
    .filter((target) => !exposed.some(({ path }) => path === target));
  const targets = [...new Set([...common, ...foldersToHide(view, exposed, account)])];
  const landmarks = [...targets, ...exposed.map(({ path }) => path)];
  const nearestAround = (path: string): string | undefined =>
    ancestorsOf(path).findLast((each) => landmarks.includes(each));
  // Below a cover there is nothing to hide, except in what shows through it.
  const covers = targets.filter((target) => !targets.includes(nearestAround(target)!))
    .sort((a, b) => a.length - b.length)
    .map((target, index) => new Cover(folder, String(index), target, common.includes(target) ? 0o1777 : 0o755));
  const coverOf = ({ path }: Exposure): Cover | undefined =>
    covers.findLast(({ target }) => isWithin(dirname(path), target));
  const inPlace = exposed.filter((each) =>
    !coverOf(each) && (each.source || !each.writable || nearestAround(each.path))
  );
  const entries = [
    ...hasGpuDevices() ? deviceEntries(folder, program) : [],
    ...etcFiles.map((file) => bind(`${HERE}/${TEMPORARY}/${file}`, `/etc/${file}`)),
    ...exposed.flatMap((exposure) => coverOf(exposure)?.admit(exposure) ?? []),
    // Innermost first, or a writable folder would be mounted from within a read-only one.
    ...inPlace.toReversed().map(({ path, writable, source = path }) => bind(source, path, writable)),
    ...covers.map((cover) => cover.entry),
    ...ownSharedMemory ? [entry("heddle", SHARED_MEMORY, "tmpfs", sharedMemoryOptions(program.size.memoryMb))] : [],
  ];
  const privateFolders = [...common, ...ownSharedMemory ? [SHARED_MEMORY] : []];
  return { table: entries.join(""), ownSharedMemory, privateFolders };
}
