import type { LogGap, LogPiece } from "../../sdk/logs.ts";
import { note } from "../output.ts";
import { counted, plain } from "../text.ts";
import type { WriteQueue } from "../write_queue.ts";
import { serialOf, taskKey } from "./runs.ts";
import type { TaskOutput } from "./task_output.ts";

/** Where pieces go. */
export type PieceOutput = Pick<TaskOutput, "add" | "cut" | "makeWayForRemark" | "flush">;

function gapText({ index, container, stream }: LogPiece, { bytes, cause }: LogGap): string {
  const amount = bytes > 0 ? counted(bytes, "byte") : "a part";
  return `Missing here: ${amount} of the ${stream} of task ${index} (${container}): ${cause.replace(/\.$/, "")}.`;
}

/** Prints a log no faster than it is read, and says where it has a gap or repeats itself. */
export class LogPrinter {
  readonly #output: PieceOutput;
  readonly #queue: WriteQueue;
  /** The serial of each task's newest container that has written. */
  readonly #runs = new Map<string, number>();
  /** Tasks whose newest run has a gap. What an earlier run lost has been written anew. */
  readonly #withGaps = new Set<string>();
  #unreadable = false;

  constructor(output: PieceOutput, queue: WriteQueue) {
    this.#output = output;
    this.#queue = queue;
  }

  get whole(): boolean {
    return !this.#unreadable && this.#withGaps.size === 0;
  }

  async print(pieces: AsyncIterable<LogPiece>): Promise<void> {
    try {
      for await (const piece of pieces) {
        this.#noteRerun(piece);
        if (piece.gap) {
          this.#output.cut(piece);
          this.remark(gapText(piece, piece.gap));
          if (serialOf(piece.container) === this.#runs.get(taskKey(piece))) this.#withGaps.add(taskKey(piece));
        }
        this.#output.add(piece);
        await this.#queue.room();
      }
    } finally {
      this.#output.flush();
    }
  }

  /** Heddle's own words, on a line of their own and in their place among the tasks'. */
  remark(text: string): void {
    this.#output.makeWayForRemark();
    note(`heddle: ${plain(text.trim())}`);
  }

  missing(text: string): void {
    this.#unreadable = true;
    this.remark(text);
  }

  #noteRerun(piece: LogPiece): void {
    const serial = serialOf(piece.container);
    const earlier = this.#runs.get(taskKey(piece));
    if (serial <= (earlier ?? -1)) return;
    this.#runs.set(taskKey(piece), serial);
    this.#withGaps.delete(taskKey(piece));
    if (earlier !== undefined) this.remark(`Task ${piece.index} has started again, so its output may repeat.`);
  }
}
