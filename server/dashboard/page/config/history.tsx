import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ConfigHistory } from "../../../../protocol/config.ts";
import { counted } from "../../format.ts";
import { linkTo, linkWith } from "../address.ts";
import { Card, Empty, Loaded } from "../components/page.tsx";
import { type Column, Table } from "../components/table.tsx";
import { Ago } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { call } from "../session.ts";
import { FAIR_FILE } from "./draft.ts";
import { PropertyChanges } from "./plan.tsx";

/** The history changes only with the version, which reads it again at once. */
const GAP_MS = 60_000;

export function Changes({ version }: { version: string }): JSX.Element {
  const diff = useLive((signal) => call("diffConfig", { query: { to: Number(version) }, signal }), [version], GAP_MS);
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current!.focus(), [version]);
  return (
    <div ref={top} tabIndex={-1}>
      <Card title={`What version ${version} changed`} tools={<a href={linkWith({ diff: undefined })}>Close</a>}>
        <Loaded live={diff}>
          {({ properties, fairAllocations }) => {
            const changes = fairAllocations ? [...properties, { name: FAIR_FILE, ...fairAllocations }] : properties;
            return changes.length > 0 ? <PropertyChanges changes={changes} /> : <Empty title="Nothing" />;
          }}
        </Loaded>
      </Card>
    </div>
  );
}

export function History({ current }: { current: number }): JSX.Element {
  const history = useLive((signal) => call("configHistory", { signal }), [current], GAP_MS);
  const columns: readonly Column<ConfigHistory["versions"][number]>[] = [
    { title: "Version", cell: ({ version }) => version },
    { title: "When", look: "wide", cell: ({ changedAt }) => <Ago at={changedAt} /> },
    { title: "By", look: "wide clip", cell: ({ author }) => author },
    { title: "Note", look: "text fill", cell: ({ note }) => note },
    {
      title: "Changes",
      cell: ({ version, changed }) => (
        <a href={linkWith({ diff: String(version) })}>{changed > 0 ? counted(changed, "change") : "Show"}</a>
      ),
    },
    {
      title: "Roll back",
      look: "number",
      cell: ({ version }) =>
        version === current
          ? <span class="muted">In force</span>
          : (
            <a href={linkTo("config", undefined, { version: String(version) })} aria-label={`Load version ${version}`}>
              Load
            </a>
          ),
    },
  ];
  return (
    <Card title="History">
      <Loaded live={history}>
        {({ versions }) => <Table rows={versions} columns={columns} keyOf={({ version }) => version} atFirst={10} />}
      </Loaded>
    </Card>
  );
}
