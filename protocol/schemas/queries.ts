/** What a URL's query may hold. Its values arrive as text; empty ones count as absent, and unknown names are ignored. */
import { z } from "zod";
import { APPLICATION_STATES } from "../../engine/lifecycle/states.ts";
import { LIMITS } from "../limits.ts";
import type * as api from "../mod.ts";
import { logStream } from "./agent_requests.ts";
import { line, natural, randomKey, type Schema, type Shape, tolerantObject } from "./parts.ts";
import { relativePath } from "./requests.ts";

export const applicationState = z.enum(APPLICATION_STATES);

function fromText<T>(convert: (text: string) => unknown, schema: Schema<T>): Schema<T | undefined> {
  return z.preprocess((text) => convert(String(text).trim()), schema).optional();
}

const word = z.string().max(1024).optional();
const waitMs = fromText(Number, z.number().min(0));
const version = fromText(Number, natural);
const page: Shape<api.PageQuery> = {
  limit: fromText(Number, natural.min(1).max(LIMITS.pageSize)),
  cursor: z.string().regex(/^\d{1,15}$/, "Invalid cursor").optional(),
};

export const pageQuery = tolerantObject<api.PageQuery>(page);
export const watchQuery = tolerantObject<api.WatchQuery>({ after: word, waitMs });
export const applicationQuery = tolerantObject<api.ApplicationQuery>({
  ...page,
  states: fromText(
    (text) => text.toUpperCase().split(",", 100).map((state) => state.trim()),
    z.array(applicationState),
  ),
  user: word,
  queue: word,
  type: word,
  tag: word,
  search: word,
});
export const containerQuery = tolerantObject<api.ContainerQuery>({
  ...page,
  live: fromText((text) => /^(true|false)$/i.test(text) ? /^t/i.test(text) : text, z.boolean()),
});
export const logQuery = tolerantObject<api.LogQuery>({
  cursor: page.cursor,
  container: word,
  stream: logStream.optional(),
  waitMs,
});
export const uploadQuery = tolerantObject<api.UploadQuery>({ key: randomKey.optional() });
export const outputQuery = tolerantObject<api.OutputQuery>({ path: relativePath.min(1) });
export const outputListQuery = tolerantObject<api.OutputListQuery>({ container: word });
export const partitionQuery = tolerantObject<api.PartitionQuery>({ label: line.optional() });
export const usageQuery = tolerantObject<api.UsageQuery>({ queue: word });
export const eventQuery = tolerantObject<api.EventQuery>({ after: word });
export const configQuery = tolerantObject<api.ConfigQuery>({ version });
export const configDiffQuery = tolerantObject<api.ConfigDiffQuery>({ from: version, to: version });
