import { type FileSource, type Host, NodeFault, type OutputFile, Unsuitable } from "../logic/host.ts";
import type { Program } from "../logic/runtime.ts";
import { containerFolder, type FolderNeed, LocalRuntime, type RuntimeSettings } from "../runtime/local_runtime.ts";
import { openProcessTable } from "../runtime/processes/process_table.ts";
import { removeTree } from "../runtime/remove_tree.ts";
import { packCheckpoint } from "./checkpoint_files.ts";
import { holdsDataDirectory, lockDataDirectory, unlockDataDirectory } from "./data_directory.ts";
import { diskProblem, diskSpace } from "./disk.ts";
import { FileCache } from "./file_cache.ts";
import { FileJournal } from "./file_journal.ts";
import { scriptProblem } from "./health_script.ts";
import { fetchEntry, fetchInputs } from "./input_files.ts";
import { Leftovers } from "./leftovers.ts";
import { outputFiles } from "./output_files.ts";
import { isPortTaken } from "./ports.ts";

export interface HostSettings extends RuntimeSettings {
  readonly dataDirectory: string;
  readonly keepWorkMs: number;
  readonly maxDiskPercent: number;
  readonly healthScript?: string;
}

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

async function makeFolder(folder: string): Promise<void> {
  try {
    Deno.mkdirSync(folder, { mode: 0o700 });
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    // An agent that died while preparing has left it.
    await removeTree(folder);
    Deno.mkdirSync(folder, { mode: 0o700 });
  }
  Deno.mkdirSync(`${folder}/work`, { mode: 0o700 });
}

function makeContainersFolder(root: string): void {
  Deno.mkdirSync(`${root}/containers`, { recursive: true, mode: 0o711 });
}

/** Keeps each container's files in `containers/ID` of the data directory. */
export class LocalHost implements Host {
  readonly journal: FileJournal;
  readonly runtime: LocalRuntime;
  readonly scriptProblem: Host["scriptProblem"];
  readonly #settings: HostSettings;
  readonly #root: string;
  readonly #files: FileCache;
  readonly #leftovers: Leftovers;
  readonly #closed = new AbortController();
  /** The containers whose folders this agent has made and still uses. The runtime knows those that it has adopted. */
  readonly #made = new Set<string>();

  static async open(settings: HostSettings): Promise<LocalHost> {
    await Deno.mkdir(settings.dataDirectory, { recursive: true, mode: 0o711 });
    const root = await Deno.realPath(settings.dataDirectory);
    lockDataDirectory(root, openProcessTable());
    try {
      makeContainersFolder(root);
      const host = new LocalHost(settings, root, await LocalRuntime.open(root, settings));
      host.#furnish();
      return host;
    } catch (error) {
      unlockDataDirectory(root);
      throw error;
    }
  }

  private constructor(settings: HostSettings, root: string, runtime: LocalRuntime) {
    const { healthScript } = this.#settings = settings;
    this.#root = root;
    this.runtime = runtime;
    this.journal = new FileJournal(root);
    this.#files = new FileCache(`${root}/heddle-cache`, (sizeBytes) => this.#makeRoom(sizeBytes));
    const needOf = (id: string): FolderNeed => this.#made.has(id) ? "all" : runtime.needOf(id);
    this.#leftovers = new Leftovers(`${root}/containers`, this.#files, needOf, this.#closed.signal, settings.warn);
    if (healthScript) this.scriptProblem = (signal) => scriptProblem(healthScript, runtime.environment.own, signal);
  }

  async prepare(id: string, program: Program, source: FileSource, signal: AbortSignal): Promise<void> {
    const folder = containerFolder(this.#root, id);
    if (program.port !== undefined && isPortTaken(program.port)) {
      throw new Unsuitable(`another program has the port ${program.port}, which was chosen for its gang`);
    }
    this.#made.add(id);
    await makeFolder(folder).catch((error) => {
      throw new NodeFault(error.message);
    });
    await fetchInputs(`${folder}/work`, program, this.#files, source, signal);
  }

  entryOf(program: Program, source: FileSource): Promise<string> {
    return fetchEntry(program, this.#files, source);
  }

  outputs(id: string, paths: readonly string[]): ReturnType<Host["outputs"]> {
    return outputFiles(`${containerFolder(this.#root, id)}/work`, paths);
  }

  pack(files: readonly OutputFile[]): AsyncIterable<Uint8Array> {
    return packCheckpoint(files);
  }

  retire(id: string): void {
    this.#made.delete(id);
    try {
      Deno.utimeSync(containerFolder(this.#root, id), new Date(), new Date());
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
    return disk || await this.runtime.checkUp();
  }

  /** Lets another agent have the data directory. Processes run on. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.runtime.close();
    await this.#leftovers.settled;
    unlockDataDirectory(this.#root);
  }

  #isFurnished(): boolean {
    return holdsDataDirectory(this.#root) && FOLDERS.every((name) => isFolder(`${this.#root}/${name}`));
  }

  #mend(): void {
    if (!holdsDataDirectory(this.#root)) lockDataDirectory(this.#root, openProcessTable());
    this.#furnish();
  }

  #furnish(): void {
    makeContainersFolder(this.#root);
    this.journal.restore();
    this.#files.reset();
  }

  #isTight(): boolean {
    return diskSpace(this.#root).usedPercent >= this.#settings.maxDiskPercent - CLEAR_EARLY_PERCENT;
  }

  async #makeRoom(sizeBytes: number): Promise<number> {
    if (sizeBytes > diskSpace(this.#root).freeBytes) {
      await this.runtime.endIdleSupervisors();
      await this.#leftovers.settled;
      await this.#leftovers.clear(0);
    }
    return diskSpace(this.#root).freeBytes;
  }
}
