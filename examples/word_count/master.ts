/** The job's master: one container for each map, then one for each reduce. */
import { ApplicationMaster, Client, type Launch, type OutputInfo } from "../../sdk/mod.ts";
import { commandOf, type Job, partitionPath, resultPath, upTo } from "./job.ts";

interface Step {
  readonly name: string;
  /** What it stores. Each output is stored whole and comes out the same every time, so any run's copy will do. */
  readonly outputs: readonly string[];
  launch(): Launch | Promise<Launch>;
}

/** A step that itself brings its node down must not do so for ever. */
const MAX_LOST_NODES = 10;

const { settings, code, splits }: Job = JSON.parse(await Deno.readTextFile("job.json"));
const reduces = upTo(settings["mapreduce.job.reduces"]);
await using master = await ApplicationMaster.register();

const storedIds = new Map<string, string>();
const progressByStep = new Map<string, number>();
let progressInSteps = 0;

function remember(outputs: readonly OutputInfo[]): void {
  for (const { path, id } of outputs) storedIds.set(path, id);
}

function advance({ name }: Step, progress: number): void {
  progressInSteps += progress - (progressByStep.get(name) ?? 0);
  progressByStep.set(name, progress);
  master.reportProgress(progressInSteps / (splits.length + reduces.length));
}

async function runPhase(phase: "map" | "reduce", steps: readonly Step[]): Promise<void> {
  const isDone = (step: Step): boolean => step.outputs.every((path) => storedIds.has(path));
  const containers = master.request({
    id: phase,
    count: steps.filter((step) => !isDone(step)).length,
    memoryMb: settings[`mapreduce.${phase}.memory.mb`],
    vcores: settings[`mapreduce.${phase}.cpu.vcores`],
  });
  await Promise.all(steps.map(async (step) => {
    for (let failures = 0, lostNodes = 0; !isDone(step);) {
      const container = await containers.take();
      const end = await container.run(await step.launch(), { onReport: ({ progress }) => advance(step, progress) });
      remember(await container.outputs());
      if (isDone(step)) {
        console.log(`${step.name} is done on ${container.node}`);
        break;
      }
      const what = `${step.name} on ${container.node}: ${end.cause}, status ${end.exitCode}. ${end.diagnostics}`.trim();
      console.log(what);
      if (end.cause === "node-lost" || end.cause === "node-failed") lostNodes++;
      else if (end.cause !== "preempted") failures++;
      const spent = failures >= settings[`mapreduce.${phase}.maxattempts`] || lostNodes >= MAX_LOST_NODES;
      // An output that could not be stored would be lost again.
      if (spent || end.cause === "output-lost") throw new Error(`Cannot run ${what}`);
      containers.add();
    }
    advance(step, 1);
  }));
}

function mapStep(map: number): Step {
  return {
    name: `map ${map}`,
    outputs: reduces.map((reduce) => partitionPath(map, reduce)),
    launch: () => ({ command: commandOf(settings, "map", map, reduces.length), files: [code, splits[map]] }),
  };
}

function reduceStep(reduce: number): Step {
  return {
    name: `reduce ${reduce}`,
    outputs: [resultPath(reduce)],
    async launch(): Promise<Launch> {
      const ids = splits.map((_, map) => storedIds.get(partitionPath(map, reduce)));
      const partitions = await master.upload("partitions.json", JSON.stringify(ids));
      return { command: commandOf(settings, "reduce", reduce), files: [code, partitions] };
    },
  };
}

try {
  // A master that replaces a failed one does not repeat finished work.
  if (master.attempt > 1) remember(await new Client().outputs(master.application));
  await runPhase("map", upTo(splits.length).map(mapStep));
  await runPhase("reduce", reduces.map(reduceStep));
  await master.finish("SUCCEEDED");
} catch (error) {
  await master.finish("FAILED", error instanceof Error ? error.message : String(error));
}
