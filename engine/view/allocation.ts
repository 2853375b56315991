import type { Ask, Node } from "../state/entities/entities.ts";

/**
 * The commonest proposal, one container that is no gang's, as the built-in planners make it. It carries the entities,
 * which spares the committer two look-ups and none of its checks. It is good only until the state changes.
 */
export class Allocation {
  readonly type = "allocate";
  readonly wanting: Ask;
  readonly node: Node;

  constructor(wanting: Ask, node: Node) {
    this.wanting = wanting;
    this.node = node;
  }

  get ask(): number {
    return this.wanting.record.id;
  }

  get nodes(): string[] {
    return [this.node.record.id];
  }
}
