/**
 * Large results through real processes, on Linux: `deno task bench:results [file|file-s3|logs]… [--gib N]`.
 * It checks every byte, and prints how memory and others' submissions fare meanwhile.
 */
import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { startSeaweed } from "../harness/seaweed.ts";
import { type Child, HEDDLE, type Pool, startPool } from "../harness/pool.ts";
import { type BackEnd, FOLDER } from "../harness/results/back_ends.ts";
import { sha256Of, writeNoise } from "../harness/noise.ts";
import { startResultsPool } from "../harness/results/pool.ts";
import { roundTrip } from "../harness/results/round_trip.ts";

const { values, positionals } = parseArgs({ options: { gib: { type: "string" } }, allowPositionals: true });
const sizeOr = (gib: number) => Math.round(Number(values.gib ?? gib) * 2 ** 30);
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const quantile = (times: number[], share: number) =>
  times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))];

/** The highest resident memory of each role's processes, in MB, as the kernel has counted it. */
class Peaks {
  #mb: Record<string, number> = {};
  #children = new Map<string, Child>();
  #timer = setInterval(() => this.#look(), 20);

  watch = (role: string, child: Child): void => {
    this.#children.set(role, child);
  };

  stop() {
    this.#look();
    clearInterval(this.#timer);
    return this.#mb;
  }

  #look() {
    for (const [role, { pid }] of this.#children) {
      try {
        const [, kb] = /VmHWM:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))!;
        this.#mb[role] = Math.max(this.#mb[role] ?? 0, Number(kb) * 1024 / 1e6);
      } catch {
        // It has ended.
      }
    }
  }
}

function watched(pool: Pool): Peaks {
  const peaks = new Peaks();
  peaks.watch("server", pool.server);
  peaks.watch("agent", [...pool.agents.values()][0]);
  return peaks;
}

async function file(name: string, backEnd: BackEnd) {
  await using pool = await startResultsPool(backEnd);
  await Deno.writeTextFile(`${pool.folder}/small`, "x");
  const idle = watched(pool);
  const small = pool.start(["run", "--send", "small", "--output", "small", "--", "true"]);
  idle.watch("client", small);
  await small.result();
  const before = idle.stop();
  const busy = watched(pool);
  const startMs = performance.now();
  await roundTrip(pool, sizeOr(5), busy.watch);
  const growth = Object.entries(busy.stop()).map(([role, mb]) => `${role} ${Math.round(mb - before[role])} MB`);
  const seconds = Math.round((performance.now() - startMs) / 1000);
  console.log(
    `${sizeOr(5) / 2 ** 30} GiB by ${name}: whole after ${seconds} s; growth over a 1-byte job: ${growth.join(", ")}`,
  );
}

type Times = Record<"call" | "command", number[]>;

/** Submits jobs that never fit a node, so that they cost the submission alone, until `done`. */
async function submissions(pool: Pool, done: (times: Times) => boolean): Promise<Times> {
  const times: Times = { call: [], command: [] };
  const { client } = pool;
  const timed = async (kind: keyof Times, submit: () => Promise<unknown>) => {
    const startMs = performance.now();
    await submit();
    times[kind].push(performance.now() - startMs);
  };
  while (!done(times)) {
    for (let count = 0; count < 10 && !done(times); count++) {
      await timed("call", () => client.submit({ asks: [{ vcores: 64, launch: { command: ["true"] } }] }));
      await sleep(30);
    }
    if (!done(times)) await timed("command", () => pool.heddle("run", "--detach", "--vcores", "64", "--", "true"));
  }
  return times;
}

async function logs() {
  await using pool = await startPool({ agents: [{ vcores: 16, memoryMb: 16384 }] });
  const heddle = [Deno.execPath(), ...HEDDLE].map((word) => `'${word}'`).join(" ");
  const sent = await writeNoise(`${pool.folder}/data`, sizeOr(1));
  const line = "printf '%03d %095d\\n' $HEDDLE_TASK_INDEX 0";
  await Deno.writeTextFile(`${pool.folder}/task.sh`, `yes "$(${line})" | head -n 10000`);
  const flows = {
    [`${sizeOr(1) / 2 ** 30} GiB from one task`]: {
      script: `${heddle} run -- cat "$PWD/data" > out`,
      check: async () => assert.equal(await sha256Of(`${pool.folder}/out`), sent),
    },
    "100 tasks of 1 MB, read late": {
      script: `${heddle} run --count 100 --memory-mb 64 -- sh "$PWD/task.sh" | { sleep 2; cat > out; }`,
      async check() {
        const lines = (await Deno.readTextFile(`${pool.folder}/out`)).split("\n");
        assert.equal(lines.pop(), "");
        const expected = (task: number) => `${String(task).padStart(3, "0")} ${"0".repeat(95)}`;
        const counts = Map.groupBy(lines, (each) => each);
        assert.deepEqual(
          Array.from({ length: 100 }, (_, task) => counts.get(expected(task))?.length).concat(counts.size),
          Array(100).fill(10_000).concat(100),
        );
      },
    },
  };
  for (const [name, { script, check }] of Object.entries(flows)) {
    const idle = await submissions(pool, ({ command }) => command.length >= 10);
    const startMs = performance.now();
    const flow = pool.spawn("bash", ["-o", "pipefail", "-c", script]);
    const busy = await submissions(pool, () => flow.code !== undefined);
    const seconds = ((performance.now() - startMs) / 1000).toFixed(1);
    assert.equal(flow.code, 0, flow.stderr);
    await check();
    console.log(`${name}: exact after ${seconds} s`);
    for (const kind of ["call", "command"] as const) {
      const figures = [0.5, 0.9].map((share) => {
        const [before, during] = [quantile(idle[kind], share), quantile(busy[kind], share)];
        return `p${share * 100} ${before.toFixed(1)} to ${during.toFixed(1)} ms (${(during / before).toFixed(2)}x)`;
      });
      console.log(`  a submission, by ${kind} (${busy[kind].length} made): ${figures.join(", ")}`);
    }
  }
}

const RUNS: Record<string, () => Promise<void>> = {
  "file": () => file("a folder", FOLDER.make()),
  "file-s3": async () => {
    await using seaweed = await startSeaweed();
    await file("S3", seaweed.make());
  },
  logs,
};
for (const name of positionals.length > 0 ? positionals : Object.keys(RUNS)) await RUNS[name]();
