import type { ApplicationRecord, NodeGuarantees } from "../../records/records.ts";
import { countInto } from "../../values/lists.ts";

/** Nodes that take some kind of job from their owners alone. */
class OwnedNodes {
  #total = 0;
  readonly #byOwner = new Map<string, number>();

  count(owners: readonly string[], sign: number): void {
    this.#total += sign;
    for (const owner of new Set(owners)) countInto(this.#byOwner, owner, sign);
  }

  anyRefuses(user: string): boolean {
    return this.#total > 0 && this.#total > (this.#byOwner.get(user) ?? 0);
  }
}

/** Counts the usable nodes that `canIsolate` refuses someone, so that the planner need not ask each node about each job. */
export class RestrictedNodes {
  readonly #withoutIsolation = new OwnedNodes();
  readonly #withoutAccounts = new OwnedNodes();

  count(guarantees: NodeGuarantees | undefined, sign: number): void {
    if (guarantees === undefined || guarantees.trustsAll) return;
    if (guarantees.isolation === "none") this.#withoutIsolation.count(guarantees.owners, sign);
    if (guarantees.isolation !== "accounts") this.#withoutAccounts.count(guarantees.owners, sign);
  }

  anyRefuses({ user, unixAccount }: ApplicationRecord): boolean {
    return (unixAccount === undefined ? this.#withoutIsolation : this.#withoutAccounts).anyRefuses(user);
  }
}
