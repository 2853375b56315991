/** Many real tasks of `true` under `heddle up`, beside HyperQueue and beside bare bubblewrap. */
import { tryProgram } from "../../agent/runtime/programs.ts";
import { HEDDLE, Pool, ROOT } from "../../harness/pool.ts";
import { virtualEnvironment } from "../../harness/python.ts";
import { Client } from "../../sdk/client.ts";
import { type Figure, median } from "../figure.ts";
import { outputOf, PATIENCE_MS, type Run } from "../run.ts";

const SLOTS = 16;
/** Root becomes an ordinary user, as far as an agent can tell, in a user namespace. */
const AS_ORDINARY_USER = Deno.uid() === 0 ? ["unshare", "--map-user=1000", "--map-group=1000"] : ["env"];
const BARE_BUBBLEWRAP = "bwrap --unshare-user --unshare-pid --unshare-ipc --ro-bind / / --proc /proc --dev /dev true";
const ON_LOOPBACK = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

/** One side's tasks a second, in a pool that has just started. */
type Side = (count: number) => Promise<number>;

/** `isolation` is what the node must offer, if the tasks are to be another user's than its owner's. */
function heddle([program, ...prefix]: readonly string[], isolation?: string): Side {
  return async (count) => {
    await using pool = new Pool();
    const size = ["--memory-mb", String(SLOTS * 1024), "--vcores", String(SLOTS), "--max-disk-percent", "100"];
    const args = [...prefix, Deno.execPath(), ...HEDDLE, "up", "--port", "0", ...size];
    const up = pool.spawn(program, args, { HEDDLE_ADMIN_TOKEN: pool.token });
    [pool.url] = await up.printed(/http:\/\/[\w.]+:\d+(?=\D)/);
    const [{ guarantees }] = await pool.client.nodes.list();
    if (isolation && guarantees?.isolation !== isolation) throw new Error(`Cannot isolate tasks by ${isolation} here`);
    const { token } = isolation ? await pool.client.tokens.create({ kind: "user", user: "guest" }) : pool;
    const client = new Client({ url: pool.url, token });
    const startedMs = performance.now();
    const { id } = await client.submit({ asks: [{ count, memoryMb: 1024, launch: { command: ["true"] } }] });
    const { finalStatus, diagnostics } = await client.wait(id, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const rate = count * 1000 / (performance.now() - startedMs);
    await up.kill("SIGTERM");
    if (finalStatus !== "SUCCEEDED") throw new Error(`Cannot time the tasks: ${diagnostics}`);
    return rate;
  };
}

async function hyperQueue(run: Run): Promise<Side | undefined> {
  const bin = await virtualEnvironment("hyperqueue", `${ROOT}peer/hyperqueue/requirements.txt`).catch(() => {});
  if (!bin || !(await tryProgram(["unshare", ...ON_LOOPBACK, "true"])).success) {
    return void run.absent.set("HyperQueue", "it needs Python 3 with pip, ip, and leave to make a network namespace");
  }
  const script = [`${bin}/python`, `${ROOT}peer/hyperqueue/rate.py`, String(SLOTS)];
  return (count) => outputOf<number>(run.pool.spawn("unshare", [...ON_LOOPBACK, ...script, String(count)]));
}

async function bareBubblewrap(run: Run): Promise<Side | undefined> {
  const command = (count: number): string[] => [
    ...AS_ORDINARY_USER,
    ...["sh", "-c", `seq ${count} | xargs -P ${SLOTS} -n 1 ${BARE_BUBBLEWRAP}`],
  ];
  const trial = await tryProgram(command(1));
  if (!trial.success) return void run.absent.set("Bubblewrap", trial.complaint);
  return async (count) => {
    const [program, ...args] = command(count);
    const startedMs = performance.now();
    const { code, stderr } = await run.pool.spawn(program, args).result();
    if (code !== 0) throw new Error(`Cannot time bubblewrap: ${stderr}`);
    return count * 1000 / (performance.now() - startedMs);
  };
}

/** Each side's median. They take turns, so that they meet the same noise. */
async function rates({ quick }: Run, sides: readonly (Side | undefined)[]): Promise<(number | undefined)[]> {
  const samples = sides.map((): number[] => []);
  for (let round = 0; round < (quick ? 1 : 5); round++) {
    for (const [index, side] of sides.entries()) if (side) samples[index].push(await side(quick ? 2 * SLOTS : 2000));
  }
  return samples.map((each) => each.length > 0 ? median(each) : undefined);
}

export async function tasks(run: Run): Promise<Figure[]> {
  const byUid = Deno.uid() === 0 ? heddle(["env"], "accounts") : undefined;
  const [own, peer, others] = await rates(run, [heddle(["env"]), await hyperQueue(run), byUid]);
  return [{
    what: `Real tasks on ${SLOTS} slots`,
    value: own,
    unit: "/s",
    baseline: { name: "HyperQueue", value: peer },
    target: { atLeast: 1 },
  }, {
    what: "Real tasks of another user, by uid",
    value: others,
    unit: "/s",
    baseline: { name: "the owner's", value: own },
    target: { atLeast: 0.8 },
    note: byUid ? undefined : "it needs root",
  }];
}

export async function sandboxedTasks(run: Run): Promise<Figure[]> {
  const bare = await bareBubblewrap(run);
  const [ours, peer] = await rates(run, [bare && heddle(AS_ORDINARY_USER, "sandbox"), bare]);
  return [{
    what: "Real tasks of another user, in a sandbox",
    value: ours,
    unit: "/s",
    baseline: { name: "bare bubblewrap", value: peer },
    target: { atLeast: 0.6 },
  }];
}
