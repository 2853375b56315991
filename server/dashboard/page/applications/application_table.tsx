import type { JSX } from "preact";
import type { ApplicationState } from "../../../../engine/host.ts";
import type { ApplicationSummary } from "../../../../protocol/applications.ts";
import { formatDuration, formatMemory, formatPercent } from "../../format.ts";
import { type Column, Table } from "../components/table.tsx";
import { Ago, ApplicationLink, inWords, Meter, numberOf, QueueLink, Status } from "../components/values.tsx";

export const STATES_OF: Readonly<Record<string, readonly ApplicationState[]>> = {
  active: ["ACCEPTED", "RUNNING", "FINISHING", "KILLING"],
  waiting: ["ACCEPTED"],
  running: ["RUNNING", "FINISHING"],
  finished: ["FINISHED"],
  failed: ["FAILED"],
  killed: ["KILLED"],
};

/** People ask whether it waits and whether it worked, which Hadoop's `ACCEPTED` and `FINISHED` do not say. */
export function ApplicationStatus(
  { app: { state, finalStatus, containers } }: { app: ApplicationSummary },
): JSX.Element {
  if (state === "ACCEPTED") {
    return containers.running > 0 ? <Status state="STARTING" tone="busy" /> : <Status state="WAITING" />;
  }
  return <Status state={state === "FINISHED" && finalStatus !== "UNDEFINED" ? finalStatus : state} />;
}

export function Progress({ app: { progress } }: { app: ApplicationSummary }): JSX.Element {
  return (
    <span class="progress">
      <Meter part={progress} label="Progress" />
      <span>{formatPercent(Math.floor(progress * 100))}</span>
    </span>
  );
}

function holding({ containers, used, startedAt, endedAt }: ApplicationSummary): JSX.Element | string {
  if (containers.running > 0) return `${containers.running} · ${formatMemory(used.memoryMb)}`;
  return <span class="muted">{startedAt && endedAt ? `ran ${formatDuration(endedAt - startedAt)}` : "–"}</span>;
}

const COLUMNS: readonly Column<ApplicationSummary>[] = [
  { title: "Name", look: "text fill", cell: ({ id, name }) => <ApplicationLink id={id} name={name} /> },
  {
    title: "State",
    cell: (app) => (
      <>
        <ApplicationStatus app={app} />
        {app.waiting && <small class="muted" title={app.waiting.text}>{inWords(app.waiting.code)}</small>}
      </>
    ),
  },
  { title: "Id", look: "wide muted", cell: ({ id }) => numberOf(id) },
  { title: "User", look: "wide clip", cell: ({ user }) => user },
  { title: "Queue", look: "clip", cell: ({ queue }) => <QueueLink path={queue} /> },
  { title: "Progress", look: "wide", cell: (app) => <Progress app={app} /> },
  { title: "Containers", look: "number wide", cell: holding },
  { title: "Submitted", look: "number wide", cell: ({ submittedAt }) => <Ago at={submittedAt} /> },
];

export function ApplicationTable(
  { rows, empty }: { rows: readonly ApplicationSummary[]; empty: JSX.Element },
): JSX.Element {
  return <Table rows={rows} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />;
}
