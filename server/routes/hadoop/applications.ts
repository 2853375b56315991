/** One application, and what can be changed about it. */
import { z } from "zod";
import { setKillTime } from "../../../engine/commands/applications.ts";
import type { Core } from "../../../engine/core/core.ts";
import type { ApplicationRecord } from "../../../engine/records/records.ts";
import { hadoopState } from "../../../engine/reports/application_facts.ts";
import { killRequest, moveRequest } from "../../../protocol/schemas/requests.ts";
import { killAs, moveAs, setPriorityAs } from "../../actions.ts";
import { namedApplication } from "../../auth/access.ts";
import { recordAudit } from "../../auth/audit.ts";
import type { Caller } from "../../auth/caller.ts";
import { notFound } from "../../auth/ids.ts";
import { quoted } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { parse } from "../../http/validate.ts";
import { badRequest, integer, optional, queryChoices, readBody, scalar, word } from "./input.ts";
import { jsonResponse, reply } from "./json.ts";
import { archivedFacts, liveFacts } from "./views/application_facts.ts";
import { applicationJson, lifetimeInfo, type Occasion, occasionOf, OPTIONAL_FIELDS } from "./views/application_info.ts";

const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/;

const newState = z.object({ state: word, diagnostics: optional(scalar) });
const newQueue = z.object({ queue: word });
const newPriority = z.object({ priority: integer });
const timeout = z.object({ type: word, expiryTime: word });
/** In XML, `timeout` is the root. */
const newTimeout = z.union([z.object({ timeout }).transform((body) => body.timeout), timeout], {
  error: "Invalid timeout: it needs a type and an expiryTime",
});

type Command = (core: Core, caller: Caller, id: number) => void;

/** The record of the application that the path names, live or archived, after `command` if there is one. */
async function visit(call: Call, command?: Command): Promise<{ occasion: Occasion; record: ApplicationRecord }> {
  const { occasion, id, live } = await call[command ? "write" : "read"]((core, caller) => {
    const { id } = namedApplication(core, call.params);
    command?.(core, caller, id);
    return { occasion: occasionOf(core, call.url), id, live: core.state.applications.get(id)?.record };
  });
  const record = live ?? (await call.services.store.archive.summaries([id]))[0]?.record;
  if (!record) throw notFound("application", call.params.application);
  return { occasion, record };
}

function whileUnfinished(call: Call, command: Command): ReturnType<typeof visit> {
  return visit(call, (core, caller, id) => {
    if (core.state.applications.get(id)?.over === false) return command(core, caller, id);
    throw badRequest(`Cannot change ${call.params.application}: it has ended`);
  });
}

export async function getApplication(call: Call): Promise<Response> {
  const without = queryChoices(call, "deSelects", OPTIONAL_FIELDS);
  const { occasion, id, live } = await call.read((core) => {
    const { id } = namedApplication(core, call.params);
    const app = core.state.applications.get(id);
    return { occasion: occasionOf(core, call.url), id, live: app && liveFacts(core, app) };
  });
  const facts = live ?? (await archivedFacts(call.services.store.archive, [id]))[0];
  if (!facts) throw notFound("application", call.params.application);
  return jsonResponse(`{"app":${applicationJson(occasion, facts, without)}}`);
}

export const getState = async (call: Call): Promise<Response> =>
  reply({ state: hadoopState((await visit(call)).record) });

/** 202 says that this call killed it, and 200 that it had ended before. */
export async function putState(call: Call): Promise<Response> {
  const { state, diagnostics } = await readBody(call, newState);
  const { reason } = parse(killRequest, { reason: diagnostics });
  const wanted = state.toUpperCase();
  let killed = false;
  const { record } = await visit(call, (core, caller, id) => {
    const before = core.state.applications.get(id)?.record;
    if (wanted === "KILLED") killAs(core, caller, id, reason);
    killed = core.state.applications.get(id)?.record !== before;
  });
  if (wanted !== "KILLED" && wanted !== hadoopState(record)) {
    throw badRequest(`Cannot change the state to ${quoted(state)}: only KILLED can be asked for`);
  }
  const accepted = { status: 202, headers: { location: call.url.origin + call.url.pathname } };
  return reply({ state: hadoopState(record) }, killed ? accepted : undefined);
}

export const getQueue = async (call: Call): Promise<Response> => reply({ queue: (await visit(call)).record.queue });

export async function putQueue(call: Call): Promise<Response> {
  const { queue } = parse(moveRequest, await readBody(call, newQueue));
  const { record } = await whileUnfinished(call, (core, caller, id) => moveAs(core, caller, id, queue));
  return reply({ queue: record.queue });
}

export const getPriority = async (call: Call): Promise<Response> =>
  reply({ priority: (await visit(call)).record.priority });

export async function putPriority(call: Call): Promise<Response> {
  const { priority } = await readBody(call, newPriority);
  const { record } = await whileUnfinished(call, (core, caller, id) => setPriorityAs(core, caller, id, priority));
  return reply({ priority: record.priority });
}

function requireLifetime(type: string): void {
  if (type.toUpperCase() !== "LIFETIME") throw badRequest(`Cannot use the timeout ${quoted(type)}: use LIFETIME`);
}

export async function getTimeouts(call: Call): Promise<Response> {
  const { occasion, record } = await visit(call);
  return reply({ timeouts: { timeout: [lifetimeInfo(occasion, record)] } });
}

export async function getTimeout(call: Call): Promise<Response> {
  requireLifetime(call.params.type);
  const { occasion, record } = await visit(call);
  return reply({ timeout: lifetimeInfo(occasion, record) });
}

export async function putTimeout(call: Call): Promise<Response> {
  const { type, expiryTime } = await readBody(call, newTimeout);
  requireLifetime(type);
  const expiresAt = ISO_TIME.test(expiryTime) ? Date.parse(expiryTime) : NaN;
  if (Number.isNaN(expiresAt)) {
    throw badRequest(`Cannot read the time ${quoted(expiryTime)}: it must look like 2030-12-05T22:51:00.000+0530`);
  }
  const { occasion, record } = await whileUnfinished(call, (core, caller, id) => {
    setKillTime(core.state, id, core.state.nowMs + expiresAt - core.state.wallMs);
    recordAudit(core, caller, "application.lifetime", call.params.application, `until ${expiryTime}`);
  });
  return reply({ timeout: lifetimeInfo(occasion, record) });
}
