/** Follows a container that an earlier agent started, by its supervisor's files. */
import { ControlGroup } from "../limits/control_group.ts";
import { isShortage, unlessShort } from "../os_errors.ts";
import { isAlive } from "../processes/family.ts";
import type { Handle } from "./handle.ts";
import { SupervisedProcess } from "./supervised_process.ts";
import { type Place, RELAY_KILLED, Supervisor } from "./supervisor.ts";
import { KILLED } from "./supervisor_status.ts";

/** Only a parent can wait for a process, so an adopted one is looked at this often. */
const POLL_MS = 100;
const STATUS_BYTES = 4096;
const decoder = new TextDecoder();

/** Undefined if they cannot be read just now. */
function linesOf(path: string, offset = 0): string[] | undefined {
  try {
    using file = Deno.openSync(path);
    const bytes = new Uint8Array(STATUS_BYTES);
    file.seekSync(offset, Deno.SeekMode.Start);
    return decoder.decode(bytes.subarray(0, file.readSync(bytes) ?? 0)).split("\n").slice(0, -1);
  } catch (error) {
    // Where someone has removed the folder, it is as if nothing had been written.
    return isShortage(error) ? undefined : [];
  }
}

/** The status of a container whose runner has given none, once its supervisor has. */
function codeAfterRunner({ manner, status }: SupervisedProcess, code: number): number | undefined {
  if (!manner.relayed) return code;
  return status.started || code === KILLED ? KILLED : undefined;
}

export function adoptSupervised(place: Place, recorded: Handle): SupervisedProcess {
  const { folder, table, closed } = place;
  const restarted = recorded.boot !== table.boot;
  const handle = restarted ? { ...recorded, group: undefined } : recorded;
  const supervisor = new Supervisor(place, handle, true);
  supervisor.group = handle.group && new ControlGroup(handle.group);
  const process = new SupervisedProcess(supervisor, handle);
  const { status } = supervisor;

  function silence(): void {
    // A command that a restart of the machine has cut off is run again, with a log of its own.
    const isRunAgain = restarted && process.status.exitCode === undefined;
    const cut = restarted ? "its node restarted" : RELAY_KILLED;
    supervisor.silence(handle.relayed && !isRunAgain ? cut : undefined);
    // A supervisor outlasts every ordinary signal but SIGKILL.
    process.exit(status.neverStarted || restarted ? undefined : KILLED);
  }

  /** Each is read before what is written ahead of it. */
  function look(): void {
    const alive = unlessShort(() => isAlive(table, handle)) ?? true;
    const [own, results] = [linesOf(`${folder}/status`), linesOf(`${folder}/results`, handle.earlier?.bytes.results)];
    if (own && results) {
      for (const line of own) supervisor.hear(line);
      for (const line of results) process.status.hear(line);
      process.update();
      if (status.exitCode !== undefined) process.exit(codeAfterRunner(process, status.exitCode));
      if (!alive) return silence();
    }
    if (!closed.aborted) setTimeout(look, POLL_MS);
  }

  look();
  return process;
}
