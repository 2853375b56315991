import type { LogStream } from "../../../protocol/mod.ts";

/** How `dd` and the shells word a failure that is the machine's. */
const MACHINE_FAULT =
  /No space left on device|Read-only file system|Dis[ck] quota exceeded|Input\/output error|Stale file handle|Too many open files|Cannot allocate memory|Resource temporarily unavailable|Cannot fork|Pipe call failed/i;

/** A stream's whole length, or why its relay stopped short. */
export type StreamEnd = { readonly lengthBytes: number } | { readonly cut: string };

export const EXIT_CODE = /^\d{1,3}$/;
export const KILLED = 128 + 9;

/**
 * What a supervisor has said so far, a line at a time: `relays` with their pids; the runner's exit status as a bare
 * number; and `stdout 120` or `stdout failed CAUSE` for each stream. The supervisor of release 0.1 had no runner, and
 * wrote only `never-started` or its command's status.
 */
export class SupervisorStatus {
  neverStarted = false;
  relayPids: number[] | undefined;
  exitCode: number | undefined;
  readonly streams: Partial<Record<LogStream, StreamEnd>> = {};
  fault: string | undefined;
  /** The first error that it or the runner's wrapper has printed. */
  complaint: string | undefined;

  /** Hearing a line again changes nothing. */
  hear(line: string): void {
    const [first, ...rest] = line.split(" ");
    if (EXIT_CODE.test(line)) this.exitCode ??= Number(line);
    else if (line === "never-started") this.neverStarted = true;
    else if (first === "relays") this.relayPids ??= rest.map(Number);
    else if (first === "stdout" || first === "stderr") this.#hearStreamEnd(first, rest[0], line);
    else this.hearComplaint(line);
  }

  hearComplaint(line: string): void {
    const fault = MACHINE_FAULT.exec(line)?.[0];
    this.fault ??= fault && `Cannot start a process: ${fault}`;
    this.complaint ??= line;
  }

  #hearStreamEnd(stream: LogStream, length: string, line: string): void {
    if (/^\d{1,15}$/.test(length)) return void (this.streams[stream] ??= { lengthBytes: Number(length) });
    const fault = MACHINE_FAULT.exec(line)?.[0];
    this.streams[stream] ??= { cut: `the node could not keep it${fault ? ` (${fault})` : ""}` };
    this.fault ??= fault && `Cannot keep a container's log: ${fault}`;
  }
}
