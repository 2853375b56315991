import { EXIT_CODE } from "./supervisor_status.ts";

/** A line of the shell's `times`, such as `0m1.250000s 0m0.030000s`. */
const TIMES = /^(\d+)m([\d.]+)s (\d+)m([\d.]+)s$/;

/**
 * What a runner has said of one container, a line at a time: `started`; `ready` if the container has left nothing in the
 * enclosure; its `times`; and the exit status as a bare number. A task can forge these, and harms only its own job.
 */
export class RunStatus {
  started = false;
  /** Of all the runner's commands so far, and of the processes that were waited for below them. */
  cpuMs: number | undefined;
  exitCode: number | undefined;
  ready = false;

  /** Hearing the same lines again changes nothing. */
  hear(line: string): void {
    const times = TIMES.exec(line)?.map(Number);
    if (times) this.cpuMs = ((times[1] + times[3]) * 60 + times[2] + times[4]) * 1000;
    else if (EXIT_CODE.test(line)) this.exitCode ??= Number(line);
    else if (line === "started") this.started = true;
    else if (line === "ready") this.ready = true;
  }
}
