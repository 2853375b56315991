import { fstatSync } from "node:fs";
import type { ApplicationInfo } from "../../protocol/mod.ts";
import { watchWrites } from "../output.ts";
import { Progress } from "../progress.ts";
import { formatDuration } from "../text.ts";
import type { Stream } from "../write_queue.ts";

const CELLS = 20;
const REDRAW_MS = 500;
const NEWLINE = 10;

/** Words an array's progress. The time left supposes that it goes on at its pace so far. */
export class Pace {
  /** The first sight of it at work. A wait in the queue before that says nothing of its pace. */
  #first: { atMs: number; progress: number } | undefined;
  #progress = 0;
  #endsAtMs = -Infinity;
  #counts: ApplicationInfo["containers"] | undefined;
  #total = 0;

  update({ progress, containers, asks, startedAt }: ApplicationInfo, nowMs: number): void {
    if (startedAt !== undefined) this.#first ??= { atMs: nowMs, progress };
    if (this.#first && progress > this.#first.progress && progress !== this.#progress) {
      const wholeMs = (nowMs - this.#first.atMs) / (progress - this.#first.progress);
      this.#endsAtMs = nowMs + wholeMs * (1 - progress);
    }
    this.#progress = progress;
    this.#counts = containers;
    this.#total = asks.reduce((sum, { count }) => sum + count, 0);
  }

  /** Such as `[#####---------------] 6/24 done, 1 failed, 4 running, 14 waiting, about 3m left`. */
  line(nowMs: number): string {
    if (!this.#counts) return "";
    const { succeeded, failed, running, pending } = this.#counts;
    const leftMs = this.#endsAtMs - nowMs;
    const facts = [
      `${succeeded + failed}/${this.#total} done`,
      failed > 0 && `${failed} failed`,
      `${running} running`,
      pending > 0 && `${pending} waiting`,
      leftMs >= 1000 && `about ${formatDuration(leftMs)} left`,
    ];
    return `[${"#".repeat(Math.floor(this.#progress * CELLS)).padEnd(CELLS, "-")}] ${facts.filter(Boolean).join(", ")}`;
  }
}

/** An array's progress on the last line of the terminal. It makes way for whatever else is written. */
export class ProgressBar implements Disposable {
  readonly #pace = new Pace();
  readonly #line = new Progress();
  readonly #timer = setInterval(() => this.#draw(), REDRAW_MS);
  readonly #watch = watchWrites((stream, bytes) => this.#makeWay(stream, bytes));
  readonly #stdout = Deno.stdout.isTerminal() ? "terminal" : fstatSync(1).isFile() ? "file" : "pipe";
  /** A task has left the terminal in the middle of a line, which the bar would erase. */
  #midLine = false;
  #closed = false;
  #writing = false;

  update(application: ApplicationInfo): void {
    this.#pace.update(application, performance.now());
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#watch[Symbol.dispose]();
    this.#line.clear();
  }

  #draw(): void {
    if (this.#midLine || this.#closed) return;
    this.#writeOwn(() => this.#line.show(this.#pace.line(performance.now())));
  }

  #writeOwn(write: () => void): void {
    this.#writing = true;
    try {
      write();
    } finally {
      this.#writing = false;
    }
  }

  #makeWay(stream: Stream, bytes: Uint8Array): void {
    const place = stream === Deno.stdout ? this.#stdout : "terminal";
    if (this.#writing || place === "file" || bytes.length === 0) return;
    this.#writeOwn(() => this.#line.clear());
    // A pipe's reader, such as tee, may be about to write to the terminal, so the bar stays away until its next turn.
    if (place === "pipe") return;
    this.#midLine = bytes.at(-1) !== NEWLINE;
    queueMicrotask(() => this.#draw());
  }
}
