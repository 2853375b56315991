import type { Core } from "../../engine/core/core.ts";
import { parseApplicationId, parseContainerId } from "../../engine/values/ids.ts";
import type { Application, Container, Node } from "../../engine/state/entities/entities.ts";
import { Failure, quoted } from "../http/failure.ts";

export function notFound(what: string, id: string): Failure {
  return new Failure("not-found", `Cannot find the ${what} ${quoted(id)}`);
}

function malformed(what: string, id: string, example: string): Failure {
  return new Failure("invalid-request", `Cannot read the ${what} id ${quoted(id)}: it must look like ${example}`);
}

/** The number in an application's id. The application may not exist. */
export function applicationNumber(core: Core, id: string): number {
  const parsed = parseApplicationId(id);
  if (!parsed) throw malformed("application", id, "application_1700000000000_0001");
  if (parsed.cluster !== core.state.clusterId) throw notFound("application", id);
  return parsed.app;
}

/** The numbers in a container's id. The container may not exist. */
export function containerNumbers(core: Core, id: string): { app: number; serial: number } {
  const parsed = parseContainerId(id);
  if (!parsed) throw malformed("container", id, "container_1700000000000_0001_01_000001");
  if (parsed.cluster !== core.state.clusterId) throw notFound("container", id);
  return { app: parsed.app, serial: parsed.id };
}

/** The container that a query names, which must be one of the application's. */
export function serialIn(core: Core, app: number, container: string | undefined): number | undefined {
  if (container === undefined) return undefined;
  const numbers = containerNumbers(core, container);
  if (numbers.app !== app) throw notFound("container", container);
  return numbers.serial;
}

/** Whether the pool has given this number out. */
export function wasSubmitted({ state }: Core, app: number): boolean {
  return app >= 1 && app < state.clusters.get(0)!.nextApplication;
}

/** An application that has not moved to the archive. */
export function findApplication(core: Core, id: string): Application {
  const app = core.state.applications.get(applicationNumber(core, id));
  if (!app) throw notFound("application", id);
  return app;
}

export function findContainer(core: Core, id: string): Container {
  const { app, serial } = containerNumbers(core, id);
  const container = core.state.containers.get(serial);
  if (container?.record.app !== app) throw notFound("container", id);
  return container;
}

export function findNode(core: Core, id: string): Node {
  const node = core.state.nodes.get(id);
  if (!node) throw notFound("node", id);
  return node;
}
