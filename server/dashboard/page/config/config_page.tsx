import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ConfigPlan } from "../../../../engine/mod.ts";
import { type Query, setQuery } from "../address.ts";
import { useCell } from "../cell.ts";
import { useAction } from "../components/action.tsx";
import { Empty, Heading, Notice } from "../components/page.tsx";
import { refresh } from "../live.ts";
import { call, signedInAs } from "../session.ts";
import { beginDraft, type Draft, draft, isEdited } from "./draft.ts";
import { Editor } from "./editor.tsx";
import { Changes, History } from "./history.tsx";
import { Plan } from "./plan.tsx";

interface Props {
  /** The version in force. */
  readonly current: number;
  readonly query: Query;
}

const REPLACE_EDITS = "Replace what you have changed in the editor?";

function Workbench({ current, query }: Props): JSX.Element {
  const open = useCell(draft);
  const edited = open !== undefined && isEdited(open);
  const [planned, setPlanned] = useState<{ of: Draft; plan: ConfigPlan }>();
  const [applied, setApplied] = useState<number>();
  const { run, busy, failure } = useAction();

  async function plan(): Promise<void> {
    const of = draft.value!;
    setPlanned({ of, plan: await call("planConfig", { body: { files: of.files } }) });
  }
  async function apply({ files, base }: Draft, note: string): Promise<void> {
    const { version } = await call("applyConfig", { body: { files, ifVersion: base, note: note || undefined } });
    await beginDraft();
    setApplied(version);
    refresh();
  }

  useEffect(() => {
    const { version, set } = query;
    if (version || set) {
      setQuery({ version: undefined, set: undefined });
      if (!edited || confirm(REPLACE_EDITS)) run(() => beginDraft({ version, set }).then(plan));
    } else if (!busy && !edited && (!open || open.base < current)) run(beginDraft);
  }, [query.version, query.set, current, edited]);

  return (
    <>
      <Heading
        title="Configuration"
        status={<span class="muted">version {current}{edited && ", with your changes"}</span>}
      >
        <button type="button" disabled={!edited || busy} onClick={() => confirm(REPLACE_EDITS) && run(beginDraft)}>
          Discard
        </button>
        <button type="button" class="primary" disabled={!edited || busy} onClick={() => run(plan)}>Plan</button>
      </Heading>
      {busy && edited && <p class="muted loading" role="status">Working…</p>}
      {failure && <Notice tone="bad">{failure}</Notice>}
      {applied === open?.base && applied && !edited && <Notice tone="good">Version {applied} is in force.</Notice>}
      {edited && open.base < current && (
        <Notice tone="warn">
          You began from version {open.base}, and version {current}{" "}
          has been applied since. Yours would undo it, so it will be refused: copy your changes, discard, and make them
          again.
        </Notice>
      )}
      {open && planned?.of === open && <Plan plan={planned.plan} apply={(note) => apply(open, note)} />}
      {open && <Editor files={open.files} onChange={(files) => draft.value = { ...open, files }} />}
      <History current={current} />
      {query.diff && <Changes version={query.diff} />}
    </>
  );
}

export function ConfigPage(props: Props): JSX.Element {
  if (signedInAs("admin")) return <Workbench {...props} />;
  return (
    <>
      <Heading title="Configuration" />
      <div class="card">
        <Empty title="Only administrators may read and change the configuration">
          Each queue's page shows its limits.
        </Empty>
      </div>
    </>
  );
}
