/**
 * `deno task demo [FILE...]`: starts a pool on the example queues, runs the word count on it as real processes, prints
 * the commonest words, and stops the pool. All that it writes goes into a temporary folder, which it removes.
 */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "../../sdk/mod.ts";
import type { Counts } from "./counts.ts";
import { parseSettings } from "./job.ts";
import { countWords } from "./submit.ts";

const inRepository = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const DEFAULT_INPUTS = ["loom", "pool", "shuffle"].map((name) => inRepository(`examples/word_count/input/${name}.txt`));
const WORDS_SHOWN = 10;

function startPool(folder: string, token: string): Deno.ChildProcess {
  const heddle = ["run", "-A", "--config", inRepository("deno.json"), inRepository("cli/main.ts")];
  const server = ["--port", "0", "--data", `${folder}/pool`, "--config", inRepository("examples/queues")];
  // A node of a fixed size makes the queues' shares the same on any machine. The job really uses a few hundred MiB.
  const node = ["--name", "demo", "--memory-mb", "16384", "--vcores", "16", "--max-disk-percent", "100"];
  return new Deno.Command(Deno.execPath(), {
    args: [...heddle, "up", ...server, ...node],
    env: { HEDDLE_ADMIN_TOKEN: token, XDG_STATE_HOME: folder },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
}

/** The address in the pool's ready line. It goes on reading, so that the pool never waits for its output to be taken. */
function addressOf(pool: Deno.ChildProcess): Promise<string> {
  const { promise, resolve: found, reject } = Promise.withResolvers<string>();
  let printed = "";
  const write = (text: string): void => {
    const [url] = /http:\/\/[\w.]+:\d+(?=\D)/.exec(printed += text) ?? [];
    if (url) found(url);
  };
  pool.stdout.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }))
    .finally(() => reject(new Error("Cannot start the pool: it ended before it was ready.")));
  return promise;
}

async function showQueues(client: Client): Promise<void> {
  console.log(`A pool is up at ${client.url}, with these queues:`);
  for (const { path, guaranteedPercent, maximumPercent } of (await client.queues.list()).queues.slice(1)) {
    const [guaranteed, maximum] = [guaranteedPercent, maximumPercent].map((share) => share.toFixed(0).padStart(3));
    console.log(`  ${path.padEnd(20)}${guaranteed}% guaranteed, ${maximum}% at most`);
  }
}

function showCounts(counts: Counts, files: number): void {
  const total = counts.values().reduce((sum, count) => sum + count, 0);
  console.log(`${total} words in ${files} files, ${counts.size} of them different. The commonest:`);
  const commonest = [...counts].sort(([a, many], [b, more]) => more - many || (a < b ? -1 : 1)).slice(0, WORDS_SHOWN);
  for (const [word, count] of commonest) console.log(`${String(count).padStart(8)}  ${word}`);
}

async function demonstrate(pool: Deno.ChildProcess, token: string): Promise<void> {
  const client = new Client({ url: await addressOf(pool), token });
  await showQueues(client);
  // A task runs in the repository's root, wherever it was started.
  const named = Deno.args.map((path) => resolve(Deno.env.get("INIT_CWD") ?? ".", path));
  const inputs = named.length > 0 ? named : DEFAULT_INPUTS;
  const settings = parseSettings(["mapreduce.job.queuename=root.dev.training"]);
  showCounts(await countWords(client, inputs, settings), inputs.length);
}

const interrupted = new Promise<never>((_, reject) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(signal, () => reject(new Error("Interrupted.")));
  }
});
const folder = await Deno.makeTempDir({ prefix: "heddle-demo-" });
const token = crypto.randomUUID();
console.log("Starting a pool. The first start fetches its packages.");
const pool = startPool(folder, token);
const poolLog = new Response(pool.stderr).text();
let running = true;
const ended = pool.status.then(() => running = false);
try {
  const died = ended.then(() => Promise.reject(new Error("Cannot go on: the pool has stopped.")));
  await Promise.race([demonstrate(pool, token), died, interrupted]);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  Deno.exitCode = 1;
}
if (running) pool.kill("SIGTERM");
await ended;
if (Deno.exitCode !== 0) console.error(`The pool's log:\n${await poolLog}`);
await Deno.remove(folder, { recursive: true });
console.log("The pool has stopped.");
Deno.exit();
