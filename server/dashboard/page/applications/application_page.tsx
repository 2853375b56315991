import type { JSX } from "preact";
import type { ApplicationInfo, AskInfo, AttemptInfo } from "../../../../protocol/applications.ts";
import type { ClusterInfo } from "../../../../protocol/cluster.ts";
import { formatDuration, formatSize, formatTime } from "../../format.ts";
import { linkTo, type Query } from "../address.ts";
import { Card, Facts, Heading, Loaded, Notice } from "../components/page.tsx";
import { type Column, Table } from "../components/table.tsx";
import { inWords, QueueLink, Status } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { call, signedInAs } from "../session.ts";
import { ApplicationActions } from "./actions.tsx";
import { ApplicationStatus, Progress } from "./application_table.tsx";
import { Containers } from "./containers.tsx";
import { Logs } from "./logs.tsx";
import { useExplanation, WhyItWaits } from "./waiting.tsx";
import { Timeline } from "./timeline.tsx";

const KINDS = { managed: "In the pool", unmanaged: "Outside the pool", masterless: "None" };

/** Words that a shell would split or change are quoted, so that the line shows where each argument ends. */
const commandLine = (words: readonly string[]): string =>
  words.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)).join(" ");

const ASK_COLUMNS: readonly Column<AskInfo>[] = [
  { title: "Ask", look: "clip", cell: ({ id, master, gang }) => `${master ? "master" : id}${gang ? " (gang)" : ""}` },
  { title: "Each", cell: ({ size, label }) => formatSize(size) + (label && ` on ${label}`) },
  {
    title: "Command",
    look: "text fill wide",
    cell: ({ launch }) => launch && <code class="clamp">{commandLine(launch.command)}</code>,
  },
  { title: "Wanted", look: "number", cell: ({ count }) => count },
  { title: "Waiting", look: "number", cell: ({ pending }) => pending },
  { title: "Succeeded", look: "number wide", cell: ({ succeeded }) => succeeded },
  { title: "Failed", look: "number wide", cell: ({ failed }) => failed },
];

const ATTEMPT_COLUMNS: readonly Column<AttemptInfo>[] = [
  { title: "Attempt", cell: ({ number }) => number },
  { title: "State", cell: ({ state }) => <Status state={state} /> },
  { title: "Began", look: "wide", cell: ({ startedAt }) => formatTime(startedAt) },
  {
    title: "Master",
    look: "clip",
    cell: ({ host, trackingUrl }) =>
      /^https?:\/\//i.test(trackingUrl) ? <a href={trackingUrl} rel="noreferrer">{trackingUrl}</a> : host,
  },
  { title: "Diagnostics", look: "text fill", cell: ({ diagnostics }) => diagnostics },
];

function Summary({ app }: { app: ApplicationInfo }): JSX.Element {
  const counts = Object.entries(app.containers).filter(([, count]) => count > 0);
  return (
    <Card title="Summary" tools={<Progress app={app} />}>
      <Facts
        facts={{
          "User": <a href={linkTo("applications", undefined, { user: app.user })}>{app.user}</a>,
          "Queue": <QueueLink path={app.queue} />,
          "Priority": app.priority,
          "Holds": app.containers.running > 0 && formatSize(app.used),
          "Containers": counts.map(([stage, count]) => `${count} ${stage.replace("pending", "waiting")}`).join(", "),
          "Used so far": `${formatDuration(app.vcoreSeconds * 1000)} of a vcore, ` +
            `${formatDuration(app.memorySeconds / 1024 * 1000)} of a GiB`,
          "Exit status": app.exitCode,
          "Master": KINDS[app.kind],
          "Type": app.type,
          "Tags": app.tags.join(", "),
        }}
      />
    </Card>
  );
}

function Application(
  { app, query, cluster }: { app: ApplicationInfo; query: Query; cluster: ClusterInfo },
): JSX.Element {
  const explanation = useExplanation(app, cluster.configVersion);
  const over = app.endedAt !== undefined;
  const above = (
    <>
      <a href={linkTo("applications")}>Applications</a> / {app.id}
    </>
  );
  return (
    <>
      <Heading title={app.name} above={above} status={<ApplicationStatus app={app} />}>
        {!over && !signedInAs("viewer") && <ApplicationActions app={app} />}
      </Heading>
      {app.diagnostics && (
        <Notice tone={app.finalStatus === "FAILED" ? "bad" : "idle"}>
          {over && <strong>{`${inWords(app.finalStatus)}. `}</strong>}
          {app.diagnostics}
        </Notice>
      )}
      {app.waiting && <WhyItWaits reason={app.waiting} explanation={explanation} />}
      {explanation.error && <Notice tone="warn">{explanation.error.message}</Notice>}
      <div class="columns">
        <Summary app={app} />
        <Timeline app={app} reasons={explanation.data?.history ?? []} />
      </div>
      <Logs key={`${query.container} ${query.stream}`} application={app.id} query={query} />
      <Containers application={app.id} query={query} />
      {app.asks.length > 0 && (
        <Card title="Asks">
          <Table rows={app.asks} columns={ASK_COLUMNS} keyOf={({ id }) => id} atFirst={10} />
        </Card>
      )}
      {app.kind !== "masterless" && app.attempts.length > 0 && (
        <Card title="Attempts">
          <Table rows={app.attempts} columns={ATTEMPT_COLUMNS} keyOf={({ id }) => id} />
        </Card>
      )}
    </>
  );
}

export function ApplicationPage({ id, ...rest }: { id: string; query: Query; cluster: ClusterInfo }): JSX.Element {
  const live = useLive((signal) => call("getApplication", { id, signal }), []);
  return <Loaded live={live}>{(app) => <Application app={app} {...rest} />}</Loaded>;
}
