import { GPU_TYPE } from "../engine/values/resources.ts";
import type { ConnectionOptions } from "../sdk/connection.ts";
import { findAccount } from "./host/account.ts";
import { detectGpus, detectHardware } from "./host/hardware.ts";
import { LocalHost } from "./host/local_host.ts";
import { NodeAgent } from "./logic/node_agent.ts";

/** A machine, and how it runs containers. */
export interface AgentOptions {
  /** Holds the node's token, its journal and the work directories. Each agent needs its own. */
  readonly dataDirectory: string;
  /** The server's address. Defaults to `HEDDLE_URL`. */
  readonly url?: string;
  /** A join token or an administrator's, needed only until the node has its own. Defaults to `HEDDLE_TOKEN`. */
  readonly token?: string;
  /** Allows plain HTTP to another machine, for the containers too. Defaults to `HEDDLE_ALLOW_HTTP=1`. */
  readonly allowHttp?: boolean;
  /** Unique in the pool. Defaults to the name that it last had in this data directory, or else to the host name. */
  readonly name?: string;
  /** How other tasks reach this machine. Defaults to its host name. */
  readonly host?: string;
  /** Memory to offer, in MiB. Defaults to 80% of the machine's. */
  readonly memoryMb?: number;
  /** Virtual cores to offer. Defaults to the machine's. */
  readonly vcores?: number;
  /** How many GPUs to offer. Defaults to those in `CUDA_VISIBLE_DEVICES`, or else those that `nvidia-smi` lists. */
  readonly gpus?: number;
  /** Amounts of the pool's other resource types. */
  readonly resources?: Readonly<Record<string, number>>;
  /** Such as `/rack-1`. */
  readonly rack?: string;
  /** The partition to join. */
  readonly label?: string;
  /** Facts for placement constraints, besides `os` and `arch`. */
  readonly attributes?: Readonly<Record<string, string>>;
  /** The user that containers run as. Only root can name another user, and root must name one. */
  readonly runAs?: string;
  /** Variables of the agent's environment that containers get too. */
  readonly passEnv?: readonly string[];
  /** How long an ended container's folder is kept. Defaults to 10 minutes. */
  readonly keepWorkMs?: number;
  /** The node is unhealthy while its disk is this full. Defaults to 95. */
  readonly maxDiskPercent?: number;
  /** A program that is run every 30 seconds. The node is unhealthy while it prints a line that starts with `ERROR`. */
  readonly healthScript?: string;
  /** Hears what an operator should know, a line at a time. */
  readonly log?: (message: string) => void;
  /** Gives up joining. It has no effect once the node has joined. */
  readonly signal?: AbortSignal;
}

/** How an agent stops. */
export interface StopOptions {
  /** Leaves the containers running and the node in the pool, for an agent that follows within the node's expiry. */
  readonly keepContainers?: boolean;
  /** The time from SIGTERM to SIGKILL, in place of each container's own. */
  readonly graceMs?: number;
}

/** A node that has joined a pool. Disposing of it stops it. */
export interface Agent extends AsyncDisposable {
  /** The node's name. */
  readonly name: string;
  /** Resolves once the agent has stopped. Rejects if its token is revoked, or another agent takes its name. */
  readonly finished: Promise<void>;
  /** Stops the containers, which the server will run elsewhere, and leaves the pool. */
  stop(options?: StopOptions): Promise<void>;
}

const KEEP_WORK_MS = 600_000;
const MAX_DISK_PERCENT = 95;

async function gpusToOffer(count: number | undefined): Promise<string[]> {
  const found = count === 0 ? [] : await detectGpus();
  if (count === undefined) return found;
  // Where none is found there may be no tool to list them with, so the operator's word stands.
  if (found.length === 0) return Array.from({ length: count }, (_, index) => String(index));
  if (count > found.length) throw new Error(`Cannot offer ${count} GPUs: this machine has ${found.length}`);
  return found.slice(0, count);
}

/** Says when the server goes away, without a line for each try. */
function outageNotice(log: (message: string) => void): ConnectionOptions["onRetry"] {
  let toldAtMs = -Infinity;
  return (error) => {
    if (performance.now() - toldAtMs < 60_000) return;
    toldAtMs = performance.now();
    log(`${error.message.replace(/\.$/, "")}; trying again.`);
  };
}

/** Joins this machine to a pool, waiting for the server if need be, and runs the containers that it is given. */
export async function startAgent(options: AgentOptions): Promise<Agent> {
  const { dataDirectory, runAs, healthScript, rack, label, signal, url, token, log = () => {} } = options;
  if (Deno.build.os === "windows") throw new Error("Cannot run an agent on Windows: containers need a POSIX system");
  if (runAs === undefined && Deno.uid() === 0) {
    throw new Error("Cannot run containers as root unless told to: name a user with --run-as, which may be root");
  }
  const account = runAs === undefined ? undefined : await findAccount(runAs);
  const gpus = await gpusToOffer(options.gpus ?? options.resources?.[GPU_TYPE]);
  const { passEnv = [], keepWorkMs = KEEP_WORK_MS, maxDiskPercent = MAX_DISK_PERCENT } = options;
  const host = await LocalHost.open({
    dataDirectory,
    account,
    passEnv,
    keepWorkMs,
    maxDiskPercent,
    healthScript,
    warn: log,
  });

  let agent: NodeAgent;
  let name: string;
  try {
    const hardware = detectHardware();
    name = options.name ?? host.journal.credentials()?.node ?? Deno.hostname();
    const node = {
      id: name,
      host: options.host ?? Deno.hostname(),
      memoryMb: options.memoryMb ?? hardware.memoryMb,
      vcores: options.vcores ?? hardware.vcores,
      resources: { ...options.resources, ...(gpus.length > 0 && { [GPU_TYPE]: gpus.length }) },
      attributes: { os: Deno.build.os, arch: Deno.build.arch, ...options.attributes },
      rack,
      label,
    };
    const allowHttp = options.allowHttp ?? /^(1|true)$/i.test(Deno.env.get("HEDDLE_ALLOW_HTTP")?.trim() ?? "");
    agent = new NodeAgent({ connection: { url, token, allowHttp, onRetry: outageNotice(log) }, node, host, gpus, log });
    signal?.throwIfAborted();
  } catch (error) {
    await host.close();
    throw error;
  }
  if (!account) {
    log(
      "This agent trusts every submitter: containers run as its own user, and can read its token. --run-as separates them.",
    );
  }

  const finished = agent.run().finally(() => host.close());
  const giveUp = (): void => agent.close();
  signal?.addEventListener("abort", giveUp);
  await Promise.race([agent.joined, finished]).finally(() => signal?.removeEventListener("abort", giveUp));
  signal?.throwIfAborted();

  async function stop({ keepContainers, graceMs }: StopOptions = {}): Promise<void> {
    if (keepContainers) agent.close();
    else await agent.leave(graceMs);
    await finished.catch(() => {});
  }
  return { name, finished, stop, [Symbol.asyncDispose]: () => stop() };
}
