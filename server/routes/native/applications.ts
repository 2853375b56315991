import { stopContainer } from "../../../engine/commands/containers.ts";
import type { Core } from "../../../engine/core/core.ts";
import { explain, waitReason } from "../../../engine/explain/explain.ts";
import { formatApplicationId, parseApplicationId } from "../../../engine/values/ids.ts";
import { isLive } from "../../../engine/records/states.ts";
import type { ApplicationSummary } from "../../../protocol/applications.ts";
import { killAs, killedBy, moveAs, setPriorityAs, submitAs } from "../../actions.ts";
import { maySeeInside, namedApplication } from "../../auth/access.ts";
import { recordAudit } from "../../auth/audit.ts";
import type { Caller } from "../../auth/caller.ts";
import { findContainer, notFound } from "../../auth/ids.ts";
import { Failure } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { archiveIndex, type EndedApplication, endedApplication, hasFailed } from "../../store/mod.ts";
import { archivedInfo, archivedSummary, liveInfo, liveSummary, versionOf } from "../../views/applications.ts";
import { containerInfo } from "../../views/containers.ts";
import { DEFAULT_PAGE_SIZE, DONE, type NativeHandlers, pageOf } from "./handler.ts";

/** What it takes to go on in the archive, once an application has turned out not to be in the engine. */
interface Whereabouts {
  readonly cluster: number;
  readonly id: number;
  readonly inside: boolean;
  readonly resultsExpired: boolean;
}

function whereabouts(core: Core, caller: Caller, call: Call): Whereabouts {
  const app = namedApplication(core, call.params);
  const resultsExpired = archiveIndex(core).get(app.id)?.resultsGone !== undefined;
  return { cluster: core.state.clusterId, id: app.id, inside: maySeeInside(caller, app), resultsExpired };
}

async function archived(call: Call, { id }: Whereabouts): Promise<EndedApplication> {
  const found = await call.services.store.archive.get(id);
  if (!found) throw notFound("application", call.params.application);
  return found;
}

/** Runs a command on the application that the path names, and describes the result. */
async function change(
  call: Call,
  command: (core: Core, caller: Caller, id: number) => void,
): Promise<ApplicationSummary> {
  const { where, summary } = await call.write((core, caller) => {
    const where = whereabouts(core, caller, call);
    command(core, caller, where.id);
    const app = core.state.applications.get(where.id);
    return { where, summary: app && liveSummary(core, app) };
  });
  return summary ?? archivedSummary(where.cluster, await archived(call, where));
}

function inEngine(core: Core, call: Call, id: number): number {
  if (core.state.applications.get(id)) return id;
  throw new Failure("conflict", `Cannot change ${call.params.application}: it has ended`);
}

type Names =
  | "submit"
  | "getApplication"
  | "explain"
  | "killApplication"
  | "moveApplication"
  | "setPriority"
  | "listContainers"
  | "killContainer";

export const applicationHandlers: Pick<NativeHandlers, Names> = {
  submit: (call, { body }) =>
    call.write((core, caller) => {
      const id = submitAs(core, caller, body);
      // A repeat may come after the application has left even the archive.
      const queue = (core.state.applications.get(id)?.record ?? archiveIndex(core).get(id))?.queue ?? "";
      return { id: formatApplicationId(core.state.clusterId, id), queue };
    }),

  async getApplication(call, { query: { after, waitMs = 0 } }) {
    const look = (core: Core, caller: Caller, unless?: string) => {
      const where = whereabouts(core, caller, call);
      const app = core.state.applications.get(where.id);
      if (!app) return { where };
      const summary = liveSummary(core, app);
      return versionOf(summary) === unless ? undefined : { where, info: liveInfo(core, app, summary, where.inside) };
    };
    const topics = [{ application: parseApplicationId(call.params.application)?.app ?? 0 }];
    const view = (core: Core, caller: Caller): ReturnType<typeof look> =>
      look(core, caller, waitMs > 0 ? after : undefined);
    const { where, info } = await call.poll({ topics, view, waitMs }) ?? (await call.read(look))!;
    const found = info ?? archivedInfo(where.cluster, await archived(call, where), where.inside);
    if (where.resultsExpired) return { ...found, resultsExpired: true };
    return { ...found, resultsUntil: found.endedAt && found.endedAt + call.services.store.limits.resultLifetimeMs };
  },

  async explain(call) {
    const { where, name, record, waits } = await call.read((core, caller) => {
      const where = whereabouts(core, caller, call);
      const app = core.state.applications.get(where.id);
      return { where, name: caller.name, record: app?.record, waits: app && waitReason(core, app) };
    });
    if (waits) return await call.services.trials.run(call, name, () => call.read((core) => explain(core, where.id)));
    const { pastReasons = [] } = record ?? (await archived(call, where)).record;
    return { application: formatApplicationId(where.cluster, where.id), history: pastReasons };
  },

  killApplication: (call, { body }) => change(call, (core, caller, id) => killAs(core, caller, id, body.reason)),

  moveApplication: (call, { body }) =>
    change(call, (core, caller, id) => moveAs(core, caller, inEngine(core, call, id), body.queue)),

  setPriority: (call, { body }) =>
    change(call, (core, caller, id) => setPriorityAs(core, caller, inEngine(core, call, id), body.priority)),

  async listContainers(call, { query: { live, failed = false, cursor, limit = DEFAULT_PAGE_SIZE } }) {
    const { where, records } = await call.read((core, caller) => {
      const where = whereabouts(core, caller, call);
      const app = core.state.applications.get(where.id);
      return { where, records: app && endedApplication(core, app) };
    });
    const { containers, asks } = records ?? await archived(call, where);
    const askOf = new Map(asks.map((ask) => [ask.id, ask]));
    const afterId = Number(cursor ?? 0);
    const query = { afterId, count: limit + 1, failedOnly: failed };
    const stored = live ? [] : await call.services.store.archive.containers(where.id, query);
    // One that was granted after the look at memory belongs to a later page.
    const all = new Map([...containers, ...stored.filter(({ ask }) => askOf.has(ask))].map((each) => [each.id, each]));
    const wanted = [...all.values()]
      .filter((each) => each.id > afterId && (live ?? isLive(each.state)) === isLive(each.state))
      .filter((each) => !failed || hasFailed(each))
      .sort((a, b) => a.id - b.id);
    const { items, next } = pageOf(wanted, ({ id }) => id, limit);
    const infos = items.map((record) => containerInfo(where.cluster, record, askOf.get(record.ask)!, where.inside));
    return { containers: infos, next };
  },

  killContainer: (call, { body: { reason } }) =>
    call.write((core, caller) => {
      const { live, record } = findContainer(core, call.params.container);
      if (!live || record.state === "STOPPING") return DONE;
      stopContainer(core.state, record.id, "killed", killedBy(caller, reason));
      recordAudit(core, caller, "container.kill", call.params.container, reason);
      return DONE;
    }),
};
