import type { JSX } from "preact";
import type { NodeInfo } from "../../../../protocol/cluster.ts";
import { formatMemory, formatTime } from "../../format.ts";
import { linkTo, type Query } from "../address.ts";
import { Tabs, TextFilter } from "../components/filters.tsx";
import { Empty, Heading, Loaded } from "../components/page.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Meter, NodeLink, Status } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { call } from "../session.ts";

const NODES_GAP_MS = 2000;
const GPU = "yarn.io/gpu";

export function HowToAddNode(): JSX.Element {
  return (
    <>
      <code>heddle nodes add</code> prints the command that makes a machine a node.
    </>
  );
}

export function NodeStatus({ node: { state } }: { node: NodeInfo }): JSX.Element {
  return <Status state={state === "RUNNING" ? "HEALTHY" : state} />;
}

function load(name: string, part: number, whole: number, format: (amount: number) => string): JSX.Element {
  return (
    <span class="load">
      <span>
        {format(part)} <span class="muted">of {format(whole)}</span>
      </span>
      <Meter part={part} whole={whole} label={`${name} held`} />
    </span>
  );
}

const COLUMNS: readonly Column<NodeInfo>[] = [
  { title: "Node", look: "text", cell: ({ id }) => <NodeLink id={id} /> },
  {
    title: "State",
    cell: (node) => (
      <>
        <NodeStatus node={node} />
        {node.drainDeadlineAt !== undefined && <small class="muted">until {formatTime(node.drainDeadlineAt)}</small>}
        {node.healthReport && <small class="muted" title={node.healthReport}>{node.healthReport}</small>}
      </>
    ),
  },
  { title: "Label", look: "wide clip", cell: ({ label }) => label || <span class="muted">–</span> },
  { title: "Rack", look: "wide clip", cell: ({ rack }) => rack },
  { title: "Memory", cell: ({ used, size }) => load("Memory", used.memoryMb, size.memoryMb, formatMemory) },
  { title: "Vcores", look: "wide", cell: ({ used, size }) => load("Vcores", used.vcores, size.vcores, String) },
  {
    title: "GPUs",
    look: "wide",
    cell: ({ used, size }) =>
      size.resources?.[GPU]
        ? load("GPUs", used.resources?.[GPU] ?? 0, size.resources[GPU], String)
        : <span class="muted">–</span>,
  },
  { title: "Containers", look: "number wide", cell: ({ containers }) => containers },
];

function matches({ id, host, rack, label, state }: NodeInfo, { find = "", show }: Query): boolean {
  const group = state === "RUNNING" ? "healthy" : state === "UNHEALTHY" || state === "LOST" ? "trouble" : "out";
  return (!show || show === group) && [id, host, rack, label].join("\n").toLowerCase().includes(find.toLowerCase());
}

export function NodesPage({ query }: { query: Query }): JSX.Element {
  const list = useLive((signal) => call("listNodes", { signal }), [], NODES_GAP_MS);
  const none = (
    <Empty title="The pool has no nodes yet">
      <HowToAddNode />
    </Empty>
  );
  const unmatched = (
    <Empty title="No node matches">
      <a href={linkTo("nodes")}>Clear the filters</a>
    </Empty>
  );
  return (
    <>
      <Heading title="Nodes" />
      <section class="card" aria-label="Nodes">
        <header>
          <Tabs
            name="show"
            label="State"
            options={[["", "All"], ["healthy", "Healthy"], ["trouble", "In trouble"], ["out", "Out of use"]]}
          />
          <div class="tools">
            <TextFilter name="find" label="Name, rack or label" />
          </div>
        </header>
        <Loaded live={list}>
          {({ nodes }) => (
            <Table
              rows={nodes.filter((node) => matches(node, query))}
              columns={COLUMNS}
              keyOf={({ id }) => id}
              empty={nodes.length === 0 ? none : unmatched}
            />
          )}
        </Loaded>
      </section>
    </>
  );
}
