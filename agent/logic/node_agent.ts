import type { NodeInput } from "../../engine/mod.ts";
import type {
  DeclaredGuarantees,
  NodeUsage,
  RegisterNodeResponse,
  SyncRequest,
  SyncResponse,
} from "../../protocol/mod.ts";
import { AGENT_PROTOCOL } from "../../protocol/version.ts";
import { Condition } from "../../sdk/condition.ts";
import type { ConnectionOptions } from "../../sdk/connection.ts";
import { HeddleError } from "../../sdk/errors.ts";
import { isPassing } from "../../sdk/failure.ts";
import { randomId } from "../../sdk/runtime.ts";
import { Containers, type Report } from "./containers.ts";
import type { Host } from "./host.ts";
import { LogShipper } from "./log_shipper.ts";
import { NodeHealth } from "./node_health.ts";
import { PollLimit } from "./poll_limit.ts";
import type { Gpu } from "./runtime.ts";
import { isRefusal, ServerLink } from "./server_link.ts";
import { Transfers } from "./transfers.ts";

const MEASURE_MS = 500;
const UNKNOWN_PAUSE_MS = 200;
const REFUSED_PAUSE_MS = 1000;
const FIRST_FAILED_POLL_PAUSE_MS = 20;
/** How long a sync is kept back after a launch, so that one call can tell of a short task's start and its end. */
const START_NEWS_MS = 20;
/** How long a sync is kept back for the output that a reader has asked for. */
const FLUSH_MS = 2000;
/** How long a leaving agent tries to tell the server, once its processes are gone. */
const FAREWELL_MS = 2000;
/** How long it waits for logs and outputs of which the server takes nothing. */
const STALLED_MS = 30_000;
const IDLE: NodeUsage = { memoryMb: 0, vcores: 0 };
const LEAVING = "The node's agent is shutting down.";

/** Smaller changes ride along with the next call. */
function differsWidely({ memoryMb: a }: NodeUsage, { memoryMb: b }: NodeUsage): boolean {
  return a > 2 * b || b > 2 * a;
}

export interface NodeAgentOptions {
  /** With the token to join with. The clock, randomness and `fetch` all come from here: see `withRuntime`. */
  readonly connection: ConnectionOptions;
  readonly node: NodeInput;
  readonly host: Host;
  /** The devices behind the node's `yarn.io/gpu`. */
  readonly gpus?: readonly Gpu[];
  readonly log?: (message: string) => void;
}

/** Keeps a node's containers as the server wants them. It touches the world only through its options. */
export class NodeAgent {
  /** Resolves once the node is first registered, and never if `run` ends before that. */
  readonly joined: Promise<void>;
  readonly #node: NodeInput & { readonly guarantees: DeclaredGuarantees };
  readonly #log: (message: string) => void;
  readonly #link: ServerLink;
  readonly #logs: LogShipper;
  readonly #transfers: Transfers;
  readonly #health: NodeHealth;
  readonly #containers: Containers;
  /** Rings whenever there may be something to tell the server, or to wait for no longer. */
  readonly #changed: Condition;
  readonly #closed = new AbortController();
  readonly #joining = Promise.withResolvers<void>();
  readonly #pollLimit = new PollLimit();
  readonly #sessionId: string;
  #session: RegisterNodeResponse | undefined;
  /** Numbered, so that the server can tell a delayed report from a newer one. */
  #sentHealth = { healthReport: "", healthRevision: 0 };
  #usage = IDLE;
  #leaving = false;

  constructor({ connection, node, host, gpus = [], log = () => {} }: NodeAgentOptions) {
    const link = this.#link = new ServerLink(node.id, connection, host.journal);
    const { clock } = link.runtime;
    const closed = this.#closed.signal;
    const logs = this.#logs = new LogShipper(link);
    const transfers = this.#transfers = new Transfers(link);
    this.#changed = new Condition(clock);
    const changed = (): void => this.#changed.notify();
    const health = this.#health = new NodeHealth(host, clock, closed, (report) => {
      if (report) log(`The node is unhealthy: ${report}`);
      this.#changed.notify();
    });
    this.#node = { ...node, guarantees: host.runtime.guarantees };
    this.#log = log;
    this.#sessionId = randomId(link.runtime);
    this.joined = this.#joining.promise;
    const around = { host, link, logs, transfers, health, clock, closed, changed, warn: log };
    const variables = {
      HEDDLE_URL: link.url,
      HEDDLE_NODE: node.id,
      ...(connection.allowHttp && { HEDDLE_ALLOW_HTTP: "1" }),
    };
    this.#containers = new Containers(around, gpus, variables);
  }

  /** Serves until `leave` or `close`. Rejects when the server will not have this agent. */
  async run(): Promise<void> {
    const { signal } = this.#closed;
    let checking: Promise<unknown> | undefined;
    try {
      this.#containers.adoptJournaled();
      const { ready, stopped } = this.#health.start();
      checking = stopped;
      await Promise.all([ready.then(() => this.#serve()), this.#watchMemory(), stopped]);
    } catch (error) {
      if (signal.aborted) return;
      // The server runs a fenced agent's containers elsewhere. One that never got in leaves them for its next try.
      if (this.#session && isRefusal(error, "fenced", "unauthenticated")) {
        for (const container of this.#containers.all()) container.disown();
        await this.#stopContainers(0);
      }
      throw error;
    } finally {
      this.close();
      await checking?.catch(() => {});
    }
  }

  /** Stops the containers, which the server will run elsewhere, and takes the node out of the pool. */
  async leave(graceMs?: number): Promise<void> {
    this.#leaving = true;
    this.#changed.notify();
    await this.#stopContainers(graceMs);
    if (this.#session) await this.#awaitResults();
    const { clock } = this.#link.runtime;
    const cancel = clock.timer(FAREWELL_MS, () => this.close());
    if (this.#session) {
      await this.#changed.until(() => this.#closed.signal.aborted || this.#containers.all().length === 0);
      const { cluster, incarnation } = this.#session;
      // Untold, the server finds out by the node's silence.
      await this.#link.call("shutdownNode", { body: { cluster, incarnation }, retryForMs: 0 }).catch(() => {});
    }
    cancel();
    this.close();
  }

  /** Ends the agent at once, as a crash would. Containers run on, for the next agent to adopt. */
  close(): void {
    this.#closed.abort();
    this.#link.close();
    this.#changed.notify();
  }

  async #stopContainers(graceMs: number | undefined): Promise<void> {
    for (const container of this.#containers.all()) {
      container.stop({ cause: "node-lost", diagnostics: LEAVING }, graceMs);
    }
    await this.#changed.until(() => this.#closed.signal.aborted || !this.#containers.all().some((each) => each.alive));
  }

  /** Waits for the containers' logs and outputs, for as long as the server keeps taking them. */
  async #awaitResults(): Promise<void> {
    const { clock } = this.#link.runtime;
    const sinceMs = clock.nowMs();
    const stored = (): boolean =>
      this.#closed.signal.aborted || this.#containers.all().every((each) => each.phase === "over");
    await this.#changed.until(stored, FAREWELL_MS);
    if (!stored()) this.#log("Storing the containers' logs and outputs before leaving.");
    while (!stored()) {
      const leftMs = Math.max(sinceMs, this.#logs.progressMs, this.#transfers.progressMs) + STALLED_MS - clock.nowMs();
      if (leftMs <= 0) return this.#log(`Leaving without them: the server has taken none for ${STALLED_MS / 1000} s.`);
      await this.#changed.until(stored, leftMs);
    }
  }

  async #serve(): Promise<void> {
    const enrolledBefore = this.#link.enrolled;
    if (!enrolledBefore) await this.#link.enrol();
    await this.#register().catch(async (error) => {
      if (!enrolledBefore || !isRefusal(error, "unauthenticated")) throw error;
      await this.#link.enrol();
      await this.#register();
    });
    this.#logs.run(this.#closed.signal, this.#log);
    for (;;) {
      try {
        await this.#syncUntilRefused();
      } catch (error) {
        if (this.#closed.signal.aborted || isRefusal(error, "fenced", "unauthenticated")) throw error;
        const unknown = isRefusal(error, "not-found", "conflict");
        if (this.#leaving) return;
        this.#log(unknown ? `Registering again: ${error.message}` : `Cannot sync: ${(error as Error).message}`);
        await this.#link.runtime.clock.sleep(unknown ? UNKNOWN_PAUSE_MS : REFUSED_PAUSE_MS, this.#closed.signal);
        if (unknown) await this.#register();
      }
    }
  }

  async #register(): Promise<void> {
    const { id: _, ...node } = this.#node;
    const held = this.#containers.all();
    const known = held.map(({ entry }) => entry.serial);
    const body = { ...node, protocol: AGENT_PROTOCOL, session: this.#sessionId, lineage: this.#link.lineage, known };
    const session = await this.#link.call("registerNode", { body });
    if (session.protocol !== AGENT_PROTOCOL) throw new Error("Cannot join: the server is older; upgrade the server");
    const foreign = held.filter(({ entry }) => entry.cluster !== session.cluster).map(({ entry }) => entry.serial);
    const disowned = [...session.disowned, ...foreign];
    this.#session = session;
    this.#containers.disown(disowned);
    // The server counts their room as free, so nothing new starts until it is.
    const gone = (): boolean => held.every((each) => !each.disowned || each.phase === "over");
    await this.#changed.until(() => this.#closed.signal.aborted || gone());
  }

  /**
   * One call at a time counts. News goes in a call that does not wait, and a poll that it overtakes is ignored: its
   * orders come again, whereas obeying it late could start a container that has since ended and been forgotten.
   */
  async #syncUntilRefused(): Promise<never> {
    let toldHealth: string | undefined;
    let toldUsage = IDLE;
    let state = "RUNNING";
    /** What the last call deferred, if it was a poll that ended with nothing to do. */
    let calmWith: string | undefined;
    let inDoubt = false;
    const health = (): string => this.#leaving ? LEAVING : this.#health.report;
    const isNews = ({ started, ended }: Report): boolean =>
      started.length + ended.length > 0 || health() !== toldHealth || differsWidely(this.#usage, toldUsage);
    for (let overtaken: AbortController | undefined;;) {
      const { protocol, cluster, incarnation } = this.#session!;
      const report = this.#containers.report();
      const polling: boolean = !isNews(report) && !inDoubt;
      const waitMs = polling ? Math.min(this.#session!.waitMs, this.#pollLimit.mostMs) : 0;
      const deferred = this.#logs.defer();
      const routine = polling && calmWith === deferred.join();
      calmWith = undefined;
      const { healthReport, healthRevision } = this.#sentHealth;
      if (health() !== healthReport) this.#sentHealth = { healthReport: health(), healthRevision: healthRevision + 1 };
      const facts = { ...report, ...this.#sentHealth, usage: this.#usage, ...(this.#leaving && { leaving: true }) };
      const thrift = { ...(deferred.length > 0 && { deferred }), ...(routine && { routine }) };
      const body = { protocol, cluster, incarnation, session: this.#sessionId, ...facts, ...thrift, waitMs };
      const call = new AbortController();
      const reply: Promise<SyncResponse | undefined> = polling
        ? this.#poll(body, call.signal)
        : this.#link.call("sync", { body, signal: call.signal });
      if (polling && !await this.#settledBefore(reply, () => isNews(this.#containers.report()))) {
        overtaken = call;
        continue;
      }
      const orders = await reply.finally(() => overtaken?.abort());
      this.#closed.signal.throwIfAborted();
      inDoubt = orders === undefined;
      if (orders === undefined) continue;
      if (polling && orders.launch.length + orders.stop.length === 0) calmWith = deferred.join();
      [toldHealth, toldUsage] = [facts.healthReport, facts.usage];
      if (orders.state !== state && !this.#leaving) this.#log(`The node is now ${orders.state}.`);
      state = orders.state;
      this.#session = { ...this.#session!, waitMs: orders.waitMs ?? this.#session!.waitMs };
      this.#logs.waitMs = orders.logWaitMs ?? 0;
      this.#obey(cluster, orders);
      this.#containers.confirm(report);
      this.#joining.resolve();
      this.#changed.notify();
      if (orders.followed) await this.#settledBefore(this.#logs.flush(orders.followed), () => this.#leaving, FLUSH_MS);
      if (orders.launch.length > 0) await this.#changed.until(() => this.#containers.hasEnds, START_NEWS_MS);
      if (orders.pauseMs) await this.#changed.until(() => this.#leaving || this.#closed.signal.aborted, orders.pauseMs);
    }
  }

  /**
   * Tries once, and gives undefined for a failure that may pass. The next call then does not wait: were it lost too, a
   * long one would keep the node silent for most of its expiry.
   */
  async #poll(body: SyncRequest, signal: AbortSignal): Promise<SyncResponse | undefined> {
    const { clock } = this.#link.runtime;
    const sentMs = clock.nowMs();
    try {
      const orders = await this.#link.call("sync", { body, signal, retryForMs: 0 });
      this.#pollLimit.answered();
      return orders;
    } catch (error) {
      if (!(error instanceof HeddleError && isPassing(error.code))) throw error;
      const pauseMs = Math.min(FIRST_FAILED_POLL_PAUSE_MS * 2 ** this.#pollLimit.failures, REFUSED_PAUSE_MS);
      this.#pollLimit.failed(Math.min(clock.nowMs() - sentMs, body.waitMs!));
      await clock.sleep(pauseMs, this.#closed.signal);
    }
  }

  async #settledBefore(work: Promise<unknown>, interrupted: () => boolean, timeoutMs?: number): Promise<boolean> {
    let settled = false;
    const settle = (): void => {
      settled = true;
      this.#changed.notify();
    };
    work.then(settle, settle);
    await this.#changed.until(() => settled || interrupted() || this.#closed.signal.aborted, timeoutMs);
    return settled || this.#closed.signal.aborted;
  }

  #obey(cluster: number, { launch, stop }: SyncResponse): void {
    for (const order of stop) this.#containers.stop(order);
    for (const order of launch) this.#containers.launch(cluster, order);
    if (this.#leaving && launch.length > 0) this.#stopContainers(undefined);
  }

  async #watchMemory(): Promise<void> {
    const { signal } = this.#closed;
    const busy = (): boolean => this.#containers.all().some((container) => container.phase === "running");
    while (!signal.aborted) {
      await this.#changed.until(() => signal.aborted || busy());
      await this.#link.runtime.clock.sleep(MEASURE_MS, signal);
      this.#usage = busy() ? this.#containers.enforceMemory() : IDLE;
      this.#changed.notify();
    }
  }
}
