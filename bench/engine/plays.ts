/** Arguments: a driver, a count, and a scenario file. Plays it that often, and prints the fastest play. */
import { simulate } from "../../engine/simulation/simulate.ts";
import { playHosted } from "./hosted_play.ts";

const [driver, plays, file] = Deno.args;
const playOnce = driver === "hosted" ? playHosted : simulate;
const scenario = JSON.parse(await Deno.readTextFile(file));
const best = { allocations: 0, seconds: Infinity };
for (let play = 0; play < Number(plays); play++) {
  const startMs = performance.now();
  best.allocations = playOnce(scenario).allocations;
  best.seconds = Math.min(best.seconds, (performance.now() - startMs) / 1000);
}
console.log(JSON.stringify(best));
