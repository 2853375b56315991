/** Single values, drawn the same way wherever they stand. */
import type { JSX } from "preact";
import { formatDuration, formatTime } from "../../format.ts";
import { linkTo } from "../address.ts";
import type { Tone } from "./page.tsx";

const TONES: Readonly<Record<string, Tone>> = {
  RUNNING: "busy",
  FINISHING: "busy",
  SUCCEEDED: "good",
  HEALTHY: "good",
  WAITING: "warn",
  STOPPED: "warn",
  STOPPING: "warn",
  DRAINING: "warn",
  DECOMMISSIONING: "warn",
  PREEMPTED: "warn",
  FAILED: "bad",
  UNHEALTHY: "bad",
  LOST: "bad",
};

/** `NEW_SAVING` and `out-of-memory` as words. */
export function inWords(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).toLowerCase().replace(/[_-]/g, " ");
}

export function Status({ state, tone = TONES[state.toUpperCase()] }: { state: string; tone?: Tone }): JSX.Element {
  return <span class={`status ${tone ?? "idle"}`}>{inWords(state)}</span>;
}

export function Meter({ part, whole = 1, label }: { part: number; whole?: number; label: string }): JSX.Element {
  const percent = whole > 0 ? Math.min(100, Math.round(100 * part / whole)) : 0;
  return (
    <span class="meter" role="meter" aria-label={label} aria-valuenow={percent}>
      <i style={{ width: `${percent}%` }} />
    </span>
  );
}

export function Ago({ at }: { at: number }): JSX.Element {
  const elapsedMs = Date.now() - at;
  return (
    <time title={formatTime(at)}>
      {elapsedMs < 60_000 ? "just now" : `${formatDuration(elapsedMs).split(" ")[0]} ago`}
    </time>
  );
}

export const withoutRoot = (path: string): string => path.replace(/^root\./, "");

export function QueueLink({ path }: { path: string }): JSX.Element {
  return <a href={linkTo("queues", path)} title={path}>{withoutRoot(path)}</a>;
}

export function NodeLink({ id }: { id: string }): JSX.Element {
  return <a href={linkTo("nodes", id)}>{id}</a>;
}

/** The end of an id, which is all that differs within one pool. */
export const numberOf = (id: string): string => `#${Number(id.slice(id.lastIndexOf("_") + 1))}`;

export function ApplicationLink({ id, name }: { id: string; name?: string }): JSX.Element {
  return (
    <a href={linkTo("applications", id)} title={id}>
      <bdi>{name || `Application ${numberOf(id)}`}</bdi>
    </a>
  );
}
