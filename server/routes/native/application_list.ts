import type { Core } from "../../../engine/core/core.ts";
import { formatApplicationId } from "../../../engine/values/ids.ts";
import type { ApplicationRecord } from "../../../engine/records/records.ts";
import type { ApplicationQuery, ApplicationSummary } from "../../../protocol/applications.ts";
import { archiveIndex } from "../../store/mod.ts";
import { archivedSummary, liveSummary } from "../../views/applications.ts";
import { DEFAULT_PAGE_SIZE, type NativeHandler, pageOf } from "./handler.ts";

/** Summaries fetched from the archive at a time, where a filter needs more than its index holds. */
const ARCHIVE_STRIDE = 500;

/** A short name that several queues share is refused, as at submission. One that no queue has now may fit an old one. */
export function queueTest({ state: { queues } }: Core, name: string | undefined): (path: string) => boolean {
  if (name === undefined) return () => true;
  const known = queues.get(name) ?? queues.named(name)[0] ?? queues.get(`root.${name}`);
  if (!known) return (path) => path === name || path.endsWith(`.${name}`);
  const wanted = queues.find(name).path;
  return (path) => path === wanted || path.startsWith(`${wanted}.`);
}

function matchesDetails(cluster: number, record: ApplicationRecord, { type, tag, search }: ApplicationQuery): boolean {
  const same = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  return (type === undefined || same(record.type, type)) &&
    (tag === undefined || record.tags.some((each) => same(each, tag))) &&
    (search === undefined ||
      `${record.name}\n${formatApplicationId(cluster, record.id)}`.toLowerCase().includes(search.toLowerCase()));
}

interface Found {
  readonly id: number;
  readonly summary: ApplicationSummary;
}

const newestFirst = (a: { id: number }, b: { id: number }): number => b.id - a.id;

export const listApplications: NativeHandler<"listApplications"> = async (call, { query }) => {
  const { states, user, limit = DEFAULT_PAGE_SIZE } = query;
  const beforeId = Number(query.cursor ?? Infinity);
  const { cluster, live, archivedIds } = await call.read((core) => {
    const cluster = core.state.clusterId;
    const inQueue = queueTest(core, query.queue);
    const matches = (line: Pick<ApplicationRecord, "id" | "user" | "queue" | "state">): boolean =>
      line.id < beforeId && (user ?? line.user) === line.user && (states?.includes(line.state) ?? true) &&
      inQueue(line.queue);
    const live = [...core.state.applications.values()]
      .filter(({ record }) => matches(record) && matchesDetails(cluster, record, query))
      .sort((a, b) => newestFirst(a.record, b.record)).slice(0, limit + 1)
      .map((app): Found => ({ id: app.record.id, summary: liveSummary(core, app) }));
    const afterId = live[limit]?.id ?? 0;
    const lines = [...archiveIndex(core).values()].filter((line) => line.id > afterId && matches(line));
    return { cluster, live, archivedIds: lines.sort(newestFirst).map(({ id }) => id) };
  });

  const old: Found[] = [];
  const stride = (query.type ?? query.tag ?? query.search) === undefined ? limit + 1 : ARCHIVE_STRIDE;
  for (let start = 0; start < archivedIds.length && old.length <= limit; start += stride) {
    const summaries = await call.services.store.archive.summaries(archivedIds.slice(start, start + stride));
    call.metered(() => {
      for (const archived of summaries.filter(({ record }) => matchesDetails(cluster, record, query))) {
        old.push({ id: archived.record.id, summary: archivedSummary(cluster, archived) });
      }
    });
  }
  const { items, next } = pageOf([...live, ...old].sort(newestFirst), ({ id }) => id, limit);
  return { applications: items.map(({ summary }) => summary), next };
};
