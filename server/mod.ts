/**
 * The Heddle server, for a program that starts one itself, such as to pass in a scheduler of its own.
 *
 * @module
 */
export type { ConfigSource } from "../engine/config.ts";
export type { Log, LogEntry } from "./log.ts";
export { serve, type Server, type ServerOptions } from "./serve.ts";
export type { StoreLimits } from "./store/limits.ts";
