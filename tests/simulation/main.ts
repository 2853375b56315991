/** `deno task simulate:faults FROM [COUNT] [--trace] [--bug NAME]` plays seeds, and exits with 1 if any breaks a rule. */
import process from "node:process";
import { parseArgs } from "node:util";
import { PLANTED_BUGS } from "./planted_bugs.ts";
import { runSeed } from "./run_seed.ts";

const options = { trace: { type: "boolean" }, bug: { type: "string" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [from, count = 1] = positionals.map(Number);
if (!Number.isInteger(from) || !(count >= 1) || (values.bug && !Object.hasOwn(PLANTED_BUGS, values.bug))) {
  console.error(`Usage: simulate:faults FROM [COUNT] [--trace] [--bug ${Object.keys(PLANTED_BUGS).join("|")}]`);
  Deno.exit(2);
}

const totals = { commits: 0, events: 0 };
let violations = 0;
for (let seed = from; seed < from + count; seed++) {
  const result = await runSeed(seed, { bug: PLANTED_BUGS[values.bug], trace: values.trace ? console.log : undefined });
  for (const [what, times] of Object.entries({ ...result.counts, commits: result.commits, events: result.events })) {
    totals[what] = (totals[what] ?? 0) + times;
  }
  if (result.violation) {
    violations++;
    console.log(`seed ${seed}: ${result.violation}`);
  }
  if ((seed - from) % 1000 === 999) console.log(`${seed - from + 1} seeds played, ${violations} with a violation`);
  // Real timers and the garbage collector's callbacks get a turn.
  await new Promise((resolve) => setTimeout(resolve));
}
for (const what of Object.keys(totals).sort()) console.log(`${String(totals[what]).padStart(10)} ${what}`);
const { user, system } = process.cpuUsage();
const cpuMs = Math.round((user + system) / 1000 / count);
console.log(`${violations} of ${count} seeds broke a rule, at ${cpuMs} ms of CPU each. To replay one: SEED --trace`);
Deno.exit(violations === 0 ? 0 : 1);
