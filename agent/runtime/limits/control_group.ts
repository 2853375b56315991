import type { Consumption } from "../../logic/runtime.ts";
import { isShortage } from "../os_errors.ts";

/** A container's group in cgroup v2. */
export interface GroupDescription {
  readonly path: string;
  /** What its files are to hold. */
  readonly settings: Readonly<Record<string, string>>;
  /** Keeps the processes one level down, where a task of the agent's own account cannot get at the limits. */
  readonly nested: boolean;
}

/** These exist only with swap accounting, or with one kind of disk scheduler. */
const OPTIONAL = ["memory.swap.max", "io.weight", "io.bfq.weight"];

const leafOf = ({ path, nested }: GroupDescription): string => nested ? `${path}/task` : path;

export const joinFileOf = (group: GroupDescription): string => `${leafOf(group)}/cgroup.procs`;

/** Empty where the kernel has no such file. */
export function readSetting(path: string): string {
  try {
    return Deno.readTextFileSync(path);
  } catch (error) {
    if (isShortage(error)) throw error;
    return "";
  }
}

export function writeSetting(path: string, value: string): void {
  Deno.writeTextFileSync(path, value, { create: false });
}

function groupsIn(path: string): string[] {
  try {
    return Array.from(Deno.readDirSync(path)).flatMap(({ name, isDirectory }) => isDirectory ? `${path}/${name}` : []);
  } catch {
    return [];
  }
}

const withDescendants = (path: string): string[] => [...groupsIn(path).flatMap(withDescendants), path];

/** Leaves a group that still has a process. */
export function removeGroup(path: string): void {
  try {
    for (const group of withDescendants(path)) Deno.removeSync(group);
  } catch {
    // The next sweep tries again.
  }
}

function figureIn(text: string, name: string): number | undefined {
  const found = new RegExp(`^${name} (\\d+)$`, "m").exec(text);
  return found ? Number(found[1]) : undefined;
}

export class ControlGroup {
  readonly #description: GroupDescription;

  constructor(description: GroupDescription) {
    this.#description = description;
  }

  /** Makes the group if need be, and sets its limits. */
  apply(): void {
    const { path, settings } = this.#description;
    Deno.mkdirSync(leafOf(this.#description), { recursive: true });
    for (const [name, value] of Object.entries(settings)) {
      try {
        writeSetting(`${path}/${name}`, value);
      } catch (error) {
        if (!OPTIONAL.includes(name)) throw error;
      }
    }
  }

  pids(): number[] {
    return withDescendants(this.#description.path)
      .flatMap((group) => readSetting(`${group}/cgroup.procs`).split("\n").slice(0, -1).map(Number));
  }

  /** Moves another group's processes here, and removes that one. The kernel can take milliseconds for each. */
  async takeOver(other: ControlGroup): Promise<void> {
    for (const pid of other.pids()) {
      await Deno.writeTextFile(joinFileOf(this.#description), String(pid), { create: false });
    }
    other.remove();
  }

  remove(): void {
    removeGroup(this.#description.path);
  }

  kill(): void {
    try {
      writeSetting(`${this.#description.path}/cgroup.kill`, "1");
    } catch {
      // Before Linux 5.14 the processes are signalled one by one.
    }
  }

  /** The memory leaves out the cache of files, which the kernel drops when the group needs the room. */
  now(): { memoryKb?: number; cpuMs?: number } {
    const stat = this.#read("memory.stat");
    const anonymous = figureIn(stat, "anon");
    const microseconds = figureIn(this.#read("cpu.stat"), "usage_usec");
    return {
      memoryKb: anonymous === undefined ? undefined : (anonymous + (figureIn(stat, "shmem") ?? 0)) / 1024,
      cpuMs: microseconds === undefined ? undefined : microseconds / 1000,
    };
  }

  total(): { peakKb: number; cpuMs?: number; killedFor: Consumption["killedFor"] } {
    const [stat, events] = [this.#read("memory.stat"), this.#read("memory.events")];
    const cached = (figureIn(stat, "file") ?? 0) - (figureIn(stat, "shmem") ?? 0);
    const whose = figureIn(events, "oom") ? "container" : "node";
    return {
      peakKb: (Number(this.#read("memory.peak")) - cached) / 1024,
      cpuMs: this.now().cpuMs,
      killedFor: figureIn(events, "oom_kill") ? whose : undefined,
    };
  }

  #read(name: string): string {
    try {
      return readSetting(`${this.#description.path}/${name}`);
    } catch {
      // Out of descriptors, the figure is not known.
      return "";
    }
  }
}
