import type { ContainerProcess, HeldProcess } from "../logic/host.ts";
import type { Account } from "./account.ts";
import { Family, identify, isAlive, type ProcessIdentity } from "./family.ts";
import { NEVER_STARTED, SUPERVISOR } from "./launch_script.ts";
import type { ProcessTable } from "./process_table.ts";

/** Only a parent can wait for a process, so an adopted one is looked at this often. */
const ADOPTED_POLL_MS = 100;
const KILLED = 128 + 9;

/** Where a container lives. */
export interface Place {
  readonly folder: string;
  /** `NAME=value`, in the environment of this container's processes and of no other. */
  readonly mark: string;
}

export interface Supervised extends ContainerProcess {
  readonly family: Family;
}

function supervised(family: Family, exited: Promise<number | undefined>): Supervised {
  return {
    family,
    exited,
    handle: JSON.stringify(family.leader),
    signal: (signal) => family.signal(signal),
    remains: () => family.members().length > 0,
  };
}

export function spawnSupervised(
  table: ProcessTable,
  { folder, mark }: Place,
  env: Readonly<Record<string, string>>,
  account: Account | undefined,
): Supervised & HeldProcess {
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", SUPERVISOR, "heddle-container"],
    cwd: folder,
    clearEnv: true,
    env,
    uid: account?.uid,
    gid: account?.gid,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  const leader = identify(table, child.pid);
  if (!leader) {
    child.stdin.close().catch(() => {});
    throw new Error("its supervising shell ended at once");
  }
  const gate = child.stdin.getWriter();
  // Where the write fails the supervisor has died, and `exited` says so.
  const release = (): void => void gate.write(Uint8Array.of(10)).then(() => gate.close()).catch(() => {});
  const exited = child.status.then(({ code }) => code);
  return { ...supervised(new Family(table, leader, mark, true), exited), release };
}

export function adoptSupervised(
  table: ProcessTable,
  { folder, mark }: Place,
  handle: string,
  closed: AbortSignal,
): Supervised {
  const leader: ProcessIdentity = JSON.parse(handle);
  function status(): number | undefined {
    let text = "";
    try {
      using file = Deno.openSync(`${folder}/status`);
      const bytes = new Uint8Array(32);
      text = new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0)).trim();
    } catch {
      // Someone has removed the folder; it is as if no status had been written.
    }
    if (/^\d{1,3}$/.test(text)) return Number(text);
    // A supervisor outlasts every ordinary signal but SIGKILL.
    return text === NEVER_STARTED || leader.boot !== table.boot ? undefined : KILLED;
  }
  const family = new Family(table, leader, mark);
  const exited = new Promise<number | undefined>((resolve) => {
    function look(): void {
      if (!isAlive(table, leader)) resolve(status());
      else if (!closed.aborted) setTimeout(look, ADOPTED_POLL_MS);
    }
    look();
  });
  return supervised(family, exited);
}
