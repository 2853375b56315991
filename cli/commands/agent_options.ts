/** What `heddle agent` and `heddle up` share. */
import { once } from "node:events";
import type { Agent, AgentOptions } from "../../agent/mod.ts";
import { HeddleError } from "../../sdk/errors.ts";
import type { Command } from "../command.ts";
import { stateFolder } from "../state_folder.ts";
import { type Amounts, amounts, duration, integer, memoryOption, names, pairs, repeated } from "../options.ts";
import { note } from "../output.ts";

export interface NodeFlags
  extends
    Pick<AgentOptions, "name" | "memoryMb" | "vcores" | "gpus" | "rack" | "label" | "runAs" | "passEnv">,
    Pick<AgentOptions, "maxDiskPercent" | "healthScript" | "trustAll" | "share" | "shareReadOnly">,
    Pick<AgentOptions, "capCpu" | "processesPerVcore"> {
  readonly memory?: number;
  readonly owner?: string[];
  readonly advertise?: string;
  readonly attribute?: Record<string, string>;
  readonly resource?: Amounts;
  readonly keepWork?: number;
  readonly keepContainers?: boolean;
}

export function addNodeOptions(command: Command): Command {
  return command
    .option("--name <name>", "the node's name (default: the host name)")
    .addOption(memoryOption("memory to offer, such as 48G (default: 80% of the machine's)"))
    .option("--memory-mb <mb>", "the same in MiB", integer(1))
    .option("--vcores <count>", "virtual cores to offer (default: the machine's)", integer(1))
    .option("--gpus <count>", "GPUs to offer (default: those found)", integer(0, 1024))
    .option("--resource <type=amount>", "another resource to offer, such as disk=500Gi; may be repeated", amounts)
    .option("--rack <rack>", "the node's rack, such as /rack-1")
    .option("--label <label>", "the partition to join")
    .option("--attribute <name=value>", "a fact for placement constraints; may be repeated", pairs)
    .option("--advertise <host>", "how other tasks reach this machine (default: the host name)")
    .option("--run-as <user>", "the Unix account that the owners' containers run as")
    .option("--owner <users>", "pool users whose jobs need no isolation here (default: who added the node)", names)
    .option("--trust-all", "make every user an owner, which turns isolation off")
    .option("--share <folder>", "a folder that isolated tasks can use; may be repeated", repeated)
    .option("--share-read-only <folder>", "a folder that they can read; may be repeated", repeated)
    .option("--cap-cpu", "keep containers to their vcores even on an idle machine")
    .option("--processes-per-vcore <count>", "the limit on processes and threads (default: 1024)", integer(16))
    .option("--pass-env <names>", "variables of this environment that containers get too", names)
    .option("--keep-work <time>", "how long an ended container's folder is kept (default: 10m)", duration)
    .option("--max-disk-percent <percent>", "take no work while the disk is this full (default: 95)", integer(1, 100))
    .option("--health-script <file>", "take no work while this prints a line that starts with ERROR")
    .option("--keep-containers", "on SIGINT or SIGTERM, leave containers running for the next start");
}

export function agentOptionsOf(flags: NodeFlags): Omit<AgentOptions, "dataDirectory"> {
  const { name, memory, memoryMb = memory, vcores, gpus, rack, label, runAs, passEnv, maxDiskPercent, healthScript } =
    flags;
  const { trustAll, share, shareReadOnly, capCpu, processesPerVcore } = flags;
  return {
    ...{ name, memoryMb, vcores, gpus, rack, label, runAs, passEnv, maxDiskPercent, healthScript },
    ...{ trustAll, share, shareReadOnly, capCpu, processesPerVcore },
    owners: flags.owner,
    // It holds the admin token of any server that this user starts.
    hide: [stateFolder()],
    host: flags.advertise,
    attributes: flags.attribute,
    resources: flags.resource,
    keepWorkMs: flags.keepWork,
    log: noteIfHeard,
  };
}

/** A node goes on when whoever read its log has gone. */
export function noteIfHeard(message: string): void {
  try {
    note(`heddle: ${message}`);
  } catch (error) {
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}

/** Whether root hands containers to another user, who must then be able to reach the agent's folder. */
export function changesUser({ runAs }: NodeFlags): boolean {
  return Deno.uid() === 0 && runAs !== undefined && runAs !== "root";
}

/** The server knows only that it has no such token, which tells an operator little. */
function explainEnd(name: string, error: Error): Error {
  if (!(error instanceof HeddleError) || error.code !== "unauthenticated") return error;
  const causes = "it was removed, its token was revoked, or another agent took its name";
  return new Error(`Cannot go on as the node ${name}: ${causes}`, { cause: error });
}

/**
 * Runs an agent until a signal stops it. A second signal kills its containers without their grace, and a third ends the
 * wait for their outputs. SIGUSR2 is for a restart, and leaves them running. With `onLost`, an agent that joins
 * and later fails is reported there, and the wait for the signal goes on.
 */
export async function runUntilSignal(
  options: AgentOptions,
  { keepContainers }: NodeFlags,
  onJoined: (agent: Agent) => void | Promise<void>,
  onLost?: (error: Error) => void,
): Promise<void> {
  const { startAgent } = await import("../../agent/mod.ts");
  const joining = new AbortController();
  let agent: Agent | undefined;
  let signals = 0;
  function onSignal(): void {
    signals++;
    agent?.stop({ keepContainers: keepContainers || signals > 2, graceMs: signals > 1 ? 0 : undefined });
    joining.abort();
  }
  Deno.addSignalListener("SIGINT", onSignal);
  Deno.addSignalListener("SIGTERM", onSignal);
  Deno.addSignalListener("SIGUSR2", () => {
    keepContainers = true;
    onSignal();
  });
  try {
    agent = await startAgent({ ...options, signal: joining.signal });
    await onJoined(agent);
    const { name, finished } = agent;
    await finished.catch(async (cause) => {
      const error = explainEnd(name, cause);
      if (!onLost) throw error;
      onLost(error);
      if (!joining.signal.aborted) await once(joining.signal, "abort");
    });
  } catch (error) {
    await agent?.stop({ keepContainers });
    if (error !== joining.signal.reason) throw error;
  }
}
