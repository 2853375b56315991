import type { NodeRecord } from "../records/records.ts";
import type { ReadonlyVector } from "../values/resources.ts";
import type { Node } from "../view/mod.ts";

export interface NodeReport {
  readonly record: NodeRecord;
  readonly capacity: ReadonlyVector;
  /** By its live containers. */
  readonly used: ReadonlyVector;
  readonly containers: number;
}

export function describeNode({ record, capacity, used, containers }: Node): NodeReport {
  return { record, capacity, used: used.slice(), containers: containers.length };
}
