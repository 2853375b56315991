import { Refusal } from "../values/errors.ts";
import { formatApplicationId } from "../values/ids.ts";
import type { State } from "../state/state.ts";
import type { Application, Node } from "../view/mod.ts";

export function requireApplication(state: State, id: number): Application {
  const app = state.applications.get(id);
  if (app) return app;
  throw new Refusal("not-found", `Cannot find the application ${formatApplicationId(state.clusterId, id)}`);
}

export function requireUnfinished(state: State, id: number, action: string): Application {
  const app = requireApplication(state, id);
  if (!app.over && app.record.state !== "FINISHING") return app;
  const name = formatApplicationId(state.clusterId, id);
  throw new Refusal("conflict", `Cannot ${action}: ${name} is ${app.record.state}`);
}

export function requireNode(state: State, id: string): Node {
  const node = state.nodes.get(id);
  if (node) return node;
  throw new Refusal("not-found", `Cannot find the node "${id}"`);
}

export function requireInteger(name: string, value: number, least: number, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  throw new Refusal("invalid-request", `Cannot accept ${name} ${value}: it must be a whole number ${range}`);
}

export function requireName(what: string, value: string): string {
  if (typeof value === "string" && value.trim() !== "") return value;
  throw new Refusal("invalid-request", `Cannot accept an empty ${what}`);
}

export const MAX_INT32 = 2 ** 31 - 1;
