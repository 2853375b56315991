import {
  type ApplicationRecord,
  type ContainerView,
  type HostedEngine,
  type NodeRecord,
  parseApplicationId,
  parseContainerId,
} from "../../engine/host.ts";
import { Failure, quoted } from "../http/failure.ts";

export function notFound(what: string, id: string): Failure {
  return new Failure("not-found", `Cannot find the ${what} ${quoted(id)}`);
}

function malformed(what: string, id: string, example: string): Failure {
  return new Failure("invalid-request", `Cannot read the ${what} id ${quoted(id)}: it must look like ${example}`);
}

/** The number in an application's id. The application may not exist. */
export function applicationNumber(engine: HostedEngine, id: string): number {
  const parsed = parseApplicationId(id);
  if (!parsed) throw malformed("application", id, "application_1700000000000_0001");
  if (parsed.cluster !== engine.clusterId) throw notFound("application", id);
  return parsed.app;
}

/** The numbers in a container's id. The container may not exist. */
export function containerNumbers(engine: HostedEngine, id: string): { app: number; serial: number } {
  const parsed = parseContainerId(id);
  if (!parsed) throw malformed("container", id, "container_1700000000000_0001_01_000001");
  if (parsed.cluster !== engine.clusterId) throw notFound("container", id);
  return { app: parsed.app, serial: parsed.id };
}

/** The container that a query names, which must be one of the application's. */
export function serialIn(engine: HostedEngine, app: number, container: string | undefined): number | undefined {
  if (container === undefined) return undefined;
  const numbers = containerNumbers(engine, container);
  if (numbers.app !== app) throw notFound("container", container);
  return numbers.serial;
}

/** Whether the pool has given this number out. */
export function wasSubmitted(engine: HostedEngine, app: number): boolean {
  return app >= 1 && app < engine.applications.nextId;
}

/** An application that has not moved to the archive. */
export function findApplication(engine: HostedEngine, id: string): ApplicationRecord {
  const app = engine.applications.get(applicationNumber(engine, id));
  if (!app) throw notFound("application", id);
  return app;
}

export function findContainer(engine: HostedEngine, id: string): ContainerView {
  const { app, serial } = containerNumbers(engine, id);
  const container = engine.containers.get(serial);
  if (container?.record.app !== app) throw notFound("container", id);
  return container;
}

export function findNode(engine: HostedEngine, id: string): NodeRecord {
  const node = engine.nodes.get(id);
  if (!node) throw notFound("node", id);
  return node;
}
