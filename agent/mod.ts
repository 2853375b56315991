/**
 * The node agent: it offers a machine to a pool, and runs the containers that it is given as processes.
 *
 * ```ts no-run
 * import { startAgent } from "@heddle/heddle/agent";
 *
 * await using agent = await startAgent({ dataDirectory: "./node", memoryMb: 4096, log: console.error });
 * await agent.finished;
 * ```
 *
 * @module
 */
export { type Agent, type AgentOptions, startAgent, type StopOptions } from "./agent.ts";
