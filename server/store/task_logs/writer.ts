import { Refusal } from "../../../engine/host.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import type { ResultContext } from "../result_context.ts";
import { appendPieces, readLogState } from "./append.ts";
import { dropOverflow, isOverLimit } from "./limit.ts";
import type { LogPiece } from "./segment.ts";

/** The containers whose pieces were not taken: with the cause where there is no room, and without while a follower lags. */
export type Held = Map<number, string | undefined>;

interface Group {
  readonly pieces: LogPiece[];
  bytes: number;
  readonly done: PromiseWithResolvers<Held>;
}

/** Appends to applications' output. What arrives for one while it is being written goes in one commit, not in a race. */
export class LogWriter {
  readonly #context: ResultContext;
  readonly #onGrowth: (app: number, next: number) => void;
  /** For each application being written to, the groups that wait. */
  readonly #waiting = new Map<number, Group[]>();

  constructor(context: ResultContext, onGrowth: (app: number, next: number) => void) {
    this.#context = context;
    this.#onGrowth = onGrowth;
  }

  /** Takes at most `LIMITS.logPiecesPerCall` pieces. Each stream's must come in order; a gap stays a gap. */
  async append(app: number, owner: string, pieces: readonly LogPiece[]): Promise<Held> {
    const nonEmpty = pieces.filter(({ bytes, gap }) => bytes.length > 0 || gap !== undefined);
    if (nonEmpty.length === 0) return new Map();
    const bytes = nonEmpty.reduce((sum, piece) => sum + piece.bytes.length, 0);
    const busy = this.#waiting.has(app);
    const groups = this.#waiting.get(app) ?? [];
    const last = groups.at(-1);
    const fits = last && last.pieces.length + nonEmpty.length <= LIMITS.logPiecesPerCall &&
      last.bytes + bytes <= 2 * LIMITS.partBytes;
    if (!fits) groups.push({ pieces: [], bytes: 0, done: Promise.withResolvers() });
    const group = groups.at(-1)!;
    group.pieces.push(...nonEmpty);
    group.bytes += bytes;
    this.#waiting.set(app, groups);
    if (!busy) this.#writeAll(app, owner, groups);
    const own = new Set(nonEmpty.map(({ container }) => container));
    return new Map([...await group.done.promise].filter(([container]) => own.has(container)));
  }

  async #writeAll(app: number, owner: string, groups: Group[]): Promise<void> {
    while (groups.length > 0) {
      const group = groups.shift()!;
      await this.#write(app, owner, group.pieces).then(group.done.resolve, group.done.reject);
    }
    this.#waiting.delete(app);
  }

  async #write(app: number, owner: string, pieces: readonly LogPiece[]): Promise<Held> {
    const context = this.#context;
    const containers = [...new Set(pieces.map(({ container }) => container))];
    const filled = pieces.filter(({ bytes }) => bytes.length > 0);
    const held: Held = new Map();
    let state = await readLogState(context, app, containers);
    const onePerStream = new Map(filled.map((piece) => [piece.stream + piece.container, piece]));
    for (const { container, stream } of onePerStream.values()) {
      const position = state.positions.get(container);
      if (!isOverLimit(context.limits, position, stream)) continue;
      const excess = { ...state, app, owner, container, stream, position: position! };
      const awaitsFollower = await dropOverflow(context, excess);
      if (awaitsFollower) held.set(container, undefined);
      state = await readLogState(context, app, containers);
    }
    const append = async (): Promise<void> => {
      const taken = pieces.filter(({ container }) => !held.has(container));
      const extent = await appendPieces(context, app, owner, taken, state);
      this.#onGrowth(app, extent.next);
    };
    try {
      await append();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const { container } of filled) held.set(container, error.message);
      await append();
    }
    return held;
  }
}
