/** What a seed makes of the pool and of the weather. Each run leaves some faults out, so that the others go deeper. */
import { SMALL_POOL } from "../../engine/config/defaults.ts";
import type { Random } from "./world.ts";

const QUEUE = "yarn.scheduler.capacity.root";

function configFor({ pick }: Random) {
  const scheduler = pick(["capacity", "capacity", "capacity", "capacity", "capacity", "capacity"]);
  const properties = {
    ...SMALL_POOL.properties,
    "yarn.resourcemanager.scheduler.class": scheduler,
    "yarn.resourcemanager.am.max-attempts": "100",
    "yarn.am.liveness-monitor.expiry-interval-ms": "60000",
    "yarn.nm.liveness-monitor.expiry-interval-ms": "60000",
    "yarn.cluster.max-application-priority": "1",
    "yarn.scheduler.capacity.maximum-am-resource-percent": "0.3",
    [`${QUEUE}.queues`]: "default,other",
    [`${QUEUE}.default.capacity`]: "50",
    [`${QUEUE}.other.capacity`]: "50",
    [`${QUEUE}.other.user-limit-factor`]: "-1",
    ...pick([{}, {}, {}, { "yarn.scheduler.capacity.schedule-asynchronously.enable": "true" }]),
  };
  return { config: { properties }, queues: scheduler === "fifo" ? ["default"] : ["default", "other"] };
}

export function makePlan(random: Random) {
  const { chance, integer, pick, spread } = random;
  // A gentle run has no fault but the service's absence, so no node or master in it may expire.
  const gentle = chance(0.06);
  const rate = (low, high) => !gentle && chance(0.7) ? spread(low, high) : 0;
  const instances = integer(1, 3);
  const stormMs = integer(5000, 25_000);
  const blows = gentle ? [pick(["service sleeps", "database is down for long"])] : Array.from(
    { length: integer(0, 6) },
    () =>
      chance(0.01) ? "service sleeps" : pick([
        "instance is killed",
        "instance is shut down",
        "instance freezes",
        "database is down",
        "agent crashes",
        "agent crashes",
        "machine loses power",
        "machine is cut off",
        "machine vanishes",
        "master crashes",
        "master hangs",
      ]),
  );
  return {
    ...configFor(random),
    gentle,
    instances,
    stormMs,
    blows: blows.map((name) => ({ name, atMs: integer(gentle ? 2000 : 0, stormMs) })),
    machines: integer(2, 3),
    users: integer(2, 4),
    // The first user fills the pool, so that the others have to take their share back.
    crowded: chance(0.15),
    reconfigures: chance(0.2),
    watches: chance(0.95),
    roundTripsMs: Array.from({ length: instances }, () => pick([1, 1, 5, 30, 150])),
    kvFaults: rate(0.003, 0.08),
    networkFaults: rate(0.005, 0.1),
    deaths: rate(0.0005, 0.01),
    agentDeaths: rate(0.005, 0.05),
    limits: { snapshotAfterBytes: pick([200, 500, 2000]), lingerMs: pick([10, 3000, 60_000]) },
  };
}
