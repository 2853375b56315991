import { note, write } from "./output.ts";
import { formatBytes, plain } from "./text.ts";

const CLEAR_LINE = "\r\x1b[K";
const REDRAW_MS = 200;

/** How long work is going, on standard error: one line rewritten in a terminal, a line per change elsewhere. */
export class Progress implements Disposable {
  readonly #terminal = Deno.stderr.isTerminal();
  #shown = "";

  show(text: string): void {
    if (text === this.#shown) return;
    this.#shown = text;
    if (!this.#terminal) return note(plain(text));
    // With wrapping off, a long line is cut at the edge and can still be rewritten.
    write(Deno.stderr, `${CLEAR_LINE}\x1b[?7l${plain(text)}\x1b[?7h`);
  }

  /** Takes the line away, before other output. */
  clear(): void {
    if (!this.#terminal || this.#shown === "") return;
    this.#shown = "";
    write(Deno.stderr, CLEAR_LINE);
  }

  [Symbol.dispose](): void {
    this.clear();
  }
}

/** The bytes moved and their rate, in a terminal only. */
export class TransferProgress extends Progress {
  readonly #wanted = Deno.stderr.isTerminal();
  readonly #startedMs = performance.now();
  readonly #what: string;
  readonly #totalBytes: number;
  #bytes = 0;
  #drawnMs = this.#startedMs;

  constructor(what: string, totalBytes: number) {
    super();
    this.#what = what;
    this.#totalBytes = totalBytes;
    if (this.#wanted) this.show(`${what}: ${formatBytes(totalBytes)}`);
  }

  add(bytes: number): void {
    this.#bytes += bytes;
    const nowMs = performance.now();
    if (!this.#wanted || nowMs - this.#drawnMs < REDRAW_MS) return;
    this.#drawnMs = nowMs;
    const rate = formatBytes(this.#bytes * 1000 / (nowMs - this.#startedMs));
    this.show(`${this.#what}: ${formatBytes(this.#bytes)} of ${formatBytes(this.#totalBytes)}, ${rate}/s`);
  }
}
