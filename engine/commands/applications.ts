import { Refusal } from "../values/errors.ts";
import type { Submission } from "../values/inputs.ts";
import { afterEvents, amend, conclude, startAttempt } from "../lifecycle/applications.ts";
import { failUnrun, reviewBlock, reviewBlocked } from "../lifecycle/blocking.ts";
import { releaseBooking, releaseHolds } from "../holds/updates.ts";
import { settleUseOnMove } from "../lifecycle/past_use.ts";
import { tidyQueue } from "../lifecycle/queues.ts";
import { finishIfDone } from "../lifecycle/tasks.ts";
import type { Mutable } from "../values/fields.ts";
import { type ApplicationRecord, attemptKey } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { putAsks } from "./asks.ts";
import { type ArchiveLookup, tiesOf } from "./dependencies.ts";
import { requireApplication, requireInteger, requireName, requireUnfinished } from "./lookup.ts";
import { allowedPriority, defaultPriority } from "./priorities.ts";
import { enterQueue, placeInQueue, type Requester, requireRoomIn, requireTimeoutFits } from "./queue_entry.ts";
import { grantableSize, usableLabel } from "./sizes.ts";
import type { Queue } from "../view/mod.ts";

const NONE: readonly string[] = [];

export function reserveApplicationId(state: State): number {
  const cluster = state.clusters.get(0)!;
  state.clusters.put(0, { ...cluster, nextApplication: cluster.nextApplication + 1, nextId: state.nextId });
  return cluster.nextApplication;
}

/** What a host knows of a submission beyond what its sender wrote. */
export interface HostedSubmission extends Submission {
  readonly id?: number;
  readonly plainMaster?: boolean;
  readonly unixAccount?: string;
  /** The queue's ACLs are not consulted. */
  readonly byAdministrator?: boolean;
  /** Finds the applications that it names, where they have left memory. */
  readonly archived?: ArchiveLookup;
}

export function submitApplication(state: State, submission: HostedSubmission): number {
  const kind = kindOf(submission);
  const user = requireName("user", submission.user);
  const { groups = [user], name = "N/A", master, asks } = submission;
  const queue = placeInQueue(state, { user, groups, queue: submission.queue, name });
  const { dependencies, rerunOf, unsuccessful } = tiesOf(state, submission, submission.archived);
  const blocked = dependencies.length > 0 || !!submission.onHold;
  const requester = submission.byAdministrator ? undefined : { user, groups };
  enterQueue(state, queue, user, requester, blocked);
  const priority = submission.priority ?? defaultPriority(state, queue, { user, groups });
  const { maximumApplications, maxAttempts, globalMaxAttempts } = state.config;
  requireRoomIn(state.queues.root, blocked, maximumApplications, "Cannot submit an application: the pool");
  const id = submission.id === undefined ? reserveApplicationId(state) : requireReserved(state, submission.id);
  const lifetimeMs = lifetimeIn(queue, submission.lifetimeMs);
  const attempts = submission.maxAttempts === undefined
    ? maxAttempts
    : Math.min(requireInteger("maxAttempts", submission.maxAttempts, 1), globalMaxAttempts);
  const { state: accepted, transitions } = afterEvents(
    { state: "NEW", transitions: [["NEW", state.wallMs]] },
    ["start", "saved", "accept"],
    state.wallMs,
  );
  const record: Mutable<ApplicationRecord> = {
    id,
    name,
    user,
    groups,
    queue: queue.path,
    priority: allowedPriority(state, queue, priority, requester),
    type: submission.type ?? "YARN",
    tags: submission.tags ?? NONE,
    kind,
    maxAttempts: kind === "managed" ? attempts : 1,
    keepContainers: submission.keepContainers ?? false,
    state: accepted,
    transitions,
    stage: blocked ? "blocked" : "queued",
    attempt: 1,
    failures: 0,
    blacklist: NONE,
    progress: 0,
    finalStatus: "UNDEFINED",
    diagnostics: "",
    submittedMs: state.nowMs,
  };
  if (master) record.master = masterOf(state, queue, master);
  if (submission.unixAccount !== undefined) record.unixAccount = submission.unixAccount;
  if (dependencies.length > 0) record.dependencies = dependencies;
  if (rerunOf) record.rerunOf = rerunOf;
  if (submission.onHold) record.onHold = { by: user, byAdministrator: false };
  if (master && submission.plainMaster) record.plainMaster = true;
  if (lifetimeMs < Infinity) record.killAtMs = state.nowMs + lifetimeMs;
  const app = state.applications.add(id, record);
  startAttempt(state, app);
  if (kind === "masterless") {
    putAsks(state, app, asks!);
    if (app.asks.size < asks!.length) throw new Refusal("invalid-request", "Cannot submit two asks with the same id");
  }
  if (unsuccessful) failUnrun(state, app, unsuccessful);
  else if (blocked) reviewBlock(state, app);
  else if (kind === "masterless") finishIfDone(state, app);
  return id;
}

function masterOf(state: State, queue: Queue, master: NonNullable<Submission["master"]>): ApplicationRecord["master"] {
  const size = grantableSize(state, queue, master);
  const label = usableLabel(state, queue, master.label);
  return master.launch ? { size, label, launch: master.launch } : { size, label };
}

function kindOf({ master, unmanaged, asks }: Submission): ApplicationRecord["kind"] {
  if (Number(!!master) + Number(!!unmanaged) + Number(!!asks?.length) !== 1) {
    throw new Refusal("invalid-request", "Cannot submit an application: give one of master, unmanaged and asks");
  }
  return master ? "managed" : unmanaged ? "unmanaged" : "masterless";
}

function requireReserved(state: State, id: number): number {
  if (state.applications.get(id)) throw new Refusal("conflict", `Cannot submit application ${id}: it exists`);
  return requireInteger("the application number", id, 1, state.clusters.get(0)!.nextApplication - 1);
}

function lifetimeIn({ config }: Queue, askedMs: number | undefined): number {
  const lifetimeMs = askedMs === undefined ? config.defaultLifetimeMs : requireInteger("lifetimeMs", askedMs, 1);
  return Math.min(lifetimeMs, config.maximumLifetimeMs);
}

export function killApplication(state: State, id: number, diagnostics: string): void {
  const app = requireApplication(state, id);
  if (!app.over && app.record.state !== "FINISHING") conclude(state, app, "kill", "KILLED", diagnostics);
}

/** Without `requester` the target's ACLs are not consulted. */
export function moveApplication(state: State, id: number, queueName: string, requester?: Requester): void {
  const app = requireUnfinished(state, id, "move the application");
  const source = app.queue;
  const target = state.queues.find(queueName);
  if (target === source) return;
  const blocked = app.record.stage === "blocked";
  enterQueue(state, target, app.record.user, requester, blocked);
  // Or else a priority could be had in an open queue and carried over.
  allowedPriority(state, target, app.record.priority, requester);
  for (const ask of app.allAsks) {
    releaseHolds(state, ask);
    if (ask.pending > 0 || ask.live > 0) usableLabel(state, target, ask.record.label);
    if (ask.pending + ask.throttled > 0) grantableSize(state, target, ask.record.size);
  }
  for (const ask of app.asks.values()) {
    // A master can raise the count of an ask that is done.
    if (ask.pending > 0 || ask.live > 0 || app.record.kind !== "masterless") requireTimeoutFits(target, ask.record);
  }
  const started = app.containers.length > 0 || app.record.state === "RUNNING";
  const changes = { queue: target.path, stage: started || blocked ? app.record.stage : "queued" };
  settleUseOnMove(state, app.containers, () => amend(state, app, changes));
  tidyQueue(state, source);
}

/** Without `requester` the queue's ACL is not consulted. */
export function setPriority(state: State, id: number, priority: number, requester?: Requester): void {
  const app = requireUnfinished(state, id, "change the priority");
  const capped = allowedPriority(state, app.queue, priority, requester);
  if (capped === app.record.priority) return;
  amend(state, app, { priority: capped });
  // It books again by its new place in line.
  for (const ask of app.allAsks) releaseBooking(state, ask);
}

/** The queue's maximum lifetime still applies. */
export function setKillTime(state: State, id: number, killAtMs: number): void {
  const app = requireUnfinished(state, id, "change the lifetime");
  if (!(killAtMs > state.nowMs && Number.isFinite(killAtMs))) {
    throw new Refusal("invalid-request", "Cannot change the lifetime: it must end in the future");
  }
  amend(state, app, { killAtMs: Math.min(killAtMs, app.record.submittedMs + app.queue.config.maximumLifetimeMs) });
}

export function forgetApplication(state: State, id: number): void {
  const app = state.applications.get(id);
  if (!app) return;
  if (!app.over || app.containers.length > 0) throw new Refusal("conflict", "Cannot forget a running application");
  // Its dependents must learn how it ended.
  reviewBlocked(state);
  for (const container of [...app.ended]) state.containers.delete(container.record.id);
  for (const { record, reruns } of app.allAsks.toReversed()) {
    while (reruns?.size) state.reruns.delete(reruns.top()!.record.id);
    state.tallies.delete(record.id);
    state.asks.delete(record.id);
  }
  for (let number = 1; number <= app.record.attempt; number++) state.attempts.delete(attemptKey(id, number));
  state.applications.delete(id);
}
