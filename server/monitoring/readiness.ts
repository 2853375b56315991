import { NO_ADMIN_TOKEN } from "../auth/authenticate.ts";
import type { Services } from "../services.ts";

/** Why this instance should be sent no work, as far as it knows without asking the database. */
export function whyNotReady({ closing, adminHash, auth, store }: Services): string | undefined {
  if (closing.aborted) return "Cannot take work: the server is shutting down";
  if (auth === "token" && adminHash === undefined) return NO_ADMIN_TOKEN;
  return store.status().problem;
}
