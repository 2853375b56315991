import { Refusal } from "../values/errors.ts";
import type { State } from "../state/state.ts";

const MAX_LABELS = 256;

export function addLabel(state: State, name: string, exclusive: boolean): void {
  const action = `Cannot add the label "${name}"`;
  if (!/^[0-9a-zA-Z][\w-]{0,254}$/.test(name)) {
    throw new Refusal("invalid-request", `${action}: use letters, digits, - and _, beginning with a letter or digit`);
  }
  const existing = state.labels.get(name);
  if (existing?.exclusive === exclusive) return;
  if (existing) throw new Refusal("conflict", `${action}: it exists, ${existing.exclusive ? "exclusive" : "shared"}`);
  if (state.labels.size >= MAX_LABELS) throw new Refusal("limit-exceeded", `${action}: a pool may have ${MAX_LABELS}`);
  state.labels.put(name, { name, exclusive });
}

export function removeLabel(state: State, name: string): void {
  const action = `Cannot remove the label "${name}"`;
  if (!state.labels.get(name)) throw new Refusal("not-found", `${action}: the pool has no such label`);
  for (const { record } of state.nodes.values()) {
    if (record.label === name) throw new Refusal("conflict", `${action}: the node ${record.id} carries it`);
  }
  for (const { record, pending, app } of state.asks.values()) {
    if (record.label !== name || pending === 0) continue;
    throw new Refusal("conflict", `${action}: the application "${app.record.name}" waits for it`);
  }
  state.labels.delete(name);
}
