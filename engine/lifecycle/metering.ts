/** Follows what each application holds, and turns it into charges. It works once a change set, not once a container. */
import { addAmounts, type Amounts, type Charge, type MeterRecord } from "../records/ledger_records.ts";
import type { ApplicationRecord, ContainerRecord } from "../records/records.ts";
import type { State } from "../state/state.ts";
import { GPU_TYPE, MEMORY, type ReadonlyVector, VCORES } from "../values/resources.ts";

/** Changes this close together share a charge, which thus spans at most twice as long. */
const GATHERING_MS = 1000;
const NONE: Amounts = [0, 0, 0];

function amountsOf(state: State, vector: ReadonlyVector): Amounts {
  const gpu = state.config.resourceTypes.findIndex(({ name }) => name === GPU_TYPE);
  return [vector[VCORES], gpu < 0 ? 0 : vector[gpu], vector[MEMORY]];
}

/** What the meter has run up by `at`. A clock that has gone back counts as standing still. */
export function chargesOf({ name, user }: ApplicationRecord, meter: MeterRecord, at: number): Charge[] {
  const { app, queue, fromAt, used, changedAt, held, peakMemoryMb } = meter;
  const steadyMs = Math.max(0, at - changedAt);
  const charge = (fromAt: number, toAt: number, used: Amounts): Charge => (
    { app, name, user, queue, fromAt, toAt, used, ...(peakMemoryMb !== undefined && { peakMemoryMb }) }
  );
  const charges = steadyMs <= GATHERING_MS
    ? [charge(fromAt, changedAt + steadyMs, addAmounts(used, held, steadyMs))]
    : [charge(fromAt, changedAt, used), charge(changedAt, at, addAmounts(NONE, held, steadyMs))];
  return charges.filter(({ used }) => used.some(Boolean));
}

function post(state: State, charges: readonly Charge[]): void {
  if (charges.length === 0) return;
  const ledger = state.ledgers.get(0) ?? { made: 0, stored: 0 };
  charges.forEach((charge, at) => state.charges.put(ledger.made + at, charge));
  state.ledgers.put(0, { ...ledger, made: ledger.made + charges.length });
}

/** Brings an application's meter up to what it holds now. */
function read(state: State, record: ApplicationRecord, endedPeakMb: number): void {
  const { id, queue } = record;
  const app = state.applications.get(id);
  const held = app ? amountsOf(state, app.used) : NONE;
  const before = state.meters.get(id);
  const at = Math.max(state.wallMs, before?.changedAt ?? -Infinity);
  const peakMemoryMb = Math.max(endedPeakMb, before?.peakMemoryMb ?? 0);
  const peak = peakMemoryMb > 0 ? { peakMemoryMb } : undefined;
  const fresh = Object.assign({ app: id, queue, fromAt: at, used: NONE, changedAt: at, held }, peak);
  if (!before) {
    if (held.some(Boolean)) state.meters.put(id, fresh);
    return;
  }
  const isDone = !app || (app.over && app.containers.length === 0);
  const goesOn = !isDone && queue === before.queue;
  const isSteady = held.every((amount, type) => amount === before.held[type]);
  if (goesOn && isSteady) {
    if (endedPeakMb > (before.peakMemoryMb ?? 0)) state.meters.put(id, { ...before, ...peak });
  } else if (goesOn && at - before.fromAt <= GATHERING_MS) {
    const used = addAmounts(before.used, before.held, at - before.changedAt);
    state.meters.put(id, Object.assign({ ...before, used, changedAt: at, held }, peak));
  } else {
    post(state, chargesOf(record, { ...before, ...peak }, at));
    if (isDone) state.meters.delete(id);
    else state.meters.put(id, fresh);
  }
}

/** Call it before the changes are taken, so that use is committed together with the grants and ends that it counts. */
export function meterChanges(state: State): void {
  const peaks = new Map<number, number>();
  const records = new Map<number, ApplicationRecord>();
  for (const { kind, before, after } of state.journal.untaken) {
    if (kind === "container") {
      const container = (after ?? before) as ContainerRecord | undefined;
      // Only a grant or an end changes what is held.
      if (!container || (before && after && (before as ContainerRecord).end === container.end)) continue;
      const peak = container.end?.peakMemoryMb ?? 0;
      if (peak > (peaks.get(container.app) ?? -1)) peaks.set(container.app, peak);
    } else if (kind === "application") {
      const record = (after ?? before) as ApplicationRecord | undefined;
      if (record) records.set(record.id, record);
    }
  }
  for (const id of records.keys()) if (!peaks.has(id)) peaks.set(id, 0);
  for (const [id, peak] of peaks) {
    const record = state.applications.get(id)?.record ?? records.get(id);
    if (record) read(state, record, peak);
  }
}

/** Begins the accounts, once. Containers that an earlier release started count from their grants. */
export function openLedger(state: State): void {
  if (state.ledgers.get(0)) return;
  state.ledgers.put(0, { made: 0, stored: 0 });
  for (const { record, containers } of state.applications.values()) {
    if (state.meters.get(record.id)) continue;
    for (const { ask, record: { grantedAt } } of containers) {
      const held = amountsOf(state, ask.size);
      const meter = { app: record.id, queue: record.queue, fromAt: grantedAt, used: NONE, changedAt: grantedAt, held };
      post(state, chargesOf(record, meter, state.wallMs));
    }
    read(state, record, 0);
  }
}

/** Charges nothing from `at` until now, for a state that has lain in a backup since then. */
export function skipTimeSince(state: State, at: number): void {
  for (const meter of [...state.meters.values()]) {
    post(state, chargesOf(state.applications.get(meter.app)!.record, meter, Math.min(at, state.wallMs)));
    const nowAt = Math.max(state.wallMs, meter.changedAt);
    state.meters.put(meter.app, { ...meter, fromAt: nowAt, used: NONE, changedAt: nowAt });
  }
}
