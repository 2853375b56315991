import type { Command } from "commander";
import { dirname, resolve } from "node:path";
import type { Observation, Scenario, Simulation } from "../../engine/simulation/scenario.ts";
import { reportCommand, type ReportOptions } from "../command.ts";
import { note, print, printJson } from "../output.ts";
import { paragraphs, tableOr } from "../table.ts";

const MAX_SCENARIO_BYTES = 64 * 2 ** 20;

interface Played extends Simulation {
  readonly seconds: number;
}

export function simulateCommand(): Command {
  return reportCommand("simulate <scenario...>", "Play workloads on a configuration in virtual time.", [
    "heddle simulate examples/scenario.json",
  ]).action(async (files: string[], options: ReportOptions) => {
    for (const file of files) {
      try {
        const played = await play(file);
        const { observations, allocations, seconds } = played;
        if (options.json) printJson({ file, observations, stats: { allocations, seconds } }, { oneLine: true });
        else print(await render(file, played));
      } catch (error) {
        const { message } = error as Error;
        if (options.json) printJson({ file, error: message }, { oneLine: true });
        else note(`heddle: ${file}: ${message}`);
        Deno.exitCode = 1;
      }
    }
  });
}

async function play(file: string): Promise<Played> {
  const { simulate } = await import("../../engine/simulation/simulate.ts");
  const { loadConfigFiles } = await import("../config_files.ts");
  const scenario = await readScenario(file);
  const files = await loadConfigFiles((scenario.configFiles ?? []).map((name) => resolve(dirname(file), name)));
  const started = performance.now();
  const simulation = simulate(scenario, { files });
  return { ...simulation, seconds: (performance.now() - started) / 1000 };
}

async function readScenario(file: string): Promise<Scenario> {
  const { checkedScenario } = await import("../../engine/simulation/validation.ts");
  if ((await Deno.stat(file)).size > MAX_SCENARIO_BYTES) {
    throw new Error(`Cannot read the scenario: it is larger than ${MAX_SCENARIO_BYTES / 2 ** 20} MiB`);
  }
  const text = new TextDecoder().decode(await Deno.readFile(file));
  try {
    return checkedScenario(JSON.parse(text));
  } catch (error) {
    throw error instanceof SyntaxError ? new Error(`Cannot read the scenario as JSON: ${error.message}`) : error;
  }
}

function render(file: string, { observations, allocations, seconds }: Played): Promise<string> {
  const summary = `${file}: ${allocations} containers granted, played in ${seconds.toFixed(3)} s`;
  return paragraphs(summary, ...observations.map(renderObservation)).then((text) => `${text}\n`);
}

async function renderObservation({ at, apps }: Observation): Promise<string> {
  const headings = ["APPLICATION", "STATE", "QUEUE", "CONTAINERS", "MEMORY MB", "VCORES", "FINISHED", "PREEMPTED"];
  const refusals: string[] = [];
  const rows = Object.entries(apps).map(([name, app]) => {
    if (!("diagnostics" in app)) {
      return [name, app.state, app.queue, app.containers, app.memoryMb, app.vcores, app.finished, app.preempted];
    }
    refusals.push(`${name}: ${app.diagnostics}`);
    return [name, app.state, ...headings.slice(2).map(() => undefined)];
  });
  return [`At ${at} s`, await tableOr("No application yet.", headings, rows), ...refusals].join("\n");
}
