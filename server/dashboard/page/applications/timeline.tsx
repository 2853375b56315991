import type { JSX } from "preact";
import type { Explanation } from "../../../../engine/mod.ts";
import type { ApplicationInfo } from "../../../../protocol/applications.ts";
import { formatDuration, formatTime } from "../../format.ts";
import { Card } from "../components/page.tsx";
import { inWords } from "../components/values.tsx";

interface Moment {
  readonly at: number;
  readonly title: string;
  readonly detail: string;
  readonly tone: string;
}

const TONES: Readonly<Record<string, string>> = { RUNNING: "busy", FINISHED: "good", FAILED: "bad" };
/** These are left within the step that entered them, so they are named under the state that they lead to. */
const PASSED_THROUGH = ["NEW", "NEW_SAVING", "SUBMITTED", "FINAL_SAVING", "KILLING"];

function statesOf({ transitions, finalStatus }: ApplicationInfo): Moment[] {
  const moments: Moment[] = [];
  let passed: string[] = [];
  transitions.forEach(({ state, at }, place) => {
    if (PASSED_THROUGH.includes(state) && transitions[place + 1]?.at === at) return void passed.push(state);
    const detail = passed.length > 0 ? `By way of ${passed.map((each) => inWords(each).toLowerCase()).join(", ")}` : "";
    const tone = state === "FINISHED" && finalStatus === "FAILED" ? "bad" : TONES[state] ?? "idle";
    moments.push({ at, title: inWords(state), detail, tone });
    passed = [];
  });
  return moments;
}

/** The application's states and its past reasons for waiting, in the order in which they came. */
export function Timeline({ app, reasons }: { app: ApplicationInfo; reasons: Explanation["history"] }): JSX.Element {
  const waits = reasons.map(({ at, text }): Moment => ({ at, title: "Waited", detail: text, tone: "warn" }));
  const moments = [...statesOf(app), ...waits].sort((a, b) => a.at - b.at);
  return (
    <Card title="Timeline" tools={<span class="muted">from {formatTime(app.submittedAt)}</span>}>
      <ol class="timeline" tabIndex={0}>
        {moments.map(({ at, title, detail, tone }, place) => (
          <li key={place} class={tone}>
            <time title={formatTime(at)}>+{formatDuration(at - app.submittedAt)}</time>
            <div>
              {title}
              {detail && <p class="muted">{detail}</p>}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
