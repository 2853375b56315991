/**
 * A short application master. It runs on your own machine and has the pool count the primes below a million, in four
 * shards. A shard that is preempted, or whose node fails, runs again.
 *
 *     eval "$(heddle env)"
 *     deno run --allow-net --allow-env examples/application_master.ts
 */
import { ApplicationMaster } from "../sdk/mod.ts";

const SHARDS = 4;
const SHARD_SIZE = 250_000;
/** A shard that itself brings its node down must not do so for ever. */
const MAX_RUNS = 10;

await using master = await ApplicationMaster.submit({ name: "primes" });
const script = await master.upload("shard.sh", `seq "$1" "$2" | factor | awk 'NF == 2' | wc -l > count`);
const containers = master.request({ count: SHARDS, memoryMb: 256 });
let finished = 0;

async function countPrimes(shard: number, runs = 1): Promise<number> {
  const range = [shard * SHARD_SIZE, (shard + 1) * SHARD_SIZE - 1].map(String);
  const container = await containers.take();
  const end = await container.run({ command: ["sh", "shard.sh", ...range], files: [script], outputs: ["count"] });
  if (["preempted", "node-lost", "node-failed"].includes(end.cause) && runs < MAX_RUNS) {
    containers.add();
    return countPrimes(shard, runs + 1);
  }
  if (end.exitCode !== 0) throw new Error(`Cannot count shard ${shard}: exit ${end.exitCode}. ${end.diagnostics}`);
  master.reportProgress(++finished / SHARDS);
  const [output] = await container.outputs();
  return Number(new TextDecoder().decode(await master.download(output.id)));
}

const counts = await Promise.all(Array.from({ length: SHARDS }, (_, shard) => countPrimes(shard)));
await master.finish("SUCCEEDED");
console.log(`${counts.reduce((sum, count) => sum + count)} primes below ${SHARDS * SHARD_SIZE}`);
