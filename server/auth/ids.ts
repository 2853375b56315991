import type { Core } from "../../engine/core.ts";
import { parseApplicationId, parseContainerId } from "../../engine/ids.ts";
import type { Application, Container, Node } from "../../engine/state/entities.ts";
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
