import { limitsOf } from "../commands/queue_entry.ts";
import type { Core } from "../core/core.ts";
import { dominantShare, type ReadonlyVector, type Size, zeros } from "../values/resources.ts";
import type { Application } from "../state/entities.ts";
import type { Member, Queue, Share } from "../state/queue.ts";

export interface UserReport {
  readonly name: string;
  readonly weight: number;
  readonly used: Size;
  readonly masterUsed: Size;
  /** Absent where the scheduler has no such limit. */
  readonly limit?: Size;
  readonly masterLimit?: Size;
  readonly activeApplications: number;
  readonly pendingApplications: number;
  /** Whether the user asks for more. */
  readonly active: boolean;
}

/** A queue in one partition. Fractions are from 0 to 1. */
export interface QueueReport {
  readonly path: string;
  readonly label: string;
  readonly state: "RUNNING" | "STOPPED" | "DRAINING";
  /** Of the parent. */
  readonly capacity: number;
  readonly maximumCapacity: number;
  /** Of the partition. */
  readonly absoluteCapacity: number;
  readonly absoluteMaximumCapacity: number;
  readonly absoluteUsedCapacity: number;
  /** Of the guarantee. */
  readonly usedCapacity: number;
  readonly guaranteed: Size;
  readonly maximum: Size;
  /** By containers alone: `reserved` is not in it. */
  readonly used: Size;
  readonly reserved: Size;
  readonly pending: Size;
  readonly masterUsed: Size;
  /** Over all partitions, like the counts that follow. */
  readonly containers: number;
  readonly applications: number;
  readonly activeApplications: number;
  readonly pendingApplications: number;
  /** For a leaf. Infinity where there is no limit. */
  readonly maxApplications?: number;
  readonly maxApplicationsPerUser?: number;
  readonly masterLimit?: Size;
  readonly userMasterLimit?: Size;
  readonly users: readonly UserReport[];
}

const less = (a: ReadonlyVector, b: ReadonlyVector): number[] => a.map((amount, type) => amount - b[type]);

function shareOf({ state }: Core, queue: Queue, label: string): Share {
  const partition = state.partition(label);
  state.refreshEntitlements();
  return partition.share(queue);
}

export function describeQueue(core: Core, queue: Queue, label: string): QueueReport {
  const { state } = core;
  const share = shareOf(core, queue, label);
  const { guaranteed, maximum, ...fractions } = share.entitlement;
  const absoluteUsedCapacity = dominantShare(less(share.used, share.held), share.partition.total, state.counted);
  const owed = dominantShare(guaranteed, share.partition.total, state.counted);
  const size = (vector: ReadonlyVector | undefined): Size | undefined => vector && state.toSize(vector);
  const policy = queue.config.leaf ? core.dispatcher.tree?.policy : undefined;
  const limits = queue.config.leaf ? limitsOf(state, queue) : undefined;
  const none = zeros(share.used.length);
  return {
    path: queue.path,
    label,
    state: queue.draining ? "DRAINING" : queue.config.state,
    ...fractions,
    absoluteUsedCapacity,
    usedCapacity: owed > 0 ? absoluteUsedCapacity / owed : 0,
    guaranteed: state.toSize(guaranteed),
    maximum: state.toSize(maximum),
    used: state.toSize(less(share.used, share.held)),
    reserved: state.toSize(share.held),
    pending: state.toSize(share.pending),
    masterUsed: state.toSize(policy?.masterUsed?.(share) ?? share.masterUsed),
    containers: queue.containers,
    applications: queue.applications,
    activeApplications: queue.admitted,
    pendingApplications: queue.applications - queue.admitted,
    maxApplications: limits?.queue.value,
    maxApplicationsPerUser: limits?.user.value,
    masterLimit: size(policy?.masterLimit?.(share)),
    userMasterLimit: size(policy?.userMasterLimit?.(share, 1)),
    users: Array.from(queue.users.values(), (user) => {
      const member = user.members.find((each) => each.share === share);
      return {
        name: user.name,
        weight: user.weight,
        used: state.toSize(member?.used ?? none),
        masterUsed: state.toSize(member?.masterUsed ?? none),
        limit: size(member && policy?.userLimit?.(member)),
        masterLimit: size(policy?.userMasterLimit?.(share, user.weight)),
        activeApplications: user.admitted,
        pendingApplications: user.applications - user.admitted,
        active: user.demand > 0,
      };
    }),
  };
}

/** How much more the application could get in its queue's default partition, if nobody else asked. */
export function headroom(core: Core, app: Application): Size {
  const { state } = core;
  const leaf = shareOf(core, app.queue, app.queue.config.defaultLabel);
  const member: Member | undefined = app.countedIn?.members.find(({ share }) => share === leaf);
  const room = leaf.partition.total.slice();
  const bound = (limit: ReadonlyVector, used: ReadonlyVector, types: number): void => {
    for (let type = 0; type < types; type++) room[type] = Math.max(0, Math.min(room[type], limit[type] - used[type]));
  };
  for (let share: Share | undefined = leaf; share; share = share.parent) {
    bound(share.entitlement.maximum, share.used, room.length);
  }
  const userLimit = member && core.dispatcher.tree?.policy.userLimit?.(member);
  if (userLimit) bound(userLimit, member.used, state.counted);
  return state.toSize(room);
}
