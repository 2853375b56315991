import type { LogStream } from "../../protocol/mod.ts";
import type { LogPiece } from "../../sdk/logs.ts";
import { write } from "../output.ts";

const NEWLINE = 10;
/** A line is passed on unfinished once it is this long. */
const LONGEST_HELD_BYTES = 1024 * 1024;

interface Held {
  readonly index: number;
  readonly stream: LogStream;
  readonly parts: Uint8Array[];
  bytes: number;
}

/** Passes tasks' output on as it is or, where several tasks share it, a whole line at a time. */
export class TaskOutput {
  readonly #byLine: boolean;
  readonly #prefix: boolean;
  readonly #held = new Map<string, Held>();

  constructor({ count, prefix }: { count: number; prefix: boolean }) {
    this.#byLine = count > 1 || prefix;
    this.#prefix = prefix;
  }

  add({ container, index, stream, data }: LogPiece): void {
    if (!this.#byLine) return write(Deno[stream], data);
    const key = `${container} ${stream}`;
    const held = this.#held.get(key) ?? { index, stream, parts: [], bytes: 0 };
    const end = held.bytes + data.length > LONGEST_HELD_BYTES && !data.includes(NEWLINE)
      ? data.length
      : data.lastIndexOf(NEWLINE) + 1;
    if (end > 0) this.#pass(held, data.subarray(0, end));
    if (end < data.length) held.parts.push(data.slice(end));
    held.bytes += data.length - end;
    if (held.bytes > 0) this.#held.set(key, held);
    else this.#held.delete(key);
  }

  /** Ends the lines that tasks left unfinished. */
  flush(): void {
    for (const held of this.#held.values()) this.#pass(held, Uint8Array.of(NEWLINE));
    this.#held.clear();
  }

  #pass(held: Held, rest: Uint8Array): void {
    const out = Deno[held.stream];
    if (this.#prefix) write(out, `[${held.index}] `);
    for (const part of held.parts.splice(0)) write(out, part);
    held.bytes = 0;
    let start = 0;
    for (let end; this.#prefix && (end = rest.indexOf(NEWLINE, start) + 1) > 0 && end < rest.length; start = end) {
      write(out, rest.subarray(start, end));
      write(out, `[${held.index}] `);
    }
    write(out, rest.subarray(start));
  }
}
