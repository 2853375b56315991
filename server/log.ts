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
export const jsonLog: Log = (entry) => {
  const line = JSON.stringify({ time: new Date().toISOString(), ...entry });
  // JSON leaves these as they are, though a terminal obeys some and a reader may break the line at others.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  console.error("%s", line.replace(/[\x7f-\x9f\u2028\u2029]/g, escaped));
};
