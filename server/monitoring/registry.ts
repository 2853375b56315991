import { Counter, Gauge, Registry } from "prom-client";
import type { Family } from "./metrics.ts";

/** A registry for one scrape. So a queue that is gone leaves no series behind, and servers in one process share none. */
export function registryOf(families: readonly Family[]): Registry {
  const registry = new Registry();
  for (const { name, help, labelNames, series } of families) {
    const options = { name, help, labelNames, registers: [registry] };
    const metric = name.endsWith("_total") ? new Counter(options) : new Gauge(options);
    // Each series starts at zero.
    for (const [labels, value] of series) metric.labels(...labels).inc(value);
  }
  return registry;
}
