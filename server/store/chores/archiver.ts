import { forgetApplication } from "../../../engine/commands/applications.ts";
import type { Core } from "../../../engine/core/core.ts";
import { Refusal } from "../../../engine/values/errors.ts";
import type { ChangeSet } from "../../../engine/records/changes.ts";
import type { ApplicationRecord } from "../../../engine/records/records.ts";
import { archivedKeys, archiveIndex, prepareCopy } from "../archive/archive.ts";
import type { ChoreContext } from "./chore_context.ts";
import { type EndedApplication, endedApplication } from "../archive/ended_application.ts";
import { deleteExpired, expire } from "./retention.ts";
import { resultBytes } from "./usage.ts";

/** Keeps the change set of one pass, and the pause that making it takes, small. */
const PASS_APPLICATIONS = 250;
const PASS_RECORDS = 4_000;
/** Waiting this much longer lets applications that ended close together share a pass. */
const GATHER_FACTOR = 1.25;

/** Moves ended applications out of memory: it writes a copy, then commits their removal together with the index line. */
export class Archiver {
  readonly #context: ChoreContext;
  /** Those still in memory, with when each ended, oldest first. */
  #ended = new Map<number, number>();

  constructor(context: ChoreContext) {
    this.#context = context;
  }

  note(changes: ChangeSet): void {
    for (const { kind, key, after } of changes) {
      if (kind !== "application") continue;
      const endedMs = (after as ApplicationRecord | undefined)?.endedMs;
      if (endedMs === undefined) this.#ended.delete(key as number);
      else this.#ended.set(key as number, endedMs);
    }
  }

  reset(core: Core): void {
    const records = Array.from(core.state.applications.values(), ({ record }) => record);
    const ended = records.flatMap(({ id, endedMs }) => endedMs === undefined ? [] : [[id, endedMs] as const]);
    this.#ended = new Map(ended.sort((a, b) => a[1] - b[1]));
  }

  /** The service time of the next pass. */
  dueMs(core: Core): number {
    const { lingerMs, lingeringApplications } = this.#context.limits;
    for (const [id, endedMs] of this.#ended) {
      if (core.state.applications.get(id)?.containers.length !== 0) continue;
      return this.#ended.size > lingeringApplications ? endedMs : endedMs + Math.ceil(GATHER_FACTOR * lingerMs);
    }
    return Infinity;
  }

  async pass(): Promise<void> {
    await this.#move(await this.#context.read((core) => this.#choose(core)));
  }

  /** Moves one application without waiting for its turn, unless it has been moved. */
  async archiveNow(id: number): Promise<void> {
    const applications = await this.#context.read((core) => {
      const app = core.state.applications.get(id);
      if (!app) return [];
      if (app.over && app.containers.length === 0) return [endedApplication(core, app)];
      throw new Refusal("conflict", "Cannot delete the results: the application is still running; kill it first");
    });
    await this.#move(applications);
  }

  async #move(applications: readonly EndedApplication[]): Promise<void> {
    const { database, limits, newId, write } = this.#context;
    if (applications.length === 0) return;
    const blobBytes = await resultBytes(database, applications.map(({ record }) => record.id));
    const name = newId();
    const copies = applications.map((each) => prepareCopy(each, name, blobBytes.get(each.record.id) ?? 0));
    await database.setAll(copies.flatMap(({ writes }) => writes));
    const { unused, expired } = await write((core) => {
      const index = archiveIndex(core);
      for (const { record } of copies) {
        if (!core.state.applications.get(record.id)) continue;
        forgetApplication(core.state, record.id);
        index.put(record.id, record);
      }
      return { unused: copies.filter(({ record }) => index.get(record.id) !== record), expired: expire(core, limits) };
    });
    await database.deleteAll(unused.flatMap(({ record }) => archivedKeys(record)));
    await deleteExpired(this.#context, expired);
  }

  #choose(core: Core): EndedApplication[] {
    const { lingerMs, lingeringApplications } = this.#context.limits;
    const excess = this.#ended.size > lingeringApplications ? this.#ended.size - 0.75 * lingeringApplications : 0;
    const chosen: EndedApplication[] = [];
    let records = 0;
    for (const [id, endedMs] of this.#ended) {
      if (chosen.length >= PASS_APPLICATIONS || records >= PASS_RECORDS) break;
      if (chosen.length >= excess && core.state.nowMs - endedMs < lingerMs) break;
      const app = core.state.applications.get(id);
      if (app?.containers.length !== 0) continue;
      chosen.push(endedApplication(core, app));
      records += app.ended.size + 2 * app.allAsks.length;
    }
    return chosen;
  }
}
