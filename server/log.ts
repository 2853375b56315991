/** One line of the server's log. It never holds a token. */
export interface LogEntry {
  /** How much it matters. */
  readonly level: "info" | "warn" | "error";
  /** What happened. */
  readonly message: string;
  /** Facts to filter by. */
  readonly [field: string]: unknown;
}

/** Where the server's log goes. */
export type Log = (entry: LogEntry) => void;

/** Writes each entry to standard error as one line of JSON. */
export const jsonLog: Log = (entry) => console.error(JSON.stringify({ time: new Date().toISOString(), ...entry }));
