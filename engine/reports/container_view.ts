import type { ApplicationRecord, AskRecord, ContainerRecord, NodeRecord } from "../records/records.ts";
import type { Launch } from "../values/inputs.ts";
import type { Container } from "../view/mod.ts";

/** A container with the records that it refers to. */
export interface ContainerView {
  readonly record: ContainerRecord;
  readonly ask: AskRecord;
  readonly app: ApplicationRecord;
  readonly node: NodeRecord;
  /** Whether it holds space. */
  readonly live: boolean;
  /** Its own, or else its ask's. */
  readonly launch: Launch | undefined;
}

export function viewOf({ record, ask, app, node, live, launch }: Container): ContainerView {
  return { record, ask: ask.record, app: app.record, node: node.record, live, launch };
}
