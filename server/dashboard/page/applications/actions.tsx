import type { JSX } from "preact";
import type { ApplicationSummary } from "../../../../protocol/applications.ts";
import { Answer, Confirmed } from "../components/action.tsx";
import { withoutRoot } from "../components/values.tsx";
import { useLive } from "../live.ts";
import { call } from "../session.ts";

const SUGGESTIONS_GAP_MS = 60_000;

function QueueAnswer(): JSX.Element {
  const queues = useLive((signal) => call("listQueues", { signal }), [], SUGGESTIONS_GAP_MS).data?.queues ?? [];
  return (
    <>
      <Answer label="Queue" list="open-leaves" required />
      <datalist id="open-leaves">
        {queues.filter(({ leaf, state }) => leaf && state === "RUNNING").map(({ path }) => (
          <option key={path} value={path}>{withoutRoot(path)}</option>
        ))}
      </datalist>
    </>
  );
}

export function ApplicationActions({ app: { id, priority } }: { app: ApplicationSummary }): JSX.Element {
  return (
    <>
      <Confirmed
        verb="Set priority"
        question="Change its priority?"
        act={(answer) => call("setPriority", { id, body: { priority: Number(answer) } })}
      >
        <Answer label="Priority (higher is served first)" type="number" initial={String(priority)} required />
      </Confirmed>
      <Confirmed
        verb="Move"
        question="Move it to another queue?"
        act={(queue) => call("moveApplication", { id, body: { queue } })}
      >
        <QueueAnswer />
      </Confirmed>
      <Confirmed
        verb="Kill"
        question="Kill this application?"
        dangerous
        act={(reason) => call("killApplication", { id, body: { reason: reason || undefined } })}
      >
        <p class="muted">Its containers are stopped. This cannot be undone.</p>
        <Answer label="Reason (optional)" />
      </Confirmed>
    </>
  );
}
