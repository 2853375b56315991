import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { QueueSummary } from "../../../../protocol/cluster.ts";
import { formatMemory, formatPercent } from "../../format.ts";
import { linkTo, type Query } from "../address.ts";
import { SelectFilter, TextFilter } from "../components/filters.tsx";
import { Card, Empty, Loaded } from "../components/page.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Status, withoutRoot } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { call } from "../session.ts";

/** A larger tree starts with only its first level open. */
const MOST_UNFOLDED = 60;
const LABELS_GAP_MS = 10_000;

export function ShareBar({ queue }: { queue: QueueSummary }): JSX.Element {
  const { usedPercent: used, guaranteedPercent: guaranteed, maximumPercent: maximum } = queue;
  const words = `${formatPercent(used)} used, ${formatPercent(guaranteed)} guaranteed, ${
    formatPercent(maximum)
  } at most`;
  const upTo = (percent: number): JSX.CSSProperties => ({ width: `${Math.min(100, percent)}%` });
  return (
    <span class="share" role="img" aria-label={words} title={words}>
      <i class="maximum" style={upTo(maximum)} />
      <i class="guaranteed" style={upTo(guaranteed)} />
      <i class="borrowed" style={upTo(used)} />
      <i class="used" style={upTo(Math.min(used, guaranteed))} />
    </span>
  );
}

export function ShareLegend(): JSX.Element {
  return (
    <div class="legend">
      {["used", "borrowed", "guaranteed", "maximum"].map((part) => (
        <span key={part}>
          <i class={part} /> {part}
        </span>
      ))}
    </div>
  );
}

export function PartitionFilter(): JSX.Element | null {
  const labels = useLive((signal) => call("listLabels", { signal }), [], LABELS_GAP_MS).data?.labels ?? [];
  if (labels.length === 0) return null;
  const options = labels.map(({ name }) => [name, `Label ${name}`] as const);
  return <SelectFilter name="label" label="Partition" options={[["", "Unlabelled nodes"], ...options]} />;
}

const orDash = (amount: number, text: string | number = amount): JSX.Element =>
  amount > 0 ? <>{text}</> : <span class="muted">–</span>;

const MEASURES: readonly Column<QueueSummary>[] = [
  { title: "Share of the partition", look: "fill", cell: (queue) => <ShareBar queue={queue} /> },
  { title: "Used", look: "number", cell: ({ usedPercent }) => orDash(usedPercent, formatPercent(usedPercent)) },
  { title: "Guaranteed", look: "number wide", cell: (queue) => formatPercent(queue.guaranteedPercent) },
  { title: "Maximum", look: "number wide", cell: (queue) => formatPercent(queue.maximumPercent) },
  { title: "Applications", look: "number wide", cell: (q) => orDash(q.activeApplications + q.pendingApplications) },
  {
    title: "Waiting for",
    look: "number wide",
    cell: ({ pending: { memoryMb } }) => orDash(memoryMb, formatMemory(memoryMb)),
  },
];

function Tree({ queues, top, query }: { queues: readonly QueueSummary[]; top: string; query: Query }): JSX.Element {
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const find = query.find?.toLowerCase();
  const below = queues.filter(({ path }) => path === top || path.startsWith(`${top}.`));
  const isOpen = (path: string): boolean => chosen.get(path) ?? (path === top || below.length <= MOST_UNFOLDED);
  const depths = new Map([[top, 0]]);
  for (const { path, parent = "" } of below) {
    if (depths.has(parent) && isOpen(parent)) depths.set(path, depths.get(parent)! + 1);
  }
  const rows = below.filter(({ path }) => find ? path.toLowerCase().includes(find) : depths.has(path));

  const nameOf = ({ path, name, leaf, state }: QueueSummary): JSX.Element => (
    <span class="branch" style={{ "--depth": find ? 0 : depths.get(path) }}>
      {!leaf && !find && (
        <button
          type="button"
          aria-label={`Queues under ${path}`}
          aria-expanded={isOpen(path)}
          onClick={() => setChosen(new Map(chosen).set(path, !isOpen(path)))}
        />
      )}
      <a href={linkTo("queues", path, { label: query.label })} title={path}>{find ? withoutRoot(path) : name}</a>
      {state !== "RUNNING" && <Status state={state} />}
    </span>
  );
  return (
    <Table
      rows={rows}
      columns={[{ title: "Queue", cell: nameOf }, ...MEASURES]}
      keyOf={({ path }) => path}
      empty={<Empty title="No queue has this in its path" />}
    />
  );
}

/** The queue `top` and those below it, in the partition that the address names. */
export function QueueTree({ top, query }: { top: string; query: Query }): JSX.Element {
  const { label } = query;
  const list = useLive((signal) => call("listQueues", { query: { label }, signal }), [label]);
  const tools = (
    <>
      <ShareLegend />
      <TextFilter name="find" label="Find a queue" />
    </>
  );
  return (
    <Card title="Queue tree" tools={tools}>
      <Loaded live={list}>{({ queues }) => <Tree queues={queues} top={top} query={query} />}</Loaded>
    </Card>
  );
}
