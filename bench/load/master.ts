import type { ScenarioApplication } from "../../engine/simulation/scenario.ts";
import type { AskUpdate } from "../../protocol/masters.ts";
import type { Caller } from "./api.ts";

export const LAUNCH = { command: ["./shard.sh", "--input", "part"] };

/** What the masters have seen. */
export class Tally {
  completed = 0;
  /** For each container, from sending its ask to reading its grant. */
  waitsMs: number[] = [];
}

/** Runs one application to its end: it keeps `window` containers asked for or running, until `total` have succeeded. */
export async function runMaster(
  user: Caller,
  { name, queue, asks }: ScenarioApplication,
  { window, total }: { window: number; total: number },
  tally: Tally,
): Promise<void> {
  const { id } = await user.call("submit", { name, queue, unmanaged: true, key: crypto.randomUUID() });
  const session = crypto.randomUUID();
  const { attempt } = await user.call("registerMaster", { session }, id);
  const { memoryMb, vcores } = asks![0];
  /** By index. A container's place is cleared at its grant. */
  const askedAtMs: (number | undefined)[] = [];
  let acks: [number, number][] = [];
  for (let completed = 0, revision = 0; completed < total;) {
    const count = Math.min(total, completed + window);
    const updates: AskUpdate[] = [];
    if (count > askedAtMs.length) {
      updates.push({ id: "tasks", revision: ++revision, count, memoryMb, vcores, launch: LAUNCH });
    }
    for (const nowMs = performance.now(); askedAtMs.length < count;) askedAtMs.push(nowMs);
    const { news, refused } = await user.call(
      "heartbeat",
      { attempt, session, asks: updates, acks, waitMs: 30_000 },
      id,
    );
    if (refused) throw new Error(`Cannot ask for containers: ${refused[0].message}`);
    const heardAtMs = performance.now();
    for (const { index, end } of news) {
      if (askedAtMs[index] !== undefined) tally.waitsMs.push(heardAtMs - askedAtMs[index]);
      askedAtMs[index] = undefined;
      if (!end) continue;
      if (end.exitCode !== 0) throw new Error(`Cannot count a container: it ended as ${end.cause}`);
      completed++;
      tally.completed++;
    }
    acks = news.map(({ serial, revision }) => [serial, revision]);
  }
  await user.call("heartbeat", { attempt, session, acks }, id);
  await user.call("finishMaster", { attempt, session, finalStatus: "SUCCEEDED" }, id);
}
