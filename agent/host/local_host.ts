import type { NodeUsage } from "../../protocol/mod.ts";
import type { ContainerProcess, FileSource, HeldProcess, Host, Program } from "../logic/host.ts";
import { NodeFault } from "../logic/host.ts";
import { type Account, checkReach, giveTree } from "./account.ts";
import { baseEnvironment } from "./base_environment.ts";
import { holdsDataDirectory, lockDataDirectory, removeTree, unlockDataDirectory } from "./data_directory.ts";
import { diskProblem, diskSpace } from "./disk.ts";
import type { Family } from "./family.ts";
import { FileCache } from "./file_cache.ts";
import { FileJournal } from "./file_journal.ts";
import { RING } from "./file_spool.ts";
import { scriptProblem, spawnProblem } from "./health_checks.ts";
import { fetchInputs } from "./input_files.ts";
import { launchScript } from "./launch_script.ts";
import { Leftovers } from "./leftovers.ts";
import { unlessShort } from "./os_errors.ts";
import { outputFiles } from "./output_files.ts";
import { openProcessTable } from "./process_table.ts";
import { adoptSupervised, type Place, spawnSupervised } from "./supervisors.ts";

export interface HostSettings {
  readonly dataDirectory: string;
  readonly account?: Account;
  readonly passEnv: readonly string[];
  readonly keepWorkMs: number;
  readonly maxDiskPercent: number;
  readonly healthScript?: string;
  readonly warn: (message: string) => void;
}

/** Beside each work directory. The agent owns their folder, so a container cannot put links in their place. */
const CONTAINER_FILES = ["launch.sh", "stdout", "stderr", "status"];
/** Made beforehand only for another user, who cannot make them. */
const RING_FILES = RING.flatMap((slot) => [`stdout.${slot}`, `stderr.${slot}`]);
const FOLDERS = ["containers", "journal", "heddle-cache"];
/** Within this much of the limit, nothing is kept that is not in use. */
const CLEAR_EARLY_PERCENT = 10;

function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch {
    return false;
  }
}

/** Runs containers as processes of this machine, each in `containers/ID` of the data directory. */
export class LocalHost implements Host {
  readonly journal: FileJournal;
  readonly scriptProblem: Host["scriptProblem"];
  readonly #settings: HostSettings;
  readonly #root: string;
  readonly #files: FileCache;
  readonly #leftovers: Leftovers;
  readonly #environment: Record<string, string>;
  readonly #table = openProcessTable();
  readonly #closed = new AbortController();
  /** The containers whose folders are in use. */
  readonly #active = new Map<string, { family?: Family; cpuMs?: number }>();
  #measuredMs = 0;

  static async open(settings: HostSettings): Promise<LocalHost> {
    const { account, dataDirectory } = settings;
    await Deno.mkdir(dataDirectory, { recursive: true, mode: 0o711 });
    const host = new LocalHost(settings, await Deno.realPath(dataDirectory));
    lockDataDirectory(host.#root, host.#table);
    try {
      host.#furnish();
      if (account) await checkReach(account, `${host.#root}/containers`);
    } catch (error) {
      await host.close();
      throw error;
    }
    return host;
  }

  private constructor(settings: HostSettings, root: string) {
    const { account, passEnv, healthScript } = this.#settings = settings;
    this.#root = root;
    this.#environment = baseEnvironment(account, passEnv);
    this.journal = new FileJournal(root);
    this.#files = new FileCache(`${root}/heddle-cache`, (sizeBytes) => this.#makeRoom(sizeBytes));
    const inUse = (id: string): boolean => this.#active.has(id);
    this.#leftovers = new Leftovers(`${root}/containers`, this.#files, inUse, this.#closed.signal, settings.warn);
    if (healthScript) this.scriptProblem = (signal) => scriptProblem(healthScript, this.#environment, signal);
  }

  async prepare(id: string, program: Program, source: FileSource, signal: AbortSignal): Promise<void> {
    const { account } = this.#settings;
    const { folder } = this.#place(id);
    const work = `${folder}/work`;
    const variables = { HOME: work, ...this.#environment, ...program.variables, HEDDLE_WORK_DIR: work };
    const script = launchScript(work, Object.entries(variables), program.command);
    this.#active.set(id, {});
    await this.#makeFolder(folder, script).catch((error) => {
      throw new NodeFault(error.message);
    });
    await fetchInputs(work, program, this.#files, source, signal);
    if (account) await giveTree(work, account);
  }

  spawn(id: string, secrets: Readonly<Record<string, string>>): HeldProcess {
    const env = { ...secrets, PATH: this.#environment.PATH };
    const process = spawnSupervised(this.#table, this.#place(id), env, this.#settings.account, this.#closed.signal);
    this.#active.set(id, { family: process.family, cpuMs: 0 });
    return process;
  }

  adopt(id: string, handle: string): ContainerProcess {
    const process = adoptSupervised(this.#table, this.#place(id), handle, this.#closed.signal);
    this.#active.set(id, { family: process.family });
    return process;
  }

  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage> {
    return unlessShort(() => this.#measure(limitsMb)) ?? new Map();
  }

  outputs(id: string, paths: readonly string[]): ReturnType<Host["outputs"]> {
    return outputFiles(`${this.#place(id).folder}/work`, paths, this.#settings.account?.uid);
  }

  retire(id: string): void {
    this.#active.delete(id);
    try {
      Deno.utimeSync(this.#place(id).folder, new Date(), new Date());
    } catch {
      // It never got a folder.
    }
  }

  diskProblem(): string {
    const root = this.#root;
    if (!isFolder(root)) return `The data folder ${root} is gone; make it again, and the node comes back`;
    if (!this.#isFurnished()) return `Files of the agent's have been deleted from ${root}`;
    return diskProblem(root, this.#settings.maxDiskPercent);
  }

  async checkUp(): Promise<string> {
    const disk = this.diskProblem();
    // The folder itself is not made again: it may have been on a disk that is no longer mounted.
    if (!isFolder(this.#root)) return disk;
    try {
      if (!this.#isFurnished()) this.#mend();
      // Large trees take a while to remove, and the report does not wait for that.
      this.#leftovers.clear(disk !== "" || this.#isTight() ? 0 : this.#settings.keepWorkMs);
    } catch (error) {
      return `Cannot use the data folder: ${(error as Error).message}`;
    }
    return disk || await spawnProblem(this.#settings.account, this.#environment.PATH);
  }

  /** Lets another agent have the data directory. Processes run on. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#leftovers.settled;
    unlockDataDirectory(this.#root);
  }

  #measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage> {
    const all = this.#table.list();
    const elapsedMs = performance.now() - this.#measuredMs;
    this.#measuredMs += elapsedMs;
    const usage = new Map<string, NodeUsage>();
    for (const [id, limitMb] of limitsMb) {
      const container = this.#active.get(id);
      if (!container?.family) continue;
      const members = container.family.members(all);
      let memoryKb = members.reduce((sum, member) => sum + member.residentKb, 0);
      if (memoryKb > limitMb * 1024) memoryKb = members.reduce((sum, member) => sum + this.#table.ownKb(member), 0);
      const cpuMs = members.reduce((sum, member) => sum + member.cpuMs, 0);
      usage.set(id, { memoryMb: memoryKb / 1024, vcores: Math.max(0, cpuMs - (container.cpuMs ?? cpuMs)) / elapsedMs });
      container.cpuMs = cpuMs;
    }
    return usage;
  }

  #isFurnished(): boolean {
    return holdsDataDirectory(this.#root) && FOLDERS.every((name) => isFolder(`${this.#root}/${name}`));
  }

  #mend(): void {
    if (!holdsDataDirectory(this.#root)) lockDataDirectory(this.#root, this.#table);
    this.#furnish();
  }

  #furnish(): void {
    if (this.#settings.account) Deno.chmodSync(this.#root, Deno.statSync(this.#root).mode! | 0o011);
    Deno.mkdirSync(`${this.#root}/containers`, { recursive: true, mode: 0o711 });
    this.journal.restore();
    this.#files.reset();
  }

  async #makeFolder(folder: string, script: string): Promise<void> {
    const { account } = this.#settings;
    const mode = account ? 0o711 : 0o700;
    try {
      Deno.mkdirSync(folder, { mode });
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
      // An agent that died while preparing has left it.
      await removeTree(folder);
      Deno.mkdirSync(folder, { mode });
    }
    Deno.mkdirSync(`${folder}/work`, { mode: 0o700 });
    for (const name of account ? [...CONTAINER_FILES, ...RING_FILES] : CONTAINER_FILES) {
      Deno.writeTextFileSync(`${folder}/${name}`, name === "launch.sh" ? script : "", { mode: 0o600 });
      if (account) Deno.chownSync(`${folder}/${name}`, account.uid, account.gid);
    }
  }

  #isTight(): boolean {
    return diskSpace(this.#root).usedPercent >= this.#settings.maxDiskPercent - CLEAR_EARLY_PERCENT;
  }

  async #makeRoom(sizeBytes: number): Promise<number> {
    if (sizeBytes > diskSpace(this.#root).freeBytes) {
      await this.#leftovers.settled;
      await this.#leftovers.clear(0);
    }
    return diskSpace(this.#root).freeBytes;
  }

  #place(id: string): Place {
    if (!/^\w+$/.test(id)) throw new Error(`${JSON.stringify(id)} is not a container's id`);
    const folder = `${this.#root}/containers/${id}`;
    return { folder, mark: `HEDDLE_WORK_DIR=${folder}/work` };
  }
}
