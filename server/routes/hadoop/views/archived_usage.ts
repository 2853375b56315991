import { type ApplicationUsage, preemptedOf } from "../../../../engine/host.ts";
import type { Archive, ArchivedSummary } from "../../../store/mod.ts";

/** The archive keeps the summaries that are asked for often, and these last as long. */
const usageOfSummary = new WeakMap<ArchivedSummary, ApplicationUsage>();

/** Leaves out those that have expired. */
export async function archivedUsage(archive: Archive, ids: readonly number[]): Promise<ApplicationUsage[]> {
  const summaries = await archive.summaries(ids);
  await Promise.all(
    summaries.filter((summary) => !usageOfSummary.has(summary)).map(async (summary) => {
      const details = summary.preempted > 0 ? await archive.get(summary.record.id) : undefined;
      const { record, attempt, progress, memorySeconds, vcoreSeconds } = summary;
      const rest = { masterNode: undefined, preempted: details && preemptedOf(details) };
      usageOfSummary.set(summary, { record, attempt, progress, memorySeconds, vcoreSeconds, ...rest });
    }),
  );
  return summaries.map((summary) => usageOfSummary.get(summary)!);
}
