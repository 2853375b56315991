import type { Explanation, FileReference } from "../engine/mod.ts";
import type {
  ApplicationInfo,
  ApplicationQuery,
  ApplicationSummary,
  ContainerInfo,
  ContainerQuery,
  HoldRequest,
  KillRequest,
  SubmitResponse,
} from "../protocol/applications.ts";
import type { ClusterInfo, EventQuery, PreemptionInfo } from "../protocol/cluster.ts";
import type { FileInfo, OutputInfo, OutputListQuery } from "../protocol/files.ts";
import type { AskTasks, RerunRequest } from "../protocol/tasks.ts";
import type { AuditEntry, Identity } from "../protocol/tokens.ts";
import type { UsageReport, UsageReportQuery } from "../protocol/usage.ts";
import { type ConfigCalls, configCalls } from "./config_calls.ts";
import type { CallOptions, ConnectionOptions } from "./connection.ts";
import { download, downloadStream } from "./download.ts";
import { type JobRequest, withStoredEntries } from "./entries.ts";
import { followEvents, type ResumableEvent } from "./events.ts";
import { killAll, type KillAllOptions, type KillAllResult, type KillFilter } from "./kill_all.ts";
import { withPlainLaunch } from "./launch.ts";
import { type LogOptions, type LogPiece, readLogs } from "./logs.ts";
import { signalOf } from "./options.ts";
import { collect, type ListOptions } from "./pages.ts";
import {
  type AccountCalls,
  accountCalls,
  type LabelCalls,
  labelCalls,
  type NodeCalls,
  nodeCalls,
  type QueueCalls,
  queueCalls,
  type TokenCalls,
  tokenCalls,
} from "./pool_calls.ts";
import { randomId } from "./runtime.ts";
import { POLL_MS, Transport } from "./transport.ts";
import { type FileData, uploadFile, type UploadOptions } from "./upload.ts";

/** A bucket deletes a large file part by part. */
const DELETION_MS = 600_000;

/** More than a pool runs, so that a watcher's pause is over before the tasks that were waiting are. */
const TASKS_PER_MS = 5;
const LONGEST_WATCH_PAUSE_MS = 250;

/** A large array changes with every commit. Asking again at once would cost the server a request for each. */
function watchPauseMs({ containers }: ApplicationSummary): number {
  return Math.min(Math.floor(containers.pending / TASKS_PER_MS), LONGEST_WATCH_PAUSE_MS);
}

export function hasEnded({ state }: ApplicationSummary): boolean {
  return state === "FINISHED" || state === "FAILED" || state === "KILLED";
}

function withReason(id: string, options: KillRequest & CallOptions): { id: string; body: KillRequest } & CallOptions {
  return { id, body: { reason: options.reason }, signal: signalOf(options, "reason") };
}

/**
 * Submits and follows applications, and operates a pool. It holds nothing open between calls. A call that gets no
 * answer is tried again; one that is refused rejects with a {@linkcode HeddleError}.
 *
 * ```ts no-run
 * import { Client } from "@heddle/heddle/sdk";
 *
 * const client = new Client();
 * const script = await client.upload("hello.sh", "echo hello from task $HEDDLE_TASK_INDEX");
 * const { id } = await client.submit({ asks: [{ count: 3, launch: { command: ["sh", "hello.sh"], files: [script] } }] });
 * console.log((await client.wait(id)).finalStatus);
 * ```
 */
export class Client {
  /** The server's address. */
  readonly url: string;
  /** The queues. */
  readonly queues: QueueCalls;
  /** The machines. */
  readonly nodes: NodeCalls;
  /** The node labels. */
  readonly labels: LabelCalls;
  /** The tokens. */
  readonly tokens: TokenCalls;
  /** The users' Unix accounts. */
  readonly accounts: AccountCalls;
  /** The live configuration. */
  readonly config: ConfigCalls;
  readonly #transport: Transport;

  /** Checks the options, and makes no call yet. */
  constructor(options: ConnectionOptions = {}) {
    const transport = this.#transport = new Transport(options);
    this.url = transport.url;
    this.queues = queueCalls(transport);
    this.nodes = nodeCalls(transport);
    this.labels = labelCalls(transport);
    this.tokens = tokenCalls(transport);
    this.accounts = accountCalls(transport);
    this.config = configCalls(transport);
  }

  /** Stores a file. Named in a launch's `files`, it appears at `path` in the work directory. */
  upload(path: string, data: FileData, options: UploadOptions = {}): Promise<FileReference> {
    return uploadFile(this.#transport, path, data, options);
  }

  /** Reads a stored file or an output into memory. */
  download(fileId: string, options: CallOptions = {}): Promise<Uint8Array> {
    return download(this.#transport, fileId, options);
  }

  /** Reads a file of any size, bit by bit. The stream fails if the bytes are not the ones that were stored. */
  downloadStream(file: string | FileInfo, options: CallOptions = {}): ReadableStream<Uint8Array> {
    return downloadStream(this.#transport, file, signalOf(options));
  }

  /** Submits an application, once, however often the request has to be sent. */
  async submit(request: JobRequest, options: CallOptions = {}): Promise<SubmitResponse> {
    const signal = signalOf(options);
    const key = request.key ?? randomId(this.#transport.runtime);
    const master = request.master && withPlainLaunch(request.master);
    const asks = Array.isArray(request.asks)
      ? await withStoredEntries(this.#transport, request.asks.map(withPlainLaunch), signal)
      : request.asks;
    return await this.#transport.call("submit", { body: { ...request, key, master, asks }, signal });
  }

  /** Runs an ended application's tasks again as a new one: with `failed`, only those that did not succeed. */
  rerun(id: string, { signal, ...request }: RerunRequest & CallOptions = {}): Promise<SubmitResponse> {
    const key = request.key ?? randomId(this.#transport.runtime);
    return this.#transport.call("rerun", { id, body: { ...request, key }, signal });
  }

  /** Lists applications, newest first, archived ones included. */
  applications(
    { signal, limit, ...filter }: Omit<ApplicationQuery, "cursor" | "limit"> & ListOptions = {},
  ): Promise<ApplicationSummary[]> {
    return collect(limit, async (page) => {
      const { applications, next } = await this.#transport.call("listApplications", {
        query: { ...filter, ...page },
        signal,
      });
      return [applications, next];
    });
  }

  /** An application as it is now. */
  application(id: string, options: CallOptions = {}): Promise<ApplicationInfo> {
    return this.#transport.call("getApplication", { id, options });
  }

  /**
   * Gives an application now and whenever it changes, up to its end. Changes in quick succession come as one, and while
   * many tasks wait they come up to a quarter of a second late.
   */
  async *watch(id: string, options: CallOptions = {}): AsyncGenerator<ApplicationInfo, void> {
    let after: string | undefined;
    while (true) {
      const query = after === undefined ? {} : { after, waitMs: POLL_MS };
      const application = await this.#transport.call("getApplication", { id, query, options });
      if (application.version !== after) yield application;
      if (hasEnded(application)) return;
      after = application.version;
      const pauseMs = watchPauseMs(application);
      if (pauseMs > 0) await this.#transport.runtime.clock.sleep(pauseMs, options.signal);
    }
  }

  /** Waits for an application to end, in whichever way: look at its `finalStatus`. */
  async wait(id: string, options: CallOptions = {}): Promise<ApplicationInfo> {
    let last!: ApplicationInfo;
    for await (const application of this.watch(id, options)) last = application;
    return last;
  }

  /** Says why an application waits, and the smallest change that would start it. */
  explain(id: string, options: CallOptions = {}): Promise<Explanation> {
    return this.#transport.call("explain", { id, options });
  }

  /** Lists an application's containers, oldest first. */
  async containers(
    id: string,
    options: Pick<ContainerQuery, "live" | "failed"> & ListOptions = {},
  ): Promise<ContainerInfo[]> {
    const signal = signalOf(options, "limit", "live", "failed");
    const { limit, live, failed } = options;
    return await collect(limit, async (page) => {
      const { containers, next } = await this.#transport.call("listContainers", {
        id,
        query: { live, failed, ...page },
        signal,
      });
      return [containers, next];
    });
  }

  /** Says how every task stands, as ranges of indices. Its cost grows with the failures, not with the array. */
  async tasks(id: string, options: CallOptions = {}): Promise<readonly AskTasks[]> {
    return (await this.#transport.call("listTasks", { id, options })).asks;
  }

  /** Reads what an application's processes have written, each byte once. A piece tells of any gap before it. */
  logs(id: string, options: LogOptions = {}): AsyncGenerator<LogPiece, void> {
    return readLogs(this.#transport, id, options);
  }

  /** Lists the files that an application's containers left, for {@linkcode Client.download}. */
  async outputs(id: string, { signal, ...query }: OutputListQuery & CallOptions = {}): Promise<readonly OutputInfo[]> {
    return (await this.#transport.call("listOutputs", { id, query, signal })).outputs;
  }

  /** Deletes the logs and outputs of an application that has ended, and the uploads that it alone has used. */
  async deleteResults(id: string, options: CallOptions = {}): Promise<void> {
    await this.#transport.call("deleteResults", { id, options, graceMs: DELETION_MS });
  }

  /** Kills an application. Its processes may take a moment longer to end. */
  async kill(id: string, options: KillRequest & CallOptions = {}): Promise<ApplicationSummary> {
    return await this.#transport.call("killApplication", withReason(id, options));
  }

  /** Kills the applications of a user, in a queue or in some states, as far as the caller may. */
  killAll(filter: KillFilter, options: KillAllOptions = {}): Promise<KillAllResult> {
    return killAll(this.#transport, filter, options);
  }

  /** Gives an application no new containers until it is released. Those that it has run on. */
  async hold(id: string, options: HoldRequest & CallOptions = {}): Promise<ApplicationSummary> {
    return await this.#transport.call("holdApplication", withReason(id, options));
  }

  /** Lets an application that is on hold go on. Only an administrator releases what an administrator has held. */
  release(id: string, options: CallOptions = {}): Promise<ApplicationSummary> {
    return this.#transport.call("releaseApplication", { id, options });
  }

  /** Kills one container. Its application goes on. */
  async killContainer(id: string, options: KillRequest & CallOptions = {}): Promise<void> {
    await this.#transport.call("killContainer", withReason(id, options));
  }

  /** Moves an application, with its containers, to another leaf queue. */
  move(id: string, queue: string, options: CallOptions = {}): Promise<ApplicationSummary> {
    return this.#transport.call("moveApplication", { id, body: { queue }, options });
  }

  /** Changes an application's priority. Within a queue, higher numbers are served first. */
  setPriority(id: string, priority: number, options: CallOptions = {}): Promise<ApplicationSummary> {
    return this.#transport.call("setPriority", { id, body: { priority }, options });
  }

  /** The pool at a glance. */
  cluster(options: CallOptions = {}): Promise<ClusterInfo> {
    return this.#transport.call("cluster", { options });
  }

  /** What users, queues or jobs have held within a window, running work included. It outlives the archive. */
  usage({ signal, ...query }: UsageReportQuery & CallOptions = {}): Promise<UsageReport> {
    return this.#transport.call("usageReport", { query, signal });
  }

  /** Who the server takes this client for. */
  identity(options: CallOptions = {}): Promise<Identity> {
    return this.#transport.call("identity", { options });
  }

  /** The newest 1,000 preemptions, newest first: who lost a container, for whom, and whether the room was used. */
  async preemptions(options: CallOptions = {}): Promise<readonly PreemptionInfo[]> {
    return (await this.#transport.call("listPreemptions", { options })).preemptions;
  }

  /** Who changed or killed what, newest first, for administrators. */
  async audit(options: ListOptions = {}): Promise<AuditEntry[]> {
    const signal = signalOf(options, "limit");
    return await collect(options.limit, async (query) => {
      const { entries, next } = await this.#transport.call("audit", { query, signal });
      return [entries, next];
    });
  }

  /** Follows what changes in the pool, without end. After a break it goes on from the last event. */
  events(options: EventQuery & CallOptions = {}): AsyncGenerator<ResumableEvent, void> {
    return followEvents(this.#transport, options);
  }
}
