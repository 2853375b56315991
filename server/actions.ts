/** What callers do to applications, the same through the native API and Hadoop's. The route has checked access. */
import { killApplication, moveApplication, setPriority, submitApplication } from "../engine/commands/applications.ts";
import type { Core } from "../engine/core/core.ts";
import { formatApplicationId } from "../engine/values/ids.ts";
import type { SubmitRequest } from "../protocol/applications.ts";
import { forbidden } from "./auth/access.ts";
import { recordAudit } from "./auth/audit.ts";
import type { Caller } from "./auth/caller.ts";
import { Failure } from "./http/failure.ts";
import { submitOnce } from "./store/mod.ts";
import { RECORD_BYTES, requireRoom } from "./stored_bytes.ts";

interface Account {
  readonly user: string;
  readonly groups: readonly string[];
}

/** Whom a request is for: its caller, unless an administrator names someone else. */
export function accountFor(caller: Caller, { user = caller.name, groups }: Partial<Account>): Account {
  const own = user === caller.name;
  if (caller.kind !== "admin" && (!own || groups !== undefined)) {
    throw forbidden(caller, "Only administrators name another user or groups.");
  }
  return { user, groups: groups ?? (own && caller.groups.length > 0 ? caller.groups : [user]) };
}

const idOf = (core: Core, id: number): string => formatApplicationId(core.state.clusterId, id);

/** Nobody else could start these containers, so they would hold their space, expire and be granted again for ever. */
function requireLaunches({ master, unmanaged, asks = [] }: Omit<SubmitRequest, "key">): void {
  const idle = master || unmanaged ? -1 : asks.findIndex(({ launch }) => !launch);
  if (idle >= 0) {
    throw new Failure(
      "invalid-request",
      `Cannot submit an application: asks[${idle}] has no launch, and there is no master to give it one`,
    );
  }
  if (master && !master.launch) {
    throw new Failure(
      "invalid-request",
      "Cannot submit an application: its master has no launch; one that runs elsewhere is unmanaged",
    );
  }
}

export function submitAs(core: Core, caller: Caller, { key, ...request }: SubmitRequest, id?: number): number {
  const account = accountFor(caller, request);
  return submitOnce(core, account.user, key, () => {
    requireLaunches(request);
    const records = 2 + (request.asks?.length ?? 0);
    requireRoom(core, account.user, JSON.stringify(request).length + records * RECORD_BYTES);
    const app = submitApplication(core.state, { ...request, ...account, id });
    if (account.user !== caller.name) {
      recordAudit(core, caller, "application.submit", idOf(core, app), `as ${account.user}`);
    }
    return app;
  });
}

export const killedBy = (caller: Caller, reason?: string): string =>
  `Killed by ${caller.name}${reason ? `: ${reason}` : ""}`;

/** Runs a command, and audits it if it changed the application. */
function audited(core: Core, caller: Caller, id: number, action: string, detail: string, command: () => void): void {
  const before = core.state.applications.get(id)?.record;
  command();
  if (core.state.applications.get(id)?.record !== before) recordAudit(core, caller, action, idOf(core, id), detail);
}

/** Killing what has ended does nothing, even once it is archived. */
export function killAs(core: Core, caller: Caller, id: number, reason = ""): void {
  if (!core.state.applications.get(id)) return;
  audited(
    core,
    caller,
    id,
    "application.kill",
    reason,
    () => killApplication(core.state, id, killedBy(caller, reason)),
  );
}

export function moveAs(core: Core, caller: Caller, id: number, queue: string): void {
  const as = caller.kind === "admin" ? undefined : { user: caller.name, groups: caller.groups };
  audited(core, caller, id, "application.move", `to ${queue}`, () => moveApplication(core.state, id, queue, as));
}

export function setPriorityAs(core: Core, caller: Caller, id: number, priority: number): void {
  audited(core, caller, id, "application.priority", `to ${priority}`, () => setPriority(core.state, id, priority));
}
