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
  /** False once anything is known to be missing. */
  whole = true;
  readonly #output: PieceOutput;
  readonly #queue: WriteQueue;
  /** The serial of each task's newest container that has written. */
  readonly #runs = new Map<string, number>();

  constructor(output: PieceOutput, queue: WriteQueue) {
    this.#output = output;
    this.#queue = queue;
  }

  async print(pieces: AsyncIterable<LogPiece>): Promise<void> {
    try {
      for await (const piece of pieces) {
        this.#noteRerun(piece);
        if (piece.gap) {
          this.#output.cut(piece);
          this.missing(gapText(piece, piece.gap));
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
    this.whole = false;
    this.remark(text);
  }

  #noteRerun(piece: LogPiece): void {
    const serial = serialOf(piece.container);
    const earlier = this.#runs.get(taskKey(piece));
    if (serial <= (earlier ?? -1)) return;
    this.#runs.set(taskKey(piece), serial);
    if (earlier !== undefined) this.remark(`Task ${piece.index} has started again, so its output may repeat.`);
  }
}
