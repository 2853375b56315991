/**
 * Heddle's scheduler on its own: no I/O, no clock and no permissions. It runs in Deno, Node and browsers.
 *
 * @module
 */
export type { ConfigFile } from "./config/files/read.ts";
export type { Problem } from "./config/model/types.ts";
export type * from "./embedding/types.ts";
export { Engine } from "./embedding/engine.ts";
export { Refusal, type RefusalCode } from "./values/errors.ts";
export type * from "./explain/types.ts";
export type * from "./values/inputs.ts";
export type { Size } from "./values/resources.ts";
export type * from "./scheduling/plugin.ts";
export type * from "./simulation/scenario.ts";
export { simulate, type SimulationOptions } from "./simulation/simulate.ts";
export type { ApplicationState, EndCause, FinalStatus } from "./records/records.ts";
