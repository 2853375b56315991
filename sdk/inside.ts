/** What masters and tasks share: they run inside an application. */
import { type ConnectionOptions, variable } from "./connection.ts";
import { HeddleError } from "./errors.ts";

/** Giving up would throw away running work, and the server does not count its own absence against anyone. */
export function patient<Options extends ConnectionOptions>(options: Options): Options {
  return { ...options, retryForMs: options.retryForMs ?? Infinity };
}

/** A variable that the agent sets for every container. */
export function containerVariable(name: string, action: string): string {
  const value = variable(name);
  if (value !== undefined) return value;
  throw new HeddleError("bad-connection", `Cannot ${action}: ${name} is not set, so this is not a container.`);
}

/** Progress as the server takes it. The 0 / 0 of a job with nothing to do must not end its master. */
export function fraction(progress: number): number {
  return Math.min(Math.max(progress || 0, 0), 1);
}

export function clipped(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}
