import type { ComponentChildren, JSX } from "preact";
import type { ClusterInfo, PreemptionInfo } from "../../../../protocol/cluster.ts";
import { formatMemory, formatSize } from "../../format.ts";
import { sumOf } from "../../plot.ts";
import { linkTo, type Query } from "../address.ts";
import { Card, Heading, Notice } from "../components/page.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Ago, ApplicationLink, inWords, Meter, NodeLink, QueueLink } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { HowToAddNode } from "../nodes/nodes_page.tsx";
import { call } from "../session.ts";
import { PartitionFilter, QueueTree } from "./queue_tree.tsx";
import { UsageChart } from "./usage_chart.tsx";

const VICTIMS_GAP_MS = 5000;
const ROOM = { pending: "Held", used: "Used", unused: "Not used" };

const VICTIM_COLUMNS: readonly Column<PreemptionInfo>[] = [
  { title: "When", cell: ({ killedAt }) => <Ago at={killedAt} /> },
  { title: "Taken from", cell: ({ application }) => <ApplicationLink id={application} /> },
  { title: "In", look: "wide", cell: ({ queue }) => <QueueLink path={queue} /> },
  { title: "For", cell: ({ forApplication }) => <ApplicationLink id={forApplication} /> },
  { title: "Of", look: "wide", cell: ({ forQueue }) => <QueueLink path={forQueue} /> },
  { title: "Node", look: "wide", cell: ({ node }) => <NodeLink id={node} /> },
  { title: "Size", look: "wide", cell: ({ size }) => formatSize(size) },
  { title: "The room", look: "wide", cell: ({ outcome }) => ROOM[outcome] },
];

function Preemptions(): JSX.Element | null {
  const victims = useLive((signal) => call("listPreemptions", { signal }), [], VICTIMS_GAP_MS).data?.preemptions ?? [];
  if (victims.length === 0) return null;
  return (
    <Card title="Recent preemptions">
      <Table rows={victims} columns={VICTIM_COLUMNS} keyOf={({ container }) => container} atFirst={5} />
    </Card>
  );
}

function Figure(
  { name, value, rest, children }: { name: string; value: string | number; rest: string; children: ComponentChildren },
): JSX.Element {
  return (
    <div class="figure">
      <span class="muted">{name}</span>
      <span>
        <b>{value}</b> <span class="muted">{rest}</span>
      </span>
      {children}
    </div>
  );
}

function Figures({ cluster }: { cluster: ClusterInfo }): JSX.Element {
  const { total, used, applications, nodes } = cluster;
  const resource = (name: string, part: number, whole: number, format: (amount: number) => string): JSX.Element => (
    <Figure key={name} name={name} value={format(part)} rest={`of ${format(whole)}`}>
      <Meter part={part} whole={whole} label={`${name} in use`} />
    </Figure>
  );
  const healthy = nodes.RUNNING ?? 0;
  const troubled = (nodes.UNHEALTHY ?? 0) + (nodes.LOST ?? 0);
  return (
    <div class="card figures">
      {resource("Memory", used.memoryMb, total.memoryMb, formatMemory)}
      {resource("Vcores", used.vcores, total.vcores, String)}
      {Object.entries(total.resources ?? {}).filter(([, whole]) => whole > 0).map(([name, whole]) =>
        resource(name === "yarn.io/gpu" ? "GPUs" : name, used.resources?.[name] ?? 0, whole, String)
      )}
      <Figure name="Applications" value={applications.RUNNING ?? 0} rest="running">
        <a href={linkTo("applications", undefined, { show: "waiting" })}>{applications.ACCEPTED ?? 0} waiting</a>
      </Figure>
      <Figure name="Containers" value={cluster.runningContainers} rest="running">
        <span class="muted">{cluster.pendingContainers} waiting</span>
      </Figure>
      <Figure name="Nodes" value={healthy} rest={`of ${sumOf(Object.values(nodes))} in use`}>
        <a href={linkTo("nodes", undefined, { show: troubled > 0 ? "trouble" : undefined })}>
          {troubled > 0 ? `${troubled} unhealthy or lost` : "none in trouble"}
        </a>
      </Figure>
    </div>
  );
}

export function QueuesPage({ cluster, query }: { cluster: ClusterInfo; query: Query }): JSX.Element {
  const scheduler = cluster.scheduler === "fifo" ? "FIFO" : inWords(cluster.scheduler);
  return (
    <>
      <Heading title="Queues" status={<span class="muted">{scheduler} scheduler</span>}>
        <PartitionFilter />
      </Heading>
      {!cluster.nodes.RUNNING && (
        <Notice tone="warn">
          No node takes work, so nothing can start. <HowToAddNode />
        </Notice>
      )}
      <Figures cluster={cluster} />
      <QueueTree top="root" query={query} />
      <UsageChart queue="root" query={query} />
      <Preemptions />
    </>
  );
}
