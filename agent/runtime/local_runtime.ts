import type { DeclaredGuarantees, NodeUsage } from "../../protocol/mod.ts";
import { NodeFault, Unsuitable } from "../logic/host.ts";
import type { HeldProcess, Program, Runtime } from "../logic/runtime.ts";
import { Environment } from "./environment.ts";
import type { Account } from "./isolation/account.ts";
import { AccountsIsolator } from "./isolation/accounts_isolator.ts";
import { Bubblewrap } from "./isolation/bubblewrap.ts";
import { type Enclosure, type Isolator, TEMPORARY } from "./isolation/isolator.ts";
import { viewOf, type ViewSettings } from "./isolation/view.ts";
import { moveWorkBack, takeFirstWork } from "./isolation/work_place.ts";
import { ControlGroup, type GroupDescription } from "./limits/control_group.ts";
import { ControlGroups, type LimitSettings } from "./limits/control_groups.ts";
import { findDelegation } from "./limits/delegation.ts";
import { unlessShort } from "./os_errors.ts";
import { openProcessTable, type ProcessInfo } from "./processes/process_table.ts";
import { tryProgram } from "./programs.ts";
import { removeTree } from "./remove_tree.ts";
import { adoptSupervised } from "./supervisor/adoption.ts";
import type { Handle } from "./supervisor/handle.ts";
import { entering, launchScript } from "./supervisor/launch_script.ts";
import type { Runner } from "./supervisor/runner.ts";
import { runText } from "./supervisor/runner_script.ts";
import { kindOf, Runners } from "./supervisor/runners.ts";
import type { SupervisedProcess } from "./supervisor/supervised_process.ts";
import type { Place } from "./supervisor/supervisor.ts";
import { SUPERVISOR_FILES } from "./supervisor/supervisor_script.ts";

export interface RuntimeSettings extends LimitSettings, ViewSettings, Pick<DeclaredGuarantees, "owners" | "trustsAll"> {
  /** The owners' account, where that is not the agent's. */
  readonly runAs?: Account;
  readonly passEnv: readonly string[];
  readonly warn: (message: string) => void;
}

export type FolderNeed = "all" | "all-but-work" | "nothing";

/** A container that this agent starts. */
interface Prepared {
  /** See `kindOf`. */
  readonly kind: string;
  readonly enclosure: Enclosure;
  readonly group: GroupDescription | undefined;
  script: string;
  /** An earlier container's, or its own once it is spawned. */
  runner: Runner | undefined;
}

async function blamingNode<T>(step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw new NodeFault((error as Error).message);
  }
}

export function containerFolder(dataDirectory: string, id: string): string {
  if (!/^\w+$/.test(id)) throw new Error(`${JSON.stringify(id)} is not a container's id`);
  return `${dataDirectory}/containers/${id}`;
}

/** Runs containers as processes of this machine, set apart and held to their size as far as the machine allows. */
export class LocalRuntime implements Runtime {
  readonly guarantees: DeclaredGuarantees;
  readonly environment: Environment;
  /** Why it guarantees less than it could elsewhere. */
  readonly shortfalls: { readonly isolation?: string; readonly limits?: string };
  readonly #root: string;
  readonly #isolator: Isolator;
  readonly #groups: ControlGroups | undefined;
  readonly #warn: (message: string) => void;
  readonly #table = openProcessTable();
  readonly #closed = new AbortController();
  readonly #runners = new Runners((runner) => this.#tidyAfter(runner));
  readonly #prepared = new Map<string, Prepared>();
  readonly #processes = new Map<string, SupervisedProcess>();
  /** The containers in whose folders the supervisors of adopted ones have their files. */
  readonly #adoptedFirsts = new Set<string>();

  static async open(dataDirectory: string, settings: RuntimeSettings): Promise<LocalRuntime> {
    const environment = new Environment(settings.passEnv);
    const view = viewOf(dataDirectory, settings, environment.files);
    const delegation = await findDelegation();
    const isolator = Deno.uid() === 0
      ? await AccountsIsolator.open(`${dataDirectory}/containers`, view, settings.runAs)
      : await Bubblewrap.open(view);
    const groups = "problem" in delegation
      ? delegation.problem
      : new ControlGroups(delegation, dataDirectory, settings);
    return new LocalRuntime(dataDirectory, settings, environment, isolator, groups);
  }

  /** `groups` is a problem where there are none. */
  private constructor(
    root: string,
    { owners, trustsAll, warn }: RuntimeSettings,
    environment: Environment,
    isolator: Isolator,
    groups: ControlGroups | string,
  ) {
    this.#root = root;
    this.#warn = warn;
    this.#isolator = isolator;
    this.#groups = typeof groups === "string" ? undefined : groups;
    this.environment = environment;
    this.guarantees = { isolation: isolator.kind, limits: this.#groups?.limits ?? [], owners, trustsAll };
    this.shortfalls = { isolation: isolator.shortfall, limits: typeof groups === "string" ? groups : undefined };
  }

  async prepare(id: string, program: Program): Promise<void> {
    const { kind } = this.#isolator;
    // The order may date from before this agent's start, when the node could do more.
    if (!program.owner && (kind === "none" || (program.unixAccount !== undefined && kind !== "accounts"))) {
      throw new Unsuitable(`this node cannot isolate the jobs of ${program.user}`);
    }
    const folder = containerFolder(this.#root, id);
    const group = this.#groups?.describe(id, program.size, kind === "sandbox" && !program.owner);
    await blamingNode(() => group && new ControlGroup(group).apply());
    const runner = await this.#idleRunnerFor(program, group);
    const enclosure = runner?.settings.enclosure ?? await this.#isolator.enclose(folder, program);
    const prepared: Prepared = { kind: kindOf(program), enclosure, group, runner, script: "" };
    this.#prepared.set(id, prepared);
    const work = `${runner && enclosure.workPlace === "first" ? runner.settings.folder : folder}/work`;
    const variables = this.environment.of(program, work, await blamingNode(() => enclosure.admit?.(folder)));
    const enter = program.cwd === undefined ? [] : entering(program.cwd, enclosure.ownPids ?? false);
    prepared.script = launchScript(work, Object.entries(variables), program.command, enclosure.prologue, enter);
    await blamingNode(() => {
      Deno.writeTextFileSync(`${folder}/launch.sh`, prepared.script, { mode: 0o600 });
      for (const name of runner ? [] : SUPERVISOR_FILES) {
        Deno.writeTextFileSync(`${folder}/${name}`, "", { mode: 0o600 });
      }
    });
  }

  spawn(id: string, secrets: Readonly<Record<string, string>>): SupervisedProcess & HeldProcess {
    const prepared = this.#prepared.get(id)!;
    const { enclosure, group, script } = prepared;
    const { path } = this.environment;
    prepared.runner ??= this.#runners.start({ ...this.#place(id), first: id, path, enclosure }, group);
    const process = prepared.runner.take(runText(script, secrets), group);
    this.#processes.set(id, process);
    return process;
  }

  adopt(id: string, recorded: string): SupervisedProcess {
    const handle: Handle = JSON.parse(recorded);
    const first = handle.earlier?.first ?? id;
    const process = adoptSupervised(this.#place(first), handle);
    this.#processes.set(id, process);
    this.#adoptedFirsts.add(first);
    try {
      // An older systemd can restart a unit only while its groups have no controllers, which drops their limits.
      process.supervisor.group?.apply();
    } catch (error) {
      this.#warn(`Cannot set the limits of ${id} again: ${(error as Error).message}`);
    }
    return process;
  }

  measure(limitsMb: ReadonlyMap<string, number>): Map<string, NodeUsage> {
    let all: ProcessInfo[] | undefined;
    const usage = new Map<string, NodeUsage>();
    for (const [id, limitMb] of limitsMb) {
      const used = unlessShort(() => this.#processes.get(id)?.measure(limitMb, () => all ??= this.#table.list()));
      if (used) usage.set(id, used);
    }
    return usage;
  }

  async clean(id: string): Promise<void> {
    const process = this.#processes.get(id)!;
    const [folder, first] = [containerFolder(this.#root, id), process.supervisor.place.folder];
    const { workPlace } = process.manner;
    await process.settle();
    try {
      if (workPlace === "moved") await moveWorkBack(folder, first);
    } catch (error) {
      return this.#warn(`Cannot move the work directory of ${id} back: ${(error as Error).message}`);
    }
    if (process.leavesSupervisor) return;
    if (workPlace === "first") takeFirstWork(folder, first);
    await this.#removeTemporary(first);
  }

  retire(id: string): void {
    const prepared = this.#prepared.get(id);
    const process = this.#processes.get(id);
    this.#prepared.delete(id);
    this.#processes.delete(id);
    if (process && !prepared) this.#adoptedFirsts.delete(process.manner.earlier?.first ?? id);
    if (prepared?.runner?.isUsable && process?.leavesSupervisor) {
      return this.#runners.keep(prepared.kind, prepared.runner);
    }
    if (prepared?.runner) this.#runners.discard(prepared.runner);
    this.#groups?.remove(id);
  }

  /** What is still needed of a container's folder. A supervisor that began there may go on for other containers. */
  needOf(id: string): FolderNeed {
    if (this.#prepared.has(id) || this.#processes.has(id) || this.#adoptedFirsts.has(id)) return "all";
    const runner = this.#runners.get(id);
    if (!runner) return "nothing";
    return runner.settings.enclosure.workPlace === "first" ? "all" : "all-but-work";
  }

  /** Frees the folders of the supervisors that wait for a next container. */
  endIdleSupervisors(): Promise<void> {
    return this.#runners.endIdle();
  }

  /** Empty while the machine can start what a supervising shell starts. */
  async checkUp(): Promise<string> {
    unlessShort(() => this.#groups?.sweep((id) => this.needOf(id) !== "nothing"));
    const options = { clearEnv: true, env: { PATH: this.environment.path } };
    const { success, complaint } = await tryProgram(["/bin/sh", "-c", "dd count=0"], options);
    return success ? "" : `Cannot start a process: ${complaint}`;
  }

  /** Containers run on. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#runners.close();
  }

  /** It is moved into the container's group. */
  async #idleRunnerFor(program: Program, group: GroupDescription | undefined): Promise<Runner | undefined> {
    const runner = this.#runners.takeIdle(kindOf(program));
    try {
      if (runner && group) await runner.supervisor.moveTo(new ControlGroup(group));
      return runner;
    } catch {
      // It has died meanwhile.
      this.#runners.discard(runner!);
    }
  }

  async #tidyAfter({ supervisor }: Runner): Promise<void> {
    supervisor.group?.remove();
    await this.#removeTemporary(supervisor.place.folder);
  }

  async #removeTemporary(folder: string): Promise<void> {
    const path = `${folder}/${TEMPORARY}`;
    await removeTree(path).catch((error) => this.#warn(`Cannot remove ${path}: ${error.message}`));
  }

  #place(id: string): Place {
    return { folder: containerFolder(this.#root, id), table: this.#table, closed: this.#closed.signal };
  }
}
