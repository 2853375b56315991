/** Exit statuses. A command that has one of its own to pass on, such as a task's, sets `Deno.exitCode`. */
export const SUCCESS = 0;
export const FAILURE = 1;
export const WRONG_USAGE = 2;

/** The command line is wrong in a way that only the command can see. Any other error is a failure. */
export class UsageError extends Error {
  override name = "UsageError";
}
