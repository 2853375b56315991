/** A real server, a real agent and real processes. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../sdk/client.ts";
import { startPool } from "../../harness/pool.ts";
import { type Figure, median, rounded } from "../figure.ts";
import { footprintOf } from "../footprint.ts";
import type { Run } from "../run.ts";

/** Long enough for the last job's clean-up to be over. */
const PAUSE_MS = 200;

/** The process prints the time at which it runs. */
async function launchMs(client: Client): Promise<number> {
  const submittedAt = Date.now();
  const { id } = await client.submit({ asks: [{ memoryMb: 64, launch: { command: ["date", "+%s%3N"] } }] });
  const { finalStatus, diagnostics } = await client.wait(id);
  if (finalStatus !== "SUCCEEDED") throw new Error(`Cannot time a launch: ${diagnostics}`);
  const [{ data }] = await Array.fromAsync(client.logs(id));
  return Number(new TextDecoder().decode(data)) - submittedAt;
}

export async function agent({ quick }: Run): Promise<Figure[]> {
  await using pool = await startPool();
  const { client } = pool;
  const [{ pid }] = pool.agents.values();
  const launchesMs: number[] = [];
  while (launchesMs.length < (quick ? 3 : 20)) {
    launchesMs.push(await launchMs(client));
    await sleep(PAUSE_MS);
  }
  const idleMs = quick ? 500 : 20_000;
  const busy = footprintOf(pid);
  await sleep(idleMs);
  const idle = footprintOf(pid);
  return [{
    what: "Submission to the process running",
    value: median(launchesMs),
    unit: "ms",
    baseline: { name: "Hadoop, recorded", value: 670 },
    target: { atMost: 1 / 20 },
  }, {
    what: "An agent's memory",
    value: idle.residentMb,
    unit: "MB",
    baseline: { name: "NodeManager, recorded", value: 220 },
    target: { atMost: 1 / 3 },
    note: `${rounded(idle.peakMb)} MB at its peak`,
  }, {
    what: "An idle agent's CPU",
    value: 100 * (idle.cpuMs - busy.cpuMs) / idleMs,
    unit: "%",
    target: { atMost: 0.5 },
  }];
}
