const MS_A_TICK = 10;

export interface Footprint {
  readonly residentMb: number;
  readonly peakMb: number;
  /** Of all its threads, since it started. */
  readonly cpuMs: number;
}

/** What Linux says that a process uses. */
export function footprintOf(pid: number): Footprint {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  const megabytes = (field: string): number => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024;
  const [user, system] = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1)!.split(" ").slice(11, 13);
  return {
    residentMb: megabytes("VmRSS"),
    peakMb: megabytes("VmHWM"),
    cpuMs: (Number(user) + Number(system)) * MS_A_TICK,
  };
}
