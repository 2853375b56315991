/** A root agent's way: each user has a Unix account, and each container namespaces of its own where Linux allows. */
import { NodeFault } from "../../logic/host.ts";
import type { Program } from "../../logic/runtime.ts";
import { tryProgram } from "../programs.ts";
import { RING } from "../supervisor/file_spool.ts";
import { SUPERVISOR_FILES } from "../supervisor/supervisor_script.ts";
import {
  type Account,
  AllottedAccounts,
  canEnter,
  FIRST_ALLOTTED_ID,
  giveTree,
  groupsToShare,
  mappedAccount,
} from "./account.ts";
import { type Enclosure, type Isolator, RUNNER, TEMPORARY, type UserVariables, type View } from "./isolator.ts";
import { mountTable, sharedMemoryOptions } from "./mount_table.ts";
import { NameFiles } from "./name_files.ts";
import { makeFolder, mayReplaceSharedMemory, SHARED_MEMORY } from "./paths.ts";
import { moveWorkIn } from "./work_place.ts";

/** As a slave, the namespace still sees what the machine mounts later. */
const OWN_MOUNTS = ["unshare", "--mount", "--propagation", "slave"];
const OWN_NAMESPACES = [...OWN_MOUNTS, "--ipc", "--pid", "--fork", "--mount-proc"];
const MOUNT = "mount --no-mtab --no-canonicalize --internal-only";
const LOOK_UP_LASTS_MS = 1000;
const STRANGER: Account = { name: "a user", uid: FIRST_ALLOTTED_ID, gid: FIRST_ALLOTTED_ID, groups: [] };

/** A task opens `/dev/stdout` by name, which only the owner of the pipe may. */
const givePipes = ({ uid }: Account): string => `chown ${uid} /proc/self/fd/1 /proc/self/fd/7`;

function become({ uid, gid, groups }: Account): string {
  const supplementary = groups.length > 0 ? `--groups ${groups.join(",")}` : "--clear-groups";
  return `setpriv --reuid ${uid} --regid ${gid} ${supplementary} --no-new-privs`;
}

const mountSharedMemory = (memoryMb: number): string =>
  `${MOUNT} -t tmpfs -o ${sharedMemoryOptions(memoryMb)} heddle ${SHARED_MEMORY}`;

/** Why each of these fails on this machine; undefined where it works. */
interface Obstacles {
  readonly setpriv?: string;
  readonly namespaces?: string;
  readonly allottedAccounts?: string;
}

async function problemOf(script: string, wrapper: readonly string[] = []): Promise<string | undefined> {
  const { success, complaint } = await tryProgram([...wrapper, "/bin/sh", "-c", script]);
  return success ? undefined : complaint;
}

async function findObstacles(containers: string, runAs: Account | undefined): Promise<Obstacles> {
  const [setpriv, allottedAccounts, mounts] = await Promise.all([
    runAs && problemOf(`${become(runAs)} true`),
    problemOf(`${become(STRANGER)} true`),
    problemOf(`${MOUNT} -t tmpfs heddle /dev`, OWN_NAMESPACES),
  ]);
  if (mounts === undefined && setpriv === undefined) return { allottedAccounts };
  // Without covers, the accounts must get to their work directories by the real path.
  const dataDirectory = `${containers}/..`;
  for (const path of [dataDirectory, containers]) Deno.chmodSync(path, Deno.statSync(path).mode! | 0o011);
  const closed = `cannot enter ${containers}; choose another --data folder`;
  if (runAs && !await canEnter(runAs, containers)) {
    throw new Error(`Cannot run containers as ${runAs.name}: that user ${closed}`);
  }
  const unreachable = await canEnter(STRANGER, containers) ? undefined : `other accounts ${closed}`;
  return { setpriv, namespaces: mounts, allottedAccounts: setpriv ?? allottedAccounts ?? unreachable };
}

export class AccountsIsolator implements Isolator {
  readonly kind: Isolator["kind"];
  readonly shortfall: string | undefined;
  readonly #view: View;
  readonly #runAs: Account | undefined;
  readonly #obstacles: Obstacles;
  readonly #allotted: AllottedAccounts;
  readonly #mapped = new Map<string, { readonly account: Promise<Account>; readonly atMs: number }>();

  /** `runAs` is the owners' account, where that is not root. The other users get its harmless groups. */
  static async open(containers: string, view: View, runAs: Account | undefined): Promise<AccountsIsolator> {
    const allotted = new AllottedAccounts(runAs ? await groupsToShare(runAs) : []);
    return new AccountsIsolator(view, runAs, allotted, await findObstacles(containers, runAs));
  }

  private constructor(view: View, runAs: Account | undefined, allotted: AllottedAccounts, obstacles: Obstacles) {
    const { namespaces, allottedAccounts } = obstacles;
    this.#obstacles = obstacles;
    this.#view = view;
    this.#runAs = runAs;
    this.#allotted = allotted;
    this.kind = allottedAccounts === undefined ? "accounts" : "none";
    this.shortfall = allottedAccounts ??
      (namespaces && `tasks share /tmp and /dev/shm and see each other's command lines (${namespaces})`);
  }

  async enclose(folder: string, program: Program): Promise<Enclosure> {
    const account = await this.#accountFor(program);
    if (!account) return this.#asRoot(folder, program);
    try {
      if (this.#obstacles.setpriv) return withSupervisor(folder, account);
      if (this.#obstacles.namespaces) return byAccountAlone(folder, account);
      return inNamespaces(folder, program, account, this.#view);
    } catch (error) {
      throw new NodeFault((error as Error).message);
    }
  }

  async #accountFor({ user, owner, unixAccount }: Program): Promise<Account | undefined> {
    if (this.kind === "accounts" && unixAccount !== undefined) return await this.#lookUp(unixAccount);
    return owner ? this.#runAs : this.#allotted.of(user);
  }

  /** A look-up starts four programs, so tasks that start together share one. */
  #lookUp(name: string): Promise<Account> {
    const known = this.#mapped.get(name);
    if (known && performance.now() - known.atMs < LOOK_UP_LASTS_MS) return known.account;
    const account = mappedAccount(name);
    this.#mapped.set(name, { account, atMs: performance.now() });
    return account;
  }

  /** An owner's task sees the machine as it is, but for shared memory, which would outlive it and outgrow its size. */
  #asRoot(folder: string, { size }: Program): Enclosure {
    const needed = [folder, ...this.#view.exposed.map(({ path }) => path)];
    if (this.#obstacles.namespaces || !mayReplaceSharedMemory(needed)) return {};
    const wrapper = [...OWN_MOUNTS, ...runnerAfter(mountSharedMemory(size.memoryMb))];
    return { wrapper, privateFolders: [SHARED_MEMORY], ownSharedMemory: true };
  }
}

function runnerAfter(setUp: string, account?: Account): string[] {
  const last = account ? `${givePipes(account)} && exec ${become(account)}` : "exec";
  return ["/bin/sh", "-c", `${setUp} && ${last} ${RUNNER.join(" ")}`];
}

async function handOver(folder: string, account: Account): Promise<UserVariables> {
  const { name, home = `${folder}/work` } = account;
  await giveTree(`${folder}/work`, account);
  return { HOME: home, USER: name, LOGNAME: name };
}

/** The account gets to its work directory by the real path. */
function handOverInPlace(folder: string, account: Account): Promise<UserVariables> {
  Deno.chmodSync(folder, 0o711);
  return handOver(folder, account);
}

function inNamespaces(first: string, program: Program, account: Account, view: View): Enclosure {
  const temporary = `${first}/${TEMPORARY}`;
  makeFolder(temporary, 0o700);
  const names = account.allotted ? new NameFiles(temporary, account) : undefined;
  const { table, ...rest } = mountTable(first, program, account, view, names?.files ?? []);
  Deno.writeTextFileSync(`${temporary}/fstab`, table);
  let last: string | undefined;
  async function admit(folder: string): Promise<UserVariables> {
    const variables = await handOver(folder, account);
    moveWorkIn(folder, first, last);
    last = folder;
    names?.setHome(variables.HOME);
    return variables;
  }
  const wrapper = [...OWN_NAMESPACES, ...runnerAfter(`${MOUNT} --all --fstab ${TEMPORARY}/fstab`, account)];
  return { ...rest, wrapper, admit, ownPids: true, workPlace: "moved" };
}

function byAccountAlone(first: string, account: Account): Enclosure {
  const TMPDIR = `${first}/${TEMPORARY}`;
  makeFolder(TMPDIR, 0o700);
  Deno.chownSync(TMPDIR, account.uid, account.gid);
  return {
    wrapper: runnerAfter(":", account),
    // What it writes to the common /tmp is then its own.
    prologue: account.allotted ? ["umask 077"] : [],
    admit: async (folder) => ({ ...await handOverInPlace(folder, account), TMPDIR }),
    privateFolders: [TMPDIR],
  };
}

/** The agent owns the folder, so the account cannot put links where the agent reads. It cannot make files there either. */
function withSupervisor(first: string, account: Account): Enclosure {
  const rings = ["stdout", "stderr"].flatMap((stream) => RING.map((slot) => `${stream}.${slot}`));
  for (const name of [...SUPERVISOR_FILES, ...rings]) {
    Deno.writeTextFileSync(`${first}/${name}`, "", { mode: 0o600 });
    Deno.chownSync(`${first}/${name}`, account.uid, account.gid);
  }
  return { supervisorAccount: account, admit: (folder) => handOverInPlace(folder, account) };
}
