/**
 * Heddle: Hadoop YARN's scheduling without Hadoop. This module holds the engine, to embed in a script, and the SDK, to
 * talk to a server.
 *
 * @module
 */
export * from "./engine/mod.ts";
export * from "./sdk/mod.ts";
