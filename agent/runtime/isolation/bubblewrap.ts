/**
 * An ordinary user's way. Every task has that user's account, and so could read all that the user can. The sandbox
 * therefore starts empty, and is given the system's programs, the task's own folders and what the operator shares.
 */
import { NodeFault } from "../../logic/host.ts";
import type { Program } from "../../logic/runtime.ts";
import { tryProgram } from "../programs.ts";
import { devicesFor } from "./devices.ts";
import { type Enclosure, type Isolator, RUNNER, TEMPORARY, type View } from "./isolator.ts";
import { type Exposure, isStillThere, isWithin, realPathOf, SHARED_MEMORY } from "./paths.ts";
import { findPrivateFiles } from "./private_files.ts";
import { exchangesFiles } from "./work_place.ts";

const BWRAP = [
  "bwrap",
  "--unshare-user",
  "--unshare-pid",
  "--unshare-ipc",
  "--unshare-cgroup-try",
  "--as-pid-1",
  "--new-session",
  "--chdir",
  "/",
];
const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store", "/snap"];
const ON_DISK = ["/tmp", "/var/tmp"];
const RESCAN_MS = 60_000;

/** One step in building the sandbox. Steps are taken from the outermost path inwards. */
interface Mount {
  readonly path: string;
  readonly args: readonly string[];
  /** An empty folder in memory, which is made read-only once the rest is in place. */
  readonly sealed?: boolean;
}

const exposing = ({ path, writable }: Exposure): Mount => ({
  path,
  args: [writable ? "--bind-try" : "--ro-bind-try", path, path],
});

function hiding(path: string): Mount {
  if (Deno.statSync(path).isDirectory) return { path, args: ["--tmpfs", path], sealed: true };
  return { path, args: ["--ro-bind", "/dev/null", path] };
}

function systemMounts(): Mount[] {
  const folders = SYSTEM.filter(realPathOf).map((path) => {
    const real = realPathOf(path)!;
    const inSystem = real !== path && SYSTEM.some((other) => isWithin(real, other));
    return { path, args: inSystem ? ["--symlink", real, path] : ["--ro-bind", real, path] };
  });
  // It is often a link into /run.
  const resolver = realPathOf("/etc/resolv.conf") ?? "/etc";
  return [
    ...folders,
    ...isWithin(resolver, "/etc") ? [] : [exposing({ path: resolver, writable: false })],
    { path: "/proc", args: ["--proc", "/proc"] },
    { path: "/dev", args: ["--dev", "/dev"], sealed: true },
  ];
}

function commandFor(mounts: readonly Mount[]): string[] {
  const ordered = mounts.toSorted((a, b) => a.path.length - b.path.length);
  const last = new Map(ordered.map((mount) => [mount.path, mount]));
  const sealed = [...last.values()].filter((mount) => mount.sealed).map(({ path }) => path);
  return [
    ...BWRAP,
    ...ordered.flatMap(({ args }) => args),
    ...[...sealed, "/"].flatMap((path) => ["--remount-ro", path]),
  ];
}

export class Bubblewrap implements Isolator {
  readonly kind: Isolator["kind"];
  readonly shortfall: string | undefined;
  readonly #view: View;
  /** Bubblewrap gives a tmpfs a size from 0.7 on. */
  readonly #hasSize: boolean;
  #privateFiles: { readonly atMs: number; readonly paths: Promise<string[]> } | undefined;

  static async open(view: View): Promise<Bubblewrap> {
    if (Deno.build.os !== "linux") return new Bubblewrap(view, "a sandbox needs Linux", false);
    const [trial, help] = await Promise.all([
      tryProgram([...commandFor(systemMounts()), "/bin/sh", "-c", ":"]),
      tryProgram(["bwrap", "--help"]),
    ]);
    const problem = trial.complaint.replace("bwrap is not", "bubblewrap is not");
    return new Bubblewrap(view, trial.success ? undefined : problem, help.output.includes("--size"));
  }

  private constructor(view: View, problem: string | undefined, hasSize: boolean) {
    this.kind = problem === undefined ? "sandbox" : "none";
    this.shortfall = problem;
    this.#view = view;
    this.#hasSize = hasSize;
  }

  async enclose(folder: string, program: Program): Promise<Enclosure> {
    if (program.owner) return {};
    try {
      const exposed = this.#view.exposed.filter(isStillThere);
      const mounts = [
        ...systemMounts(),
        ...this.#temporaryMounts(folder, program.size.memoryMb),
        ...devicesFor(program.gpus).map((path) => ({ path, args: ["--dev-bind-try", path, path] })),
        ...[...exposed, { path: `${folder}/work`, writable: true }].map(exposing),
        ...(await this.#pathsToHide()).map(hiding),
      ];
      const own = [...ON_DISK, SHARED_MEMORY].filter((folder) => !exposed.some(({ path }) => path === folder));
      const USER = Deno.env.get("USER");
      return {
        wrapper: [...commandFor(mounts), ...RUNNER],
        admit: () => ({ HOME: `${folder}/work`, ...(USER && { USER, LOGNAME: USER }) }),
        privateFolders: [...own, `${folder}/work`],
        singleUse: exchangesFiles(program),
        workPlace: "first",
        ownPids: true,
        ownSharedMemory: own.includes(SHARED_MEMORY),
      };
    } catch (error) {
      throw new NodeFault((error as Error).message);
    }
  }

  #temporaryMounts(folder: string, memoryMb: number): Mount[] {
    const onDisk = ON_DISK.map((path, index) => {
      Deno.mkdirSync(`${folder}/${TEMPORARY}/${index}`, { recursive: true });
      return { path, args: ["--bind", `${folder}/${TEMPORARY}/${index}`, path] };
    });
    const size = this.#hasSize ? ["--size", String(Math.max(1, memoryMb) * 1024 ** 2)] : [];
    return [...onDisk, { path: SHARED_MEMORY, args: [...size, "--tmpfs", SHARED_MEMORY] }];
  }

  /** Only what would otherwise show, as part of the system or of a shared folder. */
  async #pathsToHide(): Promise<string[]> {
    const { hidden, home, exposed } = this.#view;
    if (!this.#privateFiles || performance.now() - this.#privateFiles.atMs > RESCAN_MS) {
      this.#privateFiles = { atMs: performance.now(), paths: findPrivateFiles() };
    }
    const shared = exposed.map(({ path }) => path);
    const unlessShared = [...await this.#privateFiles.paths, ...home ? [home] : []]
      .filter((path) => !shared.includes(path));
    const visible = [...SYSTEM, ...shared];
    return [...hidden, ...unlessShared]
      .filter((path) => visible.some((folder) => isWithin(path, folder)) && realPathOf(path));
  }
}
