import type { LogPiece } from "../../../../sdk/logs.ts";

export const MOST_LINES = 1000;
export const LONGEST_LINE = 4000;

// deno-lint-ignore no-control-regex
const TERMINAL_CODES = /\x1b\[[0-9;?]{0,32}[A-Za-z]/g;

export interface LogLine {
  readonly serial: number;
  readonly task: string;
  readonly stream: string;
  text: string;
}

interface Source {
  readonly decoder: TextDecoder;
  /** The line that has no end yet. */
  open?: LogLine;
}

/** A line as a terminal would leave it: without colours, and with only the last state of a progress bar. */
export function displayed({ text }: LogLine): string {
  const line = text.slice(0, LONGEST_LINE).replace(TERMINAL_CODES, "").replace(/\r$/, "");
  return text.length > LONGEST_LINE ? `${line} …` : line;
}

/** A return at the very end may be the first half of a line break, so it stays. */
const afterLastReturn = (text: string): string => text.slice(text.slice(0, -1).lastIndexOf("\r") + 1);

/** The last lines of many containers' output, put together from pieces that may end anywhere. */
export class LogTail {
  #lines: LogLine[] = [];
  #count = 0;
  readonly #sources = new Map<string, Source>();

  get lines(): readonly LogLine[] {
    return this.#lines.slice(-MOST_LINES);
  }

  get dropped(): number {
    return Math.max(0, this.#count - MOST_LINES);
  }

  add({ container, ask, index, stream, gap, data }: LogPiece): void {
    const key = `${container} ${stream}`;
    const source = this.#sources.get(key) ?? { decoder: new TextDecoder() };
    this.#sources.set(key, source);
    const begin = (text: string): LogLine => {
      const line = { serial: this.#count++, task: `${ask}:${index}`, stream, text };
      if (this.#lines.push(line) > 2 * MOST_LINES) this.#lines = this.#lines.slice(-MOST_LINES);
      return line;
    };
    if (gap) begin(`[${gap.bytes || "Some"} bytes are missing: ${gap.cause}]`);
    if (gap || (source.open?.serial ?? Infinity) < this.dropped) source.open = undefined;
    const parts = source.decoder.decode(data, { stream: true }).split("\n");
    parts.forEach((part, place) => {
      const ended = place < parts.length - 1;
      if (!ended && part === "") return;
      const line = source.open ?? begin("");
      line.text = afterLastReturn(line.text + part).slice(0, LONGEST_LINE + 1);
      source.open = ended ? undefined : line;
    });
  }
}
