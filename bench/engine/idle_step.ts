/** Arguments: scenario files. Plays each, and prints the nanoseconds that a step then takes with nothing to do. */
import { Core } from "../../engine/core/core.ts";
import { Play } from "../../engine/simulation/play.ts";

const STEPS = 20_000;
const ROUNDS = 15;

const cores = Deno.args.map((file) => {
  const core = new Core({ expiries: false });
  new Play(JSON.parse(Deno.readTextFileSync(file)), { core, afterStep: () => core.takeChanges() }).run();
  return core;
});
const bestNs = cores.map(() => Infinity);
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, core] of cores.entries()) {
    const startMs = performance.now();
    for (let step = 0; step < STEPS; step++) {
      if (core.step().granted.length > 0) throw new Error("Cannot time an idle step: it granted a container");
    }
    bestNs[at] = Math.min(bestNs[at], (performance.now() - startMs) * 1e6 / STEPS);
  }
}
console.log(JSON.stringify(bestNs));
