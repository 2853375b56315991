import type { LogStream } from "../../protocol/mod.ts";

/** How `dd` and the shells word a failure that is the machine's. */
const MACHINE_FAULT =
  /No space left on device|Read-only file system|Dis[ck] quota exceeded|Input\/output error|Stale file handle|Too many open files|Cannot allocate memory|Resource temporarily unavailable|Cannot fork|Pipe call failed/i;

/** A stream's whole length, or why its relay stopped short. */
export type StreamEnd = { readonly lengthBytes: number } | { readonly cut: string };

/**
 * What a supervisor has said so far, a line at a time: `started` with its relays' pids, the exit status as a bare number,
 * and `stdout 120` or `stdout failed CAUSE` for each stream.
 * The supervisor of release 0.1 wrote the exit status alone.
 */
export class SupervisorStatus {
  neverStarted = false;
  /** Known once the command has started. */
  relayPids: number[] | undefined;
  exitCode: number | undefined;
  readonly streams: Partial<Record<LogStream, StreamEnd>> = {};
  fault: string | undefined;

  /** Hearing a line again changes nothing. */
  hear(line: string): void {
    const [first, ...rest] = line.split(" ");
    const fault = MACHINE_FAULT.exec(line)?.[0];
    if (/^\d{1,3}$/.test(line)) this.exitCode ??= Number(line);
    else if (line === "never-started") this.neverStarted = true;
    else if (first === "started") this.relayPids ??= rest.map(Number);
    else if (first !== "stdout" && first !== "stderr") this.fault ??= fault && `Cannot start a process: ${fault}`;
    else if (/^\d{1,15}$/.test(rest[0])) this.streams[first] ??= { lengthBytes: Number(rest[0]) };
    else {
      this.streams[first] ??= { cut: `the node could not keep it${fault ? ` (${fault})` : ""}` };
      this.fault ??= fault && `Cannot keep a container's log: ${fault}`;
    }
  }
}
