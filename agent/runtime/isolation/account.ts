import { createHash } from "node:crypto";
import { lchown } from "node:fs/promises";
import { Unsuitable } from "../../logic/host.ts";
import { tryProgram } from "../programs.ts";

/** Whom a container runs as, where that is not the agent's own user. */
export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  /** Besides `gid`. */
  readonly groups: readonly number[];
  /** Without one, the work directory is its home. */
  readonly home?: string;
  /** True for one that Heddle has made up, and the system does not know. */
  readonly allotted?: boolean;
}

/** Above the ranges that distributions, systemd and container engines hand out, and below 2^31. */
export const FIRST_ALLOTTED_ID = 0x7000_0000;
const ALLOTTED_IDS = 2 ** 27;
const NOBODY_IDS = [65_534, 65_535];
/** A member of one of these can become root, or read what other users have written. */
const PRIVILEGED_GROUPS = "adm disk docker incus-admin kmem libvirt lxd shadow sudo systemd-journal wheel".split(" ");

export async function findAccount(name: string): Promise<Account | undefined> {
  const ids = async (flag: string): Promise<number[]> => {
    const { success, output } = await tryProgram(["id", flag, "--", name]);
    return success ? output.split(" ").map(Number) : [];
  };
  const [[uid], [gid], groups] = await Promise.all([ids("-u"), ids("-g"), ids("-G")]);
  if (uid === undefined || gid === undefined) return undefined;
  return { name, uid, gid, groups: groups.filter((group) => group !== gid) };
}

/** The account of `--run-as`. `undefined` means the agent's own user. */
export async function accountToRunAs(name: string): Promise<Account | undefined> {
  const account = await findAccount(name);
  if (!account) throw new Error(`Cannot run containers as ${JSON.stringify(name)}: there is no such user`);
  if (account.uid === Deno.uid()) return undefined;
  if (Deno.uid() !== 0) throw new Error(`Cannot run containers as ${name}: only root can become another user`);
  return account;
}

/** The account that an administrator has mapped a user to. It must be a person's. */
export async function mappedAccount(name: string): Promise<Account> {
  const [account, entry] = await Promise.all([findAccount(name), tryProgram(["getent", "passwd", "--", name])]);
  if (!account) throw new Unsuitable(`this node has no Unix account ${name}`);
  const definitions = await Deno.readTextFile("/etc/login.defs").catch(() => "");
  const firstPerson = Math.max(1, Number(/^\s*UID_MIN\s+(\d+)/m.exec(definitions)?.[1] ?? 1000));
  if (account.uid < firstPerson || NOBODY_IDS.includes(account.uid)) {
    throw new Error(`its user is mapped to ${name}, a system account (uid ${account.uid}), which no user may become`);
  }
  return { ...account, home: entry.output.split(":")[5] || undefined };
}

/** Those of the account's groups that other users may have too, such as `video`. */
export async function groupsToShare({ groups }: Account): Promise<number[]> {
  const { output } = await tryProgram(["getent", "group", "0", ...PRIVILEGED_GROUPS]);
  const privileged = output.split("\n").map((entry) => Number(entry.split(":")[2]));
  // Every machine has the group 0, so without it the look-up has failed.
  return privileged.includes(0) ? groups.filter((group) => !privileged.includes(group)) : [];
}

/** Gives each pool user an id of their own. It follows from the name, so it is the same on every node. */
export class AllottedAccounts {
  readonly #users = new Map<number, string>();
  readonly #groups: readonly number[];

  constructor(groups: readonly number[]) {
    this.#groups = groups;
  }

  of(user: string): Account {
    let offset = createHash("sha256").update(user).digest().readUInt32BE() % ALLOTTED_IDS;
    while ((this.#users.get(offset) ?? user) !== user) offset = (offset + 1) % ALLOTTED_IDS;
    this.#users.set(offset, user);
    const id = FIRST_ALLOTTED_ID + offset;
    const name = `heddle-${user.replace(/[^\w.-]/g, "_")}`.slice(0, 32);
    return { name, uid: id, gid: id, groups: this.#groups, allotted: true };
  }
}

export async function canEnter({ uid, gid }: Account, folder: string): Promise<boolean> {
  return (await tryProgram(["/bin/sh", "-c", 'cd "$0"', folder], { clearEnv: true, uid, gid })).success;
}

/** Hands a folder over. It goes last, so its new owner cannot change the tree during the walk. */
export async function giveTree(folder: string, account: Account): Promise<void> {
  for (const { name, isDirectory } of Deno.readDirSync(folder)) {
    if (isDirectory) await giveTree(`${folder}/${name}`, account);
    else await lchown(`${folder}/${name}`, account.uid, account.gid);
  }
  Deno.chownSync(folder, account.uid, account.gid);
}
