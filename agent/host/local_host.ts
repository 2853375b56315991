import type { LogStream, NodeUsage } from "../../protocol/mod.ts";
import { Destination } from "../archive/destination.ts";
import type { ContainerProcess, HeldProcess, Host, OutputFile, Program } from "../logic/host.ts";
import { type Account, checkReach, giveTree } from "./account.ts";
import { baseEnvironment } from "./base_environment.ts";
import { lockDataDirectory, removeTree } from "./data_directory.ts";
import type { Family } from "./family.ts";
import { FileCache } from "./file_cache.ts";
import { FileJournal } from "./file_journal.ts";
import { diskProblem, scriptProblem } from "./health.ts";
import { launchScript } from "./launch_script.ts";
import { outputFiles } from "./output_files.ts";
import { openProcessTable } from "./process_table.ts";
import { adoptSupervised, type Place, spawnSupervised } from "./supervised_process.ts";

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
/** Within this much of the limit, nothing is kept that is not in use. */
const CLEAR_EARLY_PERCENT = 10;
const NO_BYTES = new Uint8Array();

/** Runs containers as processes of this machine, each in `containers/ID` of the data directory. */
export class LocalHost implements Host {
  readonly journal: FileJournal;
  readonly #settings: HostSettings;
  readonly #root: string;
  readonly #files: FileCache;
  readonly #environment: Record<string, string>;
  readonly #table = openProcessTable();
  readonly #closed = new AbortController();
  readonly #unlock: () => void;
  /** The containers whose folders are in use. */
  readonly #active = new Map<string, { family?: Family; cpuMs?: number }>();
  #measuredMs = 0;
  #clearing: Promise<void> | undefined;

  static async open(settings: HostSettings): Promise<LocalHost> {
    const { account, dataDirectory } = settings;
    await Deno.mkdir(`${dataDirectory}/containers`, { recursive: true, mode: 0o711 });
    const host = new LocalHost(settings, await Deno.realPath(dataDirectory));
    try {
      if (account) {
        await Deno.chmod(host.#root, (await Deno.stat(host.#root)).mode! | 0o011);
        await checkReach(account, `${host.#root}/containers`);
      }
    } catch (error) {
      await host.close();
      throw error;
    }
    return host;
  }

  private constructor(settings: HostSettings, root: string) {
    this.#settings = settings;
    this.#root = root;
    this.#unlock = lockDataDirectory(root, this.#table);
    this.#environment = baseEnvironment(settings.account, settings.passEnv);
    this.journal = new FileJournal(root);
    this.#files = new FileCache(`${root}/heddle-cache`);
  }

  async prepare(id: string, program: Program, download: (file: string) => Promise<Uint8Array>): Promise<void> {
    const { account } = this.#settings;
    const { folder } = this.#place(id);
    const work = `${folder}/work`;
    this.#active.set(id, {});
    const mode = account ? 0o711 : 0o700;
    try {
      Deno.mkdirSync(folder, { mode, recursive: false });
    } catch {
      // An agent that died while preparing has left it.
      await removeTree(folder);
      Deno.mkdirSync(folder, { mode, recursive: true });
    }
    Deno.mkdirSync(work, { mode: 0o700 });
    const variables = { HOME: work, ...this.#environment, ...program.variables, HEDDLE_WORK_DIR: work };
    const script = launchScript(work, Object.entries(variables), program.command);
    for (const name of CONTAINER_FILES) {
      Deno.writeTextFileSync(`${folder}/${name}`, name === "launch.sh" ? script : "", { mode: 0o600 });
      if (account) Deno.chownSync(`${folder}/${name}`, account.uid, account.gid);
    }
    const destination = new Destination(work);
    for (const file of program.files) {
      let body: ReadableStream<Uint8Array> | undefined;
      try {
        // The server decides for each application whether it may read a file.
        body = await this.#files.open(`${program.application} ${file.id}`, () => download(file.id));
        if (file.unpack) await (await import("../archive/unpack.ts")).unpack(body, destination, file.path);
        else await destination.addFile(file.path, body, { mode: 0o755 });
      } catch (error) {
        if (!body?.locked) await body?.cancel().catch(() => {});
        throw new Error(`for the file ${JSON.stringify(file.path)}, ${(error as Error).message}`);
      }
    }
    await destination.finish();
    if (account) await giveTree(work, account);
  }

  spawn(id: string, secrets: Readonly<Record<string, string>>): HeldProcess {
    const process = spawnSupervised(this.#table, this.#place(id), secrets, this.#settings.account);
    this.#active.set(id, { family: process.family, cpuMs: 0 });
    return process;
  }

  adopt(id: string, handle: string): ContainerProcess {
    const process = adoptSupervised(this.#table, this.#place(id), handle, this.#closed.signal);
    this.#active.set(id, { family: process.family });
    return process;
  }

  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage> {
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

  logLength(id: string, stream: LogStream): number {
    try {
      return Deno.statSync(`${this.#place(id).folder}/${stream}`).size;
    } catch {
      // Someone has removed the folder.
      return 0;
    }
  }

  readLog(id: string, stream: LogStream, offset: number, maxBytes: number): Uint8Array {
    const length = Math.min(this.logLength(id, stream) - offset, maxBytes);
    if (length <= 0) return NO_BYTES;
    try {
      using file = Deno.openSync(`${this.#place(id).folder}/${stream}`);
      file.seekSync(offset, Deno.SeekMode.Start);
      const bytes = new Uint8Array(length);
      return bytes.subarray(0, file.readSync(bytes) ?? 0);
    } catch {
      // The container has made its log unreadable.
      return NO_BYTES;
    }
  }

  remark(id: string, text: string): void {
    try {
      Deno.writeTextFileSync(`${this.#place(id).folder}/stderr`, `heddle: ${text}\n`, { append: true, create: false });
    } catch {
      this.#settings.warn(`${id}: ${text}`);
    }
  }

  outputs(id: string, paths: readonly string[]): AsyncIterable<OutputFile> {
    const passOver = (path: string, why: string): void =>
      this.remark(id, `The output ${JSON.stringify(path)} is left out: ${why}`);
    return outputFiles(`${this.#place(id).folder}/work`, paths, this.#settings.account?.uid, passOver);
  }

  retire(id: string): void {
    this.#active.delete(id);
    try {
      Deno.utimeSync(this.#place(id).folder, new Date(), new Date());
    } catch {
      // It never got a folder.
    }
  }

  async checkUp(): Promise<string> {
    const { maxDiskPercent, healthScript, keepWorkMs } = this.#settings;
    const tight = await diskProblem(this.#root, maxDiskPercent - CLEAR_EARLY_PERCENT, this.#environment);
    const disk = tight && await diskProblem(this.#root, maxDiskPercent, this.#environment);
    // Large trees take a while to remove, and the report does not wait for that.
    this.#clearing ??= this.#clearOlderThan(tight ? 0 : keepWorkMs)
      .catch((error) => this.#settings.warn(`Cannot clear old work directories: ${error.message}`))
      .finally(() => this.#clearing = undefined);
    return disk || (healthScript ? await scriptProblem(healthScript, this.#environment) : "");
  }

  /** Lets another agent have the data directory. Processes run on. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#clearing;
    this.#unlock();
  }

  async #clearOlderThan(ageMs: number): Promise<void> {
    await this.#files.clearOlderThan(ageMs);
    for await (const { name } of Deno.readDir(`${this.#root}/containers`)) {
      if (this.#closed.signal.aborted) return;
      // The data folder may be one that holds other things too.
      if (!/^container(_\d+)+(\.\d+\.old)?$/.test(name)) continue;
      const folder = `${this.#root}/containers/${name}`;
      if (this.#active.has(name) || Date.now() - Deno.lstatSync(folder).mtime!.getTime() < ageMs) continue;
      // Renamed first, in case the same container is prepared again meanwhile.
      const old = name.endsWith(".old") ? folder : `${folder}.${Date.now()}.old`;
      Deno.renameSync(folder, old);
      await removeTree(old).catch((error) => this.#settings.warn(`Cannot remove ${old}: ${error.message}`));
    }
  }

  #place(id: string): Place {
    if (!/^\w+$/.test(id)) throw new Error(`${JSON.stringify(id)} is not a container's id`);
    const folder = `${this.#root}/containers/${id}`;
    return { folder, mark: `HEDDLE_WORK_DIR=${folder}/work` };
  }
}
