import { compareShares } from "../values/calculator.ts";
import { getOrCreate } from "../values/lists.ts";
import { dominantShare, MEMORY, type ReadonlyVector, scaled, sum } from "../values/resources.ts";
import type { Changes, Queue, QueueUsage, StateView, UserUsage } from "../view/mod.ts";
import { holdersIn } from "./holders.ts";
import type { Description, EngineLimit, LimitRequest, Refused, Tunable, Waker } from "./limit.ts";
import type { Shortage } from "./shortage.ts";
import { maximumTunable, numeric, userFactorTunables } from "./tunables.ts";
import { isUnlimited, UserLimitCalculator } from "./user_limit_calculator.ts";
import { amountText, numbersOf, reservedText } from "./wording.ts";

interface OverUserLimit extends Refused, Shortage {
  /** Whether `user-limit-factor` sets the limit, rather than the sharing among users. */
  readonly byFactor: boolean;
  /** Whether it would be over the limit even if the user ran nothing else. */
  readonly hopeless: boolean;
}

/** A leaf's limit as it was when last looked at, and those who wait for it to rise. */
interface Watch {
  readonly leaf: QueueUsage;
  readonly borrowing: boolean;
  level: number;
  /** Refused a single container. Each is woken once within the limit. */
  readonly users: Set<UserUsage>;
  /** Gangs wait for the watch itself, and are woken by any move. */
  hasGangs: boolean;
}

/** How much of a leaf one user may take. As in Hadoop, a user at the limit still gets a container; one above it does not. */
export class UserLimit implements EngineLimit<OverUserLimit> {
  readonly name = "user-limit";
  readonly liftedByPreemption = true;
  readonly calculator: UserLimitCalculator;
  readonly #state: StateView;
  readonly #watches = new WeakMap<Queue, Watch[]>();

  constructor(state: StateView) {
    this.#state = state;
    this.calculator = new UserLimitCalculator(state);
  }

  check({ state, ask, count, userUsage, borrowing }: LimitRequest): OverUserLimit | undefined {
    if (isUnlimited(state, userUsage, count)) return undefined;
    if (count === 1 && this.calculator.isClearlyWithin(userUsage)) return undefined;
    const { counted, clusterTotal } = state;
    // A gang is within the limit if its last member would be.
    const others = count > 1 ? scaled(ask.size, count - 1) : undefined;
    const used = others ? sum(userUsage.used, others) : userUsage.used;
    const limit = this.calculator.limitOf(userUsage, borrowing, others);
    if (compareShares(used, limit, clusterTotal, counted) <= 0) return undefined;
    const { byFactor } = this.calculator;
    const hopeless = others !== undefined && byFactor && compareShares(others, limit, clusterTotal, counted) > 0;
    const type = mostExceededType(state, used, limit);
    return {
      owner: userUsage,
      anySize: count === 1,
      line: hopeless ? undefined : "user",
      leftToOthers: count > 1 && !hopeless,
      risesWithGrants: !byFactor,
      byFactor,
      hopeless,
      type,
      limit: limit[type],
      used: userUsage.used[type],
      needed: ask.size[type] * count,
    };
  }

  allowsRun({ state, need, userUsage, leaf }: LimitRequest): boolean {
    const added = dominantShare(need, leaf.partition.total, state.counted);
    if (!isUnlimited(state, userUsage, 1) && !this.calculator.isClearlyWithin(userUsage, added)) return false;
    return this.#watches.get(leaf.queue)?.every((watch) => this.#wakesNobody(watch, need)) ?? true;
  }

  /** Grants only raise the limit, so one that is the same after them all has not moved on the way. */
  #wakesNobody({ leaf, borrowing, level, users, hasGangs }: Watch, added: ReadonlyVector): boolean {
    return (users.size === 0 && !hasGangs) || this.calculator.levelOf(leaf, borrowing, added) === level;
  }

  wakesOn({ userUsage, leaf, borrowing, count }: LimitRequest): Waker[] {
    const watch = this.#watchOf(leaf, borrowing);
    if (count > 1) watch.hasGangs = true;
    else watch.users.add(userUsage);
    watch.level = this.calculator.levelOf(leaf, borrowing);
    return count > 1 ? [userUsage, watch] : [userUsage];
  }

  /** A user's demand in one partition changes how many users share the others, so all of a leaf's are looked at. */
  update({ userUsages }: Changes, wake: (waker: object) => void): void {
    for (let index = 0; index < userUsages.length; index++) {
      const watches = this.#watches.get(userUsages[index].queueUsage.queue);
      if (watches === undefined) continue;
      for (let at = 0; at < watches.length; at++) this.#review(watches[at], wake);
    }
  }

  #watchOf(leaf: QueueUsage, borrowing: boolean): Watch {
    const watches = getOrCreate(this.#watches, leaf.queue, () => []);
    const known = watches.find((watch) => watch.leaf === leaf && watch.borrowing === borrowing);
    if (known) return known;
    const watch: Watch = { leaf, borrowing, level: NaN, users: new Set(), hasGangs: false };
    watches.push(watch);
    return watch;
  }

  #review(watch: Watch, wake: (waker: object) => void): void {
    const { leaf, borrowing, users, hasGangs } = watch;
    if (users.size === 0 && !hasGangs) return;
    const level = this.calculator.levelOf(leaf, borrowing);
    if (level === watch.level) return;
    watch.level = level;
    const { counted, clusterTotal } = this.#state;
    for (const userUsage of users) {
      const limit = this.calculator.limitOf(userUsage, borrowing);
      if (compareShares(userUsage.used, limit, clusterTotal, counted) > 0) continue;
      users.delete(userUsage);
      wake(userUsage);
    }
    watch.hasGangs = false;
    if (hasGangs) wake(watch);
  }

  describe(request: LimitRequest, refused: OverUserLimit): Description {
    const { state, user, count, leaf: { queue, partition: { label } } } = request;
    const { type, limit, used, needed, byFactor, hopeless } = refused;
    const held = request.userUsage.held[type];
    const most = amountText(state, type, limit);
    const why = byFactor ? "" : `, while ${queue.activeUsers} users share the queue`;
    const gang = count > 1 ? `, and its gang needs ${needed} more` : "";
    return {
      text: `The user ${user.name} may take ${most} in ${queue.path}${why}, and holds ${used - held}${
        reservedText(held)
      }${gang}.`,
      queue: queue.path,
      ...numbersOf(state, { ...refused, used: used - held }),
      holders: holdersIn(state, { queue, label, type, user: user.name }),
      waitingHelps: !hopeless,
      tunables: tunablesFor(request, byFactor),
      nodesHelp: true,
    };
  }
}

function mostExceededType({ counted, clusterTotal }: StateView, used: ReadonlyVector, limit: ReadonlyVector): number {
  const excess = (type: number): number => (used[type] - limit[type]) / clusterTotal[type];
  let most = 0;
  for (let type = 1; type < counted; type++) if (excess(type) > excess(most)) most = type;
  return most;
}

function tunablesFor({ state, ask, leaf }: LimitRequest, byFactor: boolean): Tunable[] {
  if (!byFactor) return [numeric(leaf.queue.config.minimumUserLimitPercent, 1, 100)];
  const factor = userFactorTunables(leaf.queue);
  const factorBinds = factor.length > 0 && leaf.entitlement.guaranteed[MEMORY] > 0;
  return factorBinds ? factor : [maximumTunable(state, leaf, ask.size)];
}
