/** The rule behind each kind of access. It is applied per route, never by a path's prefix. */
import { mayAdminister } from "../../engine/commands/access.ts";
import type { Core } from "../../engine/core/core.ts";
import { ACCESS, type Access } from "../../protocol/routes.ts";
import { Failure } from "../http/failure.ts";
import { archiveIndex } from "../store/mod.ts";
import type { Caller } from "./caller.ts";
import { applicationNumber, containerNumbers, notFound, wasSubmitted } from "./ids.ts";

type Params = Readonly<Record<string, string>>;
type Rule = (caller: Caller, core: Core, params: Params) => boolean;

export interface Owned {
  readonly id: number;
  readonly user: string;
  readonly queue: string;
}

/** The application that a path names, live or archived. */
export function namedApplication(core: Core, { application, container }: Params): Owned {
  const id = application === undefined ? containerNumbers(core, container).app : applicationNumber(core, application);
  const found = core.state.applications.get(id)?.record ?? archiveIndex(core).get(id);
  if (found) return found;
  const absent = application === undefined ? notFound("container", container) : notFound("application", application);
  if (!wasSubmitted(core, id)) throw absent;
  throw new Failure("not-found", `${absent.message}: it has expired from the archive, with its logs and outputs`);
}

/** Whether the caller may read an application's commands, environment, files and logs. */
export function maySeeInside(caller: Caller, app: Pick<Owned, "id" | "user">): boolean {
  return caller.kind === "admin" || caller.app === app.id || (caller.kind === "user" && caller.name === app.user);
}

const isReader = ({ kind }: Caller): boolean => kind === "user" || kind === "viewer";
const isUserOrTask = (caller: Caller): boolean => caller.kind === "user" || caller.app !== undefined;

const isInsider: Rule = (caller, core, params) =>
  isUserOrTask(caller) && maySeeInside(caller, namedApplication(core, params));

const RULES: Readonly<Record<Access, Rule>> = {
  public: () => true,
  anyone: () => true,
  admin: () => false,
  reader: isReader,
  observer: (caller, core, params) => isReader(caller) || isInsider(caller, core, params),
  submitter: ({ kind }) => kind === "user",
  uploader: isUserOrTask,
  insider: isInsider,
  // The route goes on to check the file itself, whose owner is not in the state.
  file: (caller) => isUserOrTask(caller) || caller.kind === "node",
  // Likewise for the upload.
  sender: (caller) => isUserOrTask(caller) || caller.kind === "node",
  owner: (caller, core, params) => caller.kind === "user" && caller.name === namedApplication(core, params).user,
  joiner: ({ kind }) => kind === "join",
  node: ({ kind, name }, _, { node }) => kind === "node" && name === node,
  manager({ kind, name, groups }, core, params): boolean {
    if (kind !== "user") return false;
    const app = namedApplication(core, params);
    const queue = core.state.queues.get(app.queue);
    return app.user === name || (queue !== undefined && mayAdminister(core.state, queue, name, groups));
  },
  master(caller, core, params): boolean {
    if (caller.kind === "attempt") return caller.app === applicationNumber(core, params.application);
    if (caller.kind !== "user") return false;
    const { id, user } = namedApplication(core, params);
    return user === caller.name && core.state.applications.get(id)?.record.kind !== "managed";
  },
  container(caller, core, params): boolean {
    if (caller.kind !== "node" && caller.serial === undefined) return false;
    const { serial } = containerNumbers(core, params.container);
    if (caller.kind !== "node") return caller.serial === serial;
    return core.state.containers.get(serial)?.record.node === caller.name;
  },
};

export function forbidden(caller: Caller, allowed: string): Failure {
  return new Failure("forbidden", `Cannot allow this for ${caller.name} (${caller.kind}). Who may: ${allowed}`);
}

export function authorize(core: Core, caller: Caller, access: Access, params: Params): void {
  if (caller.kind !== "admin" && !RULES[access](caller, core, params)) throw forbidden(caller, ACCESS[access]);
}
