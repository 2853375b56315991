/** Instances of the production server on one database, each started again some time after it dies. */
import { createHandler } from "../../server/handler.ts";
import { Store, StoreUnavailable } from "../../server/store/mod.ts";
import { connect } from "../../harness/memory_kv.ts";
import { connectBucket } from "../support/memory_storage.ts";
import { RULES, type World } from "./world.ts";

export const ADMIN_TOKEN = "simulated-admin-token-0123456789";
const EXPECTED_ERRORS = /^Cannot ((reach|write to) the database|tell whether the request took effect)/;

export class Service {
  /** One for each place in which an instance runs. */
  instances = [];
  databaseDownUntilMs = 0;
  asleepUntilMs = 0;
  #started = 0;
  #world: World;
  #plan;
  #bug;

  constructor(world: World, plan, bug) {
    this.#world = world;
    this.#plan = plan;
    this.#bug = bug;
    for (let place = 0; place < plan.instances; place++) this.#start(place);
  }

  get serving() {
    return this.instances.filter(({ life, handler }) => life.alive && handler);
  }

  /** Every instance stops, each either killed or frozen as it is. */
  sleep(ms: number): void {
    this.asleepUntilMs = this.#world.timeline.nowMs + ms;
    for (const { life } of this.instances) {
      if (this.#world.random.chance(0.5)) life.die();
      else life.frozenUntilMs = this.asleepUntilMs;
    }
  }

  /** As Deploy does it: a request to stop, and a kill five seconds later. */
  async shutDown({ life, store, handler }): Promise<void> {
    let closed = false;
    life.after(5000, () => this.#world.check(closed, RULES.ends, () => "a shutdown took over five seconds"));
    handler.close();
    await store.close();
    closed = true;
    life.after(50, () => life.die());
  }

  openStore(life, link, name = `i${++this.#started}`) {
    const { database } = this.#world;
    const { watches, limits, config, bucket, endedKept } = this.#plan;
    const kv = connect(database, life, link, watches);
    const storage = bucket ? connectBucket(this.#world.bucket, life, link) : undefined;
    const log = (level, message) => {
      this.#world.note(`${name} ${level}: ${message}`);
      this.#world.check(
        level === "info" || EXPECTED_ERRORS.test(message),
        RULES.quiet,
        () => `${name} logged ${message}`,
      );
    };
    return Store.open({
      kv: this.#bug?.kv?.(kv) ?? kv,
      storage: storage && (this.#bug?.storage?.(storage, life) ?? storage),
      plugins: { endedKept },
      clock: life.clock,
      instanceId: name,
      seed: config,
      limits,
      log,
    });
  }

  async #start(place: number): Promise<void> {
    const world = this.#world;
    const { random, timeline } = world;
    if (timeline.nowMs < this.asleepUntilMs) {
      return void timeline.after(this.asleepUntilMs - timeline.nowMs + 1, () => this.#start(place));
    }
    const life = world.newLife();
    const instance = this.instances[place] = {
      name: `i${++this.#started}`,
      life,
      store: undefined,
      handler: undefined,
    };
    life.onDeath(() => {
      world.note(`${instance.name} is dead`);
      world.count("snapshot written", instance.store?.status().snapshots ?? 0);
      world.count("commit race lost", instance.store?.status().conflicts ?? 0);
      timeline.after(random.spread(10, 3000), () => this.#start(place));
    });
    try {
      instance.store = await this.openStore(life, this.#link(life, this.#plan.roundTripsMs[place]), instance.name);
    } catch (error) {
      world.check(
        error instanceof StoreUnavailable,
        RULES.quiet,
        () => `${instance.name} cannot start: ${error.stack}`,
      );
      return life.die();
    }
    this.#bug?.store?.(instance.store);
    const log = (entry) =>
      world.check(entry.level !== "error", RULES.quiet, () => `${instance.name} logged ${JSON.stringify(entry)}`);
    const options = {
      store: instance.store,
      adminToken: ADMIN_TOKEN,
      clock: life.clock,
      randomBytes: random.bytes,
      syncsPerSecond: this.#plan.syncsPerSecond,
      log,
    };
    instance.handler = createHandler(options);
  }

  /** An instance waits only for the database and for timers, so dying around each call is dying at any await. */
  #link(life, roundTripMs: number) {
    const world = this.#world;
    const { random, timeline } = world;
    const { kvFaults, deaths } = this.#plan;
    return (call) => {
      const fate = { thereMs: roundTripMs * random.next(), backMs: roundTripMs * random.next(), fault: undefined };
      if (timeline.nowMs < this.databaseDownUntilMs) {
        // Deno's client keeps trying, so the call may land once the database is back.
        fate.thereMs += this.databaseDownUntilMs - timeline.nowMs;
        return random.chance(0.5) ? fate : { thereMs: 1, backMs: 1, fault: "refused" };
      }
      if (!world.stormy) return fate;
      const writes = call === "commit";
      if (world.strikes("instance dies before a call", deaths)) life.die();
      else if (world.strikes("instance dies during a call", writes ? 4 * deaths : deaths)) {
        life.after(0, () => life.die());
      } else if (world.strikes("instance dies after a call", deaths)) life.after(roundTripMs * 2, () => life.die());
      if (world.strikes("call fails", kvFaults)) fate.fault = "refused";
      else if (writes && world.strikes("commit succeeds and reports failure", kvFaults)) fate.fault = "reported-failed";
      else if (writes && world.strikes("commit is sent twice", kvFaults)) fate.fault = "sent-twice";
      else if (world.strikes("call lands late", kvFaults / 4)) fate.thereMs = random.spread(100, 20_000);
      else if (world.strikes("call is never answered", kvFaults / 8)) fate.backMs = Infinity;
      return fate;
    };
  }
}
