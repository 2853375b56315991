import { checkChange, configure, sourceAtVersion } from "../../../engine/commands/configure.ts";
import { enterQueue, placeInQueue } from "../../../engine/commands/queue_entry.ts";
import { readConfigFiles } from "../../../engine/config/files/read.ts";
import { lintSource } from "../../../engine/config/lint/lint.ts";
import { hasErrors, locate } from "../../../engine/config/model/problems.ts";
import type { ConfigSource, Origins, Problem } from "../../../engine/config/model/types.ts";
import type { Core } from "../../../engine/core/core.ts";
import { planConfig } from "../../../engine/explain/plan.ts";
import type { ConfigProposal } from "../../../protocol/config.ts";
import { accountFor } from "../../actions.ts";
import { forbidden } from "../../auth/access.ts";
import { recordAudit } from "../../auth/audit.ts";
import { Failure } from "../../http/failure.ts";
import type { Call } from "../../http/route.ts";
import { configDifference, isSameConfig } from "../../views/config.ts";
import type { NativeHandlers } from "./handler.ts";

interface Proposed {
  readonly source: ConfigSource;
  readonly origins?: Origins;
  /** Those of the files. If one is an error, `source` is incomplete. */
  readonly problems: readonly Problem[];
}

const ERRORS_IN_MESSAGE = 10;

/** Parses any files now, outside the store's loop, and returns the function that finishes the job inside it. */
async function prepare(
  call: Call,
  { files, source, changes, version }: ConfigProposal,
): Promise<(core: Core) => Proposed> {
  if ([files, source, changes, version].filter((part) => part !== undefined).length !== 1) {
    throw new Failure("invalid-request", "Cannot use the proposal: give one of files, source, changes and version");
  }
  if (files) {
    await call.read(() => {});
    const read = call.metered(() => readConfigFiles(files));
    return () => read;
  }
  if (source) return () => ({ source, problems: [] });
  if (version !== undefined) return ({ state }) => ({ source: sourceAtVersion(state, version), problems: [] });
  return ({ state: { configRecord: { properties, fairAllocations } } }) => {
    const kept = Object.entries({ ...properties, ...changes }).filter((entry): entry is [string, string] =>
      entry[1] !== null
    );
    return { source: { properties: Object.fromEntries(kept), fairAllocations }, problems: [] };
  };
}

function problemsOf({ state }: Core, { source, origins, problems }: Proposed): Problem[] {
  if (hasErrors(problems)) return [...problems];
  return locate(
    [...problems, ...lintSource(source, state.pluginNames), ...checkChange(state, source).problems],
    origins,
  );
}

function requireSound(problems: readonly Problem[]): void {
  const errors = problems.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return;
  const lines = errors.slice(0, ERRORS_IN_MESSAGE).map(({ file, line, message }) =>
    file === undefined ? message : `${file}${line === undefined ? "" : `:${line}`}: ${message}`
  );
  throw new Failure("invalid-configuration", lines.join("\n"), problems);
}

/** What the commands would come to. Throwing out of `atomically` takes them back. */
function undone<T>(core: Core, commands: () => T): T {
  const trial: { outcome?: T } = {};
  try {
    core.atomically(() => {
      trial.outcome = commands();
      throw trial;
    });
  } catch (error) {
    if (error !== trial) throw error;
  }
  return trial.outcome!;
}

type Names =
  | "getConfig"
  | "applyConfig"
  | "checkConfig"
  | "planConfig"
  | "configHistory"
  | "diffConfig"
  | "tryPlacement";

export const configHandlers: Pick<NativeHandlers, Names> = {
  getConfig: (call, { query }) =>
    call.read(({ state }) => {
      const version = query.version ?? state.configRecord.version;
      return { version, ...sourceAtVersion(state, version) };
    }),

  async applyConfig(call, { body }) {
    const propose = await prepare(call, body);
    return call.write((core, caller) => {
      const current = core.state.configRecord;
      const proposed = propose(core);
      const problems = problemsOf(core, proposed);
      requireSound(problems);
      // Before the version is compared, so that a repeat of a change that went through succeeds.
      if (isSameConfig(current, proposed.source)) return { version: current.version, problems };
      const note = body.note ?? (body.version === undefined ? "" : `Back to version ${body.version}`);
      const { version } = configure(core.state, proposed.source, {
        author: caller.name,
        note,
        ifVersion: body.ifVersion,
      });
      recordAudit(core, caller, "config.apply", `version ${version}`, note);
      return { version, problems };
    });
  },

  async checkConfig(call, { body }) {
    const propose = await prepare(call, body);
    const problems = await call.read((core) => problemsOf(core, propose(core)));
    return { ok: !hasErrors(problems), problems };
  },

  async planConfig(call, { body }) {
    const propose = await prepare(call, body);
    const { name, version, proposed } = await call.read((core, { name }) => (
      { name, version: core.state.configRecord.version, proposed: propose(core) }
    ));
    const { problems, origins } = proposed;
    if (hasErrors(problems)) {
      return { ok: false, version, horizonMs: 0, problems, properties: [], queues: [], applications: [] };
    }
    const begin = (core: Core): ReturnType<typeof planConfig> => planConfig(core, propose(core).source);
    const plan = await call.services.trials.run(call, name, () => call.read(begin));
    return { ...plan, problems: locate([...problems, ...plan.problems], origins) };
  },

  configHistory: (call) =>
    call.read(({ state }) => ({
      versions: [...state.configVersions.values()].sort((a, b) => b.version - a.version).map((record) => {
        const { version, changedAt, author, note, previous, previousFairAllocations } = record;
        const changed = Object.keys(previous).length + (previousFairAllocations === undefined ? 0 : 1);
        return { version, changedAt, author, note, changed };
      }),
    })),

  diffConfig: (call, { query }) =>
    call.read(({ state }) => {
      const to = query.to ?? state.configRecord.version;
      const from = query.from ?? to - 1;
      const before = from === 0 ? { properties: {} } : sourceAtVersion(state, from);
      return { from, to, ...configDifference(before, sourceAtVersion(state, to)) };
    }),

  async tryPlacement(call, { body }) {
    const propose = body.proposal && await call.read((_, caller) => {
      if (caller.kind !== "admin") throw forbidden(caller, "Only administrators try another configuration.");
    }).then(() => prepare(call, body.proposal!));
    return call.write((live, caller) => {
      const account = accountFor(caller, body);
      const proposed = propose?.(live);
      if (proposed) requireSound(problemsOf(live, proposed));
      const core = proposed ? live.fork() : live;
      const { state } = core;
      if (proposed) configure(state, proposed.source, { author: caller.name });
      return undone(core, () => {
        const queues = state.queues.size;
        const leaf = placeInQueue(state, { ...account, queue: body.queue, name: body.name ?? "N/A" });
        enterQueue(state, leaf, account.user, account);
        return { queue: leaf.path, created: state.queues.size > queues };
      });
    });
  },
};
