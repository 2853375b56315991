/** Turns a blocker into a reason for people. */
import { formatApplicationId } from "../values/ids.ts";
import { GPU_TYPE, MEMORY, type ReadonlyVector, VCORES } from "../values/resources.ts";
import { needOf } from "../limits/hard.ts";
import { whyAvoided } from "../placement/avoidance.ts";
import { tagKeysOf } from "../values/constraints.ts";
import { placesToHold } from "../holds/gang_places.ts";
import type { Ask } from "../state/entities/entities.ts";
import type { Queue } from "../state/entities/queues.ts";
import type { State } from "../state/state.ts";
import type { Blocker, Cause } from "./blocker.ts";
import { holderOf, holdersIn } from "./holders.ts";
import { bindingShare, tunablesFor } from "./tunables.ts";
import type { WaitReason } from "./types.ts";

type Facts = Omit<WaitReason, "code" | "holders" | "waitingHelps"> & Partial<WaitReason>;
type CauseOf<Code> = Extract<Cause, { code: Code }>;

const NODES_NAMED = 3;
const NAME_CHARACTERS = 80;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function amountText(state: State, type: number, amount: number): string {
  if (type === MEMORY) return `${amount} MiB of memory`;
  const { name, units } = state.config.resourceTypes[type];
  return type === VCORES
    ? counted(amount, "vcore")
    : name === GPU_TYPE
    ? counted(amount, "GPU")
    : `${amount}${units} of ${name}`;
}

export function sizeText(state: State, size: ReadonlyVector): string {
  return size.flatMap((amount, type) => amount > 0 && type < state.counted ? [amountText(state, type, amount)] : [])
    .join(", ");
}

export const labelText = (label: string): string => label === "" ? "" : ` with the label "${label}"`;

/** A reason ends up in other users' logs and records, so the name in it is kept short and on one line. */
function titled(application: string, name: string): string {
  const shown = name.length > NAME_CHARACTERS ? `${name.slice(0, NAME_CHARACTERS)}…` : name;
  return `${application} (${shown.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ")})`;
}

const nameOf = (state: State, { app: { record } }: Ask): string =>
  titled(formatApplicationId(state.clusterId, record.id), record.name);

function numbers(
  state: State,
  { type, limit, used, needed }: { type: number; limit: number; used: number; needed: number },
): Partial<Facts> {
  return { resource: state.config.resourceTypes[type].name, limit, used, needed };
}

export function describeBlocker(state: State, blocker: Blocker): WaitReason {
  const { holders = [], waitingHelps = true, ...facts } = factsOf(state, blocker);
  const property = facts.property ?? tunablesFor(state, blocker)[0]?.property;
  const [largest] = holders;
  const sentences = [
    facts.text,
    property && `The setting is ${property}.`,
    largest && blocker.cause.code !== "behind" && `The largest holder is ${titled(largest.application, largest.name)}.`,
    !waitingHelps && "Waiting cannot help.",
  ];
  const text = sentences.filter(Boolean).join(" ");
  return { code: blocker.cause.code, ...facts, ...(property && { property }), text, holders, waitingHelps };
}

function factsOf(state: State, blocker: Blocker): Facts {
  const { cause, ask, leaf } = blocker;
  switch (cause.code) {
    case "running-limit":
      return runningLimit(state, cause, ask);
    case "master-share":
    case "user-master-share":
      return masterShare(state, cause, blocker);
    case "user-limit":
      return userLimit(state, cause, blocker);
    case "queue-maximum":
      return queueMaximum(state, cause);
    case "no-usable-node":
      return noUsableNode(state, cause.label, leaf.queue);
    case "too-large":
      return tooLarge(state, cause, blocker);
    case "no-room":
      return noRoom(state, blocker);
    case "constraint":
      return constraint(state, cause, blocker);
    case "avoided-nodes":
      return avoidedNodes(state, cause, blocker);
    case "label-access":
      return {
        text: `The queue ${leaf.queue.path} may not use the label "${cause.label}".`,
        queue: leaf.queue.path,
        waitingHelps: false,
      };
    case "preempting":
      return {
        text: `Containers are being preempted for it, and their space is held on ${counted(ask.holds.length, "node")}.`,
      };
    case "locality":
      return { text: "It waits a moment for room on its preferred nodes before it takes another." };
    case "behind": {
      const { first } = cause;
      const text = `The free space is kept for ${nameOf(state, first)}, which is ahead of it and needs ${
        sizeText(state, needOf(first))
      }.`;
      return { text, queue: first.app.queue.path, holders: [holderOf(state, first.app, first.app.used)] };
    }
    case "unacknowledged-ends": {
      const used = ask.app.unacknowledgedEnds;
      const text = `Its master has not acknowledged the ends of ${
        counted(used, "container")
      }, and gets no more until it does.`;
      return { text, resource: "containers", used };
    }
    case "plug-in":
      return { text: `No limit stops it, but the scheduler "${state.config.scheduler}" has not chosen it.` };
    case "next-turn":
      return { text: "No limit stops it: it starts when the scheduler next looks at a node with room." };
  }
}

function runningLimit(state: State, { queue, limit, used }: CauseOf<"running-limit">, { app: { record } }: Ask): Facts {
  const who = queue ? `The queue ${queue.path}` : `The user ${record.user}`;
  return {
    text: `${who} runs ${counted(used, "application")}, and may run ${limit.value} at once.`,
    ...(queue && { queue: queue.path }),
    resource: "applications",
    limit: limit.value,
    used,
    needed: 1,
    holders: holdersIn(state, queue ? { queue } : { queue: state.queues.root, user: record.user }),
    waitingHelps: limit.value > 0,
  };
}

function masterShare(
  state: State,
  cause: CauseOf<"master-share" | "user-master-share">,
  { leaf, ask }: Blocker,
): Facts {
  const { type, limit, used, needed } = cause;
  const { queue, partition: { label } } = leaf;
  const user = cause.code === "user-master-share" ? ask.app.record.user : undefined;
  return {
    text:
      `The application masters${user ? ` of ${user}` : ""} in ${queue.path} may take ${
        amountText(state, type, limit)
      } ` +
      `together; ${used} is taken, and its master needs ${needed}.`,
    queue: queue.path,
    ...numbers(state, cause),
    holders: holdersIn(state, { queue, label, user, type, mastersOnly: true }),
    // The Capacity scheduler starts a queue's first master whatever its size; Fair does not.
    waitingHelps: used > 0 || !queue.config.fair || state.queues.root.containers > 0,
  };
}

function userLimit(
  state: State,
  cause: CauseOf<"user-limit">,
  { leaf: { queue, partition: { label } }, ask }: Blocker,
): Facts {
  const { type, limit, used, needed, userUsage: { user }, byFactor, hopeless } = cause;
  const why = byFactor ? "" : `, while ${queue.activeUsers} users share the queue`;
  const gang = ask.record.gang ? `, and its gang needs ${needed} more` : "";
  return {
    text: `The user ${user.name} may take ${
      amountText(state, type, limit)
    } in ${queue.path}${why}, and holds ${used}${gang}.`,
    queue: queue.path,
    ...numbers(state, cause),
    holders: holdersIn(state, { queue, label, type, user: user.name }),
    waitingHelps: !hopeless,
  };
}

function queueMaximum(state: State, cause: CauseOf<"queue-maximum">): Facts {
  const { type, limit, needed } = cause;
  const queueUsage = bindingShare(cause.queueUsage);
  const { queue, partition: { label } } = queueUsage;
  const used = queueUsage === cause.queueUsage ? cause.used : queueUsage.used[type];
  const { property } = queue.config.partition(label).maximumCapacity;
  const where = label === "" ? "" : ` on the label "${label}"`;
  const text = property.endsWith(".capacity")
    ? `The queue ${queue.path} has no capacity${where}.`
    : `The queue ${queue.path} may take ${
      amountText(state, type, limit)
    }${where}; ${used} is taken, and it needs ${needed}.`;
  const holders = holdersIn(state, { queue, label, type });
  return {
    text,
    property,
    queue: queue.path,
    ...numbers(state, { ...cause, used }),
    holders,
    waitingHelps: needed <= limit,
  };
}

/** The highest queue, from root to `queue`, that may take nothing of the label's nodes however many there are. */
function closedQueue(queue: Queue | undefined, label: string): Queue | undefined {
  if (!queue) return undefined;
  const most = queue.config.partition(label).maximumCapacity.value;
  return closedQueue(queue.parent, label) ?? (most.mode === "percent" && most.percent === 0 ? queue : undefined);
}

function noUsableNode(state: State, label: string, leaf: Queue): Facts {
  const nodes = [...state.nodes.values()].map(({ record }) => record).filter((record) => record.label === label);
  const named = nodes.slice(0, NODES_NAMED).map(({ id, state, healthReport }) =>
    `${id} is ${state}${healthReport && ` (${healthReport})`}`
  );
  const why = nodes.length === 0 ? "none has joined" : named.join("; ");
  const text = `0 of ${nodes.length} nodes usable${labelText(label)}: ${why}.`;
  const counts = { resource: "nodes", limit: nodes.length, used: 0, needed: 1 };
  const closed = closedQueue(leaf, label);
  if (!closed) return { text: `${text} It starts by itself once one is.`, ...counts };
  const { property } = closed.config.partition(label).maximumCapacity;
  const more = `The queue ${closed.path} has no capacity on such nodes either.`;
  return { text: `${text} ${more}`, ...counts, queue: closed.path, property, waitingHelps: false };
}

function tooLarge(state: State, { label, slots, needed }: CauseOf<"too-large">, { ask, leaf }: Blocker): Facts {
  const size = sizeText(state, ask.size);
  if (slots > 0) {
    const text = `Its gang needs ${needed} containers of ${size} at once, and the usable nodes${
      labelText(label)
    } hold ${slots} when empty.`;
    return { text, resource: "containers", limit: slots, needed, waitingHelps: false };
  }
  const capacities = [...leaf.partition.nodeSizes.keys()];
  const largest = ask.size.map((_, type) => capacities.reduce((most, capacity) => Math.max(most, capacity[type]), 0));
  const type = ask.size.findIndex((amount, type) => type < state.counted && amount > largest[type]);
  const text = `No usable node${labelText(label)} is large enough for a container of ${size}`;
  if (type < 0) return { text: `${text}.`, waitingHelps: false };
  const facts = numbers(state, { type, limit: largest[type], used: 0, needed: ask.size[type] });
  return { text: `${text}: the largest has ${amountText(state, type, largest[type])}.`, ...facts, waitingHelps: false };
}

function noRoom(state: State, { ask, leaf: { partition } }: Blocker): Facts {
  const { total, label } = partition;
  const { used, held } = partition.usageOf(state.queues.root);
  const need = needOf(ask);
  const leftAfter = (type: number): number => (total[type] - used[type] + held[type]) / need[type];
  let type = MEMORY;
  for (let each = 1; each < state.counted; each++) if (need[each] > 0 && leftAfter(each) < leftAfter(type)) type = each;
  const taken = used[type] - held[type];
  const what = ask.record.gang ? `its gang of ${ask.pending} containers, each` : "a container";
  const reserved = ask.holds.length > 0 ? ` It has reserved space on ${counted(ask.holds.length, "node")}.` : "";
  const others = held[type] > ask.held * ask.size[type] ? " Free space is reserved for others." : "";
  return {
    text: `The nodes${labelText(label)} have no room for ${what} of ${sizeText(state, ask.size)}: ` +
      `${taken} of their ${amountText(state, type, total[type])} is in use.${reserved || others}`,
    ...numbers(state, { type, limit: total[type], used: taken, needed: need[type] }),
    holders: holdersIn(state, { queue: state.queues.root, label, type }),
  };
}

const AVOIDED_SINCE = {
  job: "keeps failing this job",
  task: "has failed it before",
  suspect: "runs another task that, like this one, has lost its node twice and may be the cause",
};

function avoidedNodes(state: State, { nodes }: CauseOf<"avoided-nodes">, { ask, leaf }: Blocker): Facts {
  const named = nodes.slice(0, NODES_NAMED).map((node) =>
    `${node.record.id} ${AVOIDED_SINCE[whyAvoided(state, ask, node)!]}`
  );
  return {
    text: `It avoids ${counted(nodes.length, "node")} with room, and waits for room elsewhere: ${named.join("; ")}.`,
    holders: holdersIn(state, { queue: state.queues.root, label: leaf.partition.label }),
  };
}

function constraint(state: State, { eligible }: CauseOf<"constraint">, { ask, leaf: { partition } }: Blocker): Facts {
  const { record, app } = ask;
  const rules = [
    record.constraint && `its constraint ${record.constraint}`,
    record.strict &&
    `its strict choice of ${[...record.nodes ?? [], ...record.racks ?? []].slice(0, NODES_NAMED).join(", ")}`,
    app.blacklist && "its blacklist",
  ].filter(Boolean).join(" and ");
  const nodes = partition.tree.size;
  const tags = ask.constraint ? tagKeysOf(ask.constraint) : [];
  const tooFew = record.gang && eligible > 0 && !tags.some((key) => state.tags.counts.has(key)) &&
    !placesToHold(state, ask, partition);
  const room = eligible === 0
    ? ""
    : record.gang
    ? `, which cannot take its whole gang ${tooFew ? "even when empty" : "now"}`
    : ", and none of those has room";
  const text = `Of ${counted(nodes, "usable node")}, ${eligible} ${
    eligible === 1 ? "passes" : "pass"
  } ${rules}${room}.`;
  const holders = eligible > 0 && !tooFew ? holdersIn(state, { queue: state.queues.root, label: partition.label }) : [];
  return {
    text,
    resource: "nodes",
    limit: eligible,
    needed: 1,
    holders,
    waitingHelps: eligible > 0 ? !tooFew : tags.length > 0,
  };
}
