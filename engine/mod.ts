/**
 * Heddle's scheduler on its own: no I/O, no clock and no permissions. It runs in Deno, Node and browsers.
 *
 * @module
 */
export type { ConfigFile } from "./config/files.ts";
export type { Problem } from "./config/types.ts";
export type * from "./embedded_types.ts";
export { Engine } from "./engine.ts";
export { Refusal, type RefusalCode } from "./errors.ts";
export type * from "./explain/types.ts";
export type * from "./inputs.ts";
export type { Size } from "./resources.ts";
export type * from "./scheduling/plugin.ts";
export type * from "./simulation/scenario.ts";
export { simulate, type SimulationOptions } from "./simulation/simulate.ts";
export type { ApplicationState, EndCause, FinalStatus } from "./state/records.ts";
