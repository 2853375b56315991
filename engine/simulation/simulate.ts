import type { ConfigFile } from "../config/files/local.ts";
import { Core } from "../core/core.ts";
import { PLUGIN_FIELDS, type Plugins, pluginsOf } from "../plugins/types.ts";
import { Refusal } from "../values/errors.ts";
import { type Fields, requireKnown } from "../values/fields.ts";
import { Play } from "./play.ts";
import type { Scenario, Simulation } from "./scenario.ts";
import { checkedScenario } from "./validation.ts";

/** What a play needs beside its scenario. */
export interface SimulationOptions extends Plugins {
  /** The files that the scenario's `configFiles` names, read by the caller. */
  readonly files?: readonly ConfigFile[];
  /** Also records each queue's use over time and each application's waits. */
  readonly trace?: boolean;
}

export const SIMULATION_OPTIONS: Fields<SimulationOptions> = { files: true, trace: true, ...PLUGIN_FIELDS };

/**
 * Plays a scenario in virtual time, on the server's engine with containers that start and stop at once.
 *
 * @example
 * ```ts
 * import { simulate } from "@heddle/heddle/engine";
 *
 * const { observations } = simulate({
 *   nodes: [{ count: 2, memoryMb: 4096, vcores: 4 }],
 *   apps: [{ name: "build", asks: [{ count: 20 }] }],
 *   observe: [1],
 * });
 * console.log(observations[0].apps.build);
 * ```
 */
export function simulate(scenario: Scenario, options: SimulationOptions = {}): Simulation {
  requireKnown("the options", options, SIMULATION_OPTIONS);
  checkedScenario(scenario);
  if (scenario.configFiles?.length && !options.files) {
    throw new Refusal("invalid-request", "Cannot play the scenario: pass the text of its configFiles as `files`");
  }
  const core = new Core({ ...pluginsOf(options), expiries: false, changeSets: false });
  return new Play(scenario, { core }, options).run();
}
