/** The database did not answer in time. A write may or may not have happened, so the caller repeats it. */
export class StoreUnavailable extends Error {
  /** Tells it from other errors in a log. */
  override readonly name = "StoreUnavailable";
}

/** What is stored cannot be used: it is damaged, or a later release wrote it. Repeating will not help. */
export class StoreDamaged extends Error {
  /** Tells it from other errors in a log. */
  override readonly name = "StoreDamaged";
}

export class NewerFormat extends StoreDamaged {}

/** The damage is to the pool's state, and not to one result, so this instance can answer nothing. */
export class StateDamaged extends StoreDamaged {}

/** Throws again whatever is not damage that may be passed over. */
export function requireDamage(error: unknown): asserts error is StoreDamaged {
  if (!(error instanceof StoreDamaged) || error instanceof NewerFormat) throw error;
}

/** For work on many values, which one that is damaged must not stop. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    requireDamage(error);
  }
}

/** Where the store reports what an operator should know. */
export type Logger = (level: "info" | "warn" | "error", message: string) => void;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
