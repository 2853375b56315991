/** Keeps one caller from taking the instance: each has a budget of requests, of open requests and of buffered bytes. */
import type { Clock } from "../../sdk/clock.ts";
import { Failure } from "./failure.ts";

export interface Quota {
  /** A second's worth may come at once. */
  readonly requestsPerSecond: number;
  readonly openRequests: number;
  readonly bufferedBytes: number;
}

export type QuotaName = "admin" | "user" | "tasks" | "node" | "public" | "stranger";
export type Quotas = Readonly<Record<QuotaName, Quota>>;

const MIB = 2 ** 20;

export const QUOTAS: Quotas = {
  admin: { requestsPerSecond: 50_000, openRequests: 15_000, bufferedBytes: 64 * MIB },
  user: { requestsPerSecond: 2000, openRequests: 1000, bufferedBytes: 16 * MIB },
  tasks: { requestsPerSecond: 2000, openRequests: 10_000, bufferedBytes: 16 * MIB },
  node: { requestsPerSecond: 2000, openRequests: 200, bufferedBytes: 16 * MIB },
  public: { requestsPerSecond: 1000, openRequests: 1000, bufferedBytes: MIB },
  stranger: { requestsPerSecond: 500, openRequests: 500, bufferedBytes: MIB },
};

/** Work counts as one more request for each of these, which holds a user to half of the instance's time. */
const REQUEST_WORTH_MS = 0.25;
const LONGEST_DEBT_SECONDS = 5;
/** Past this many open requests, only nodes and administrators are served. */
const OPEN_IN_ALL = 20_000;
const BUFFERED_IN_ALL_BYTES = 64 * MIB;
/** Heartbeats and syncs this small get through however many large bodies there are. */
export const SMALL_BODY_BYTES = 16 * 1024;

interface Account {
  readonly quota: Quota;
  credit: number;
  creditedAtMs: number;
  open: number;
  bytes: number;
}

const tooMuch = (what: string): Failure => new Failure("rate-limited", `Cannot take the request now: ${what}`);

export class Throttle {
  readonly clock: Clock;
  readonly totals = { open: 0, bytes: 0 };
  readonly #quotas: Quotas;
  readonly #accounts = new Map<string, Account>();
  #sweepAtSize = 1024;

  constructor(clock: Clock, quotas: Quotas) {
    this.clock = clock;
    this.#quotas = quotas;
  }

  admit(quotaName: QuotaName, name: string): Ticket {
    const account = this.#account(quotaName, name);
    const { openRequests } = account.quota;
    if (account.open >= openRequests) throw tooMuch(`the caller has ${openRequests} requests open`);
    if (this.totals.open >= OPEN_IN_ALL && quotaName !== "node" && quotaName !== "admin") {
      throw tooMuch(`the server has ${OPEN_IN_ALL} requests open`);
    }
    this.requireCredit(account, 1);
    account.credit--;
    return new Ticket(this, account);
  }

  requireCredit(account: Account, least: number): void {
    if (this.#credit(account) >= least) return;
    throw tooMuch(`the caller is over ${account.quota.requestsPerSecond} requests a second, or their worth in work`);
  }

  #credit(account: Account): number {
    const rate = account.quota.requestsPerSecond;
    const nowMs = this.clock.nowMs();
    const credit = Math.max(account.credit, -rate * LONGEST_DEBT_SECONDS);
    account.credit = Math.min(rate, credit + (nowMs - account.creditedAtMs) * rate / 1000);
    account.creditedAtMs = nowMs;
    return account.credit;
  }

  #account(quotaName: QuotaName, name: string): Account {
    const key = `${quotaName} ${name}`;
    let account = this.#accounts.get(key);
    if (account === undefined) {
      if (this.#accounts.size >= this.#sweepAtSize) this.#forgetIdle();
      const quota = this.#quotas[quotaName];
      account = { quota, credit: quota.requestsPerSecond, creditedAtMs: this.clock.nowMs(), open: 0, bytes: 0 };
      this.#accounts.set(key, account);
    }
    return account;
  }

  #forgetIdle(): void {
    for (const [key, account] of this.#accounts) {
      if (account.open === 0 && this.#credit(account) >= account.quota.requestsPerSecond) this.#accounts.delete(key);
    }
    this.#sweepAtSize = Math.max(1024, 2 * this.#accounts.size);
  }
}

/** One open request's part of its caller's budget. */
export class Ticket {
  readonly #throttle: Throttle;
  readonly #account: Account;
  #bytes = 0;
  #holders = 1;

  constructor(throttle: Throttle, account: Account) {
    this.#throttle = throttle;
    this.#account = account;
    account.open++;
    throttle.totals.open++;
  }

  /** Counts the request as keeping this many bytes in memory. */
  buffer(bytes: number): void {
    const more = bytes - this.#bytes;
    if (more <= 0) return;
    const { totals } = this.#throttle;
    if (this.#account.bytes + more > this.#account.quota.bufferedBytes) {
      throw tooMuch("the caller has too many large bodies under way");
    }
    if (bytes > SMALL_BODY_BYTES && totals.bytes + more > BUFFERED_IN_ALL_BYTES) {
      throw tooMuch("the server has too many large bodies under way");
    }
    this.#bytes = bytes;
    this.#account.bytes += more;
    totals.bytes += more;
  }

  /** Requests that were admitted together may have run up a debt since; the rest of them then go unserved. */
  requireNoDebt(): void {
    if (this.#account.credit < 0) this.#throttle.requireCredit(this.#account, 0);
  }

  metered<T>(work: () => T): T {
    const startMs = this.#throttle.clock.nowMs();
    try {
      return work();
    } finally {
      this.#account.credit -= (this.#throttle.clock.nowMs() - startMs) / REQUEST_WORTH_MS;
    }
  }

  /** Needs one more `release`. */
  retain(): void {
    this.#holders++;
  }

  release(): void {
    if (--this.#holders > 0) return;
    const { totals } = this.#throttle;
    this.#account.open--;
    totals.open--;
    this.#account.bytes -= this.#bytes;
    totals.bytes -= this.#bytes;
  }
}
