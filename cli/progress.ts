import { note, write } from "./output.ts";
import { plain } from "./text.ts";

const CLEAR_LINE = "\r\x1b[K";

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
