import { Refusal } from "../values/errors.ts";
import { IndexSet } from "../values/indices.ts";
import type { Mutable } from "../values/fields.ts";
import type { AskRecord } from "../records/records.ts";
import type { AskInput } from "../values/inputs.ts";
import { trimHolds } from "../holds/updates.ts";
import { parseConstraint, requireTag } from "../values/constraints.ts";
import type { State } from "../state/state.ts";
import { MAX_INT32, requireInteger } from "./lookup.ts";
import { grantableSize, timeoutIn, usableLabel } from "./sizes.ts";
import type { Application, Ask } from "../view/mod.ts";

const MAX_ASKS_PER_APPLICATION = 100_000;
const MAX_GANG_MEMBERS = 10_000;

/** Adds the asks that are new and revises the others. Only an ask's count, priority and throttle can be revised. */
export function putAsks(state: State, app: Application, inputs: readonly AskInput[]): void {
  inputs.forEach((input, position) => {
    const name = input.id ?? String(position);
    const existing = app.asks.get(name);
    if (existing) revise(state, existing, input);
    else add(state, app, name, input);
  });
}

function countOf({ count = 1 }: AskInput, gang: boolean): number {
  return requireInteger(gang ? "the gang's count" : "count", count, 0, gang ? MAX_GANG_MEMBERS : MAX_INT32);
}

/** Which tasks it runs, where that is not all. */
function partOfArray(
  app: Application,
  input: AskInput,
): Pick<AskRecord, "count" | "indices" | "arraySize"> | undefined {
  if (input.indices === undefined) return undefined;
  const refusal = (cause: string): Refusal => new Refusal("invalid-request", `Cannot accept the indices: ${cause}`);
  if (app.record.kind !== "masterless") throw refusal("a master numbers its own tasks");
  if (input.gang) throw refusal("a gang runs all its members");
  const indices = IndexSet.from(input.indices);
  if (indices.size === 0) throw refusal("there are none");
  const highest = indices.at(indices.size - 1);
  const arraySize = countOf({ count: input.count ?? highest + 1 }, false);
  if (highest >= arraySize) throw refusal(`${highest} is not among ${arraySize} tasks, which are numbered from 0`);
  return { count: indices.size, indices: String(indices), arraySize };
}

function throttleOf({ maxParallel }: AskInput, gang: boolean): Pick<AskRecord, "maxParallel"> {
  if (maxParallel === undefined) return {};
  if (gang) throw new Refusal("invalid-request", "Cannot accept maxParallel: a gang's members all run at once");
  return { maxParallel: requireInteger("maxParallel", maxParallel, 1, MAX_INT32) };
}

function add(state: State, app: Application, name: string, input: AskInput): void {
  if (app.allAsks.length >= MAX_ASKS_PER_APPLICATION) {
    throw new Refusal("limit-exceeded", `Cannot add an ask: an application may make ${MAX_ASKS_PER_APPLICATION}`);
  }
  const { nodes, racks, tags, constraint, launch, gang = false } = input;
  const strict = input.relaxLocality === false;
  if (strict && !nodes?.length && !racks?.length) {
    throw new Refusal("invalid-request", "Cannot accept relaxLocality false: the ask names no node and no rack");
  }
  if (launch?.rerun) throw new Refusal("invalid-request", "Cannot accept rerun in an ask: it is for one container");
  if (constraint) parseConstraint(constraint, app.record.id);
  tags?.forEach(requireTag);
  const timeoutMs = timeoutIn(app.queue, input.timeoutMs);
  const id = state.takeId();
  const revision = requireInteger("revision", input.revision ?? 0, 0);
  const part = partOfArray(app, input);
  const count = part?.count ?? countOf(input, gang);
  const throttle = throttleOf(input, gang);
  const record: Mutable<AskRecord> = {
    id,
    app: app.record.id,
    attempt: app.record.attempt,
    name,
    revision,
    count,
    size: grantableSize(state, app.queue, input),
    priority: requireInteger("priority", input.priority ?? 1, -MAX_INT32, MAX_INT32),
    label: usableLabel(state, app.queue, input.label),
    master: false,
    gang,
    retries: requireInteger("retries", input.retries ?? 0, 0, MAX_INT32),
    createdMs: state.nowMs,
  };
  if (launch) record.launch = launch;
  if (timeoutMs < Infinity) record.timeoutMs = timeoutMs;
  if (nodes?.length) record.nodes = [...nodes];
  if (racks?.length) record.racks = racks.map(rackPath);
  if (strict) record.strict = strict;
  if (tags?.length) record.tags = [...new Set(tags)];
  if (constraint) record.constraint = constraint;
  state.asks.add(id, Object.assign(record, part, throttle));
}

function revise(state: State, ask: Ask, input: AskInput): void {
  const { record } = ask;
  const revision = requireInteger("revision", input.revision ?? record.revision + 1, 0);
  if (revision <= record.revision) return;
  if (input.indices !== undefined || (record.indices !== undefined && input.count !== undefined)) {
    throw new Refusal("invalid-request", "Cannot change which indices an ask runs: add another ask");
  }
  const count = input.count === undefined ? record.count : countOf(input, record.gang);
  const priority = requireInteger("priority", input.priority ?? record.priority, -MAX_INT32, MAX_INT32);
  const waited = ask.pending > 0;
  state.asks.update(record.id, ask, { ...record, revision, count, priority, ...throttleOf(input, record.gang) });
  if (!waited && ask.pending > 0) state.tallies.put(record.id, { ...ask.tally, waitingSinceMs: state.nowMs });
  trimHolds(state, ask);
}

/** Hadoop writes racks as paths; people often leave the slash out. */
export const rackPath = (rack: string): string => rack.startsWith("/") ? rack : `/${rack}`;
