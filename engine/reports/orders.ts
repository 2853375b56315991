/** An agent's orders. They are read from the container records, until its reports change those. */
import type { ApplicationRecord, AskRecord, ContainerRecord } from "../records/records.ts";
import type { Launch } from "../values/inputs.ts";
import type { Node } from "../view/mod.ts";

/** The containers that the agent is already at work on. */
export interface InHand {
  readonly launching: ReadonlySet<number>;
  readonly stopping: ReadonlySet<number>;
}

export interface OrderLimits {
  readonly containers: number;
  /** Each group has a launch, which may be large. */
  readonly launchGroups: number;
}

/** Containers of one ask that share a launch. */
export interface LaunchGroup {
  readonly app: ApplicationRecord;
  readonly ask: AskRecord;
  /** A gang's hosts, by rank. */
  readonly hosts: readonly string[] | undefined;
  readonly port: number | undefined;
  readonly launch: Launch;
  readonly containers: ContainerRecord[];
}

export interface Orders {
  readonly launch: readonly LaunchGroup[];
  readonly stop: readonly ContainerRecord[];
}

export function ordersFor(node: Node, inHand: InHand, limits: OrderLimits): Orders {
  const groups: LaunchGroup[] = [];
  const stop: ContainerRecord[] = [];
  const latestByLaunch = new Map<Launch, LaunchGroup>();
  let count = 0;
  for (const container of node.orders) {
    if (count >= limits.containers) break;
    const { record, ask, app } = container;
    if (record.state === "STOPPING") {
      if (inHand.stopping.has(record.id)) continue;
      stop.push(record);
    } else {
      if (inHand.launching.has(record.id)) continue;
      const launch = container.launch!;
      let group = latestByLaunch.get(launch);
      if (group?.ask !== ask.record) {
        if (groups.length >= limits.launchGroups) continue;
        const { hosts, port } = ask.tally;
        group = { app: app.record, ask: ask.record, hosts, port, launch, containers: [] };
        groups.push(group);
        latestByLaunch.set(launch, group);
      }
      group.containers.push(record);
    }
    count++;
  }
  return { launch: groups, stop };
}
