import type { LogStream } from "../../protocol/mod.ts";
import type { LogPiece } from "../../sdk/logs.ts";

const NUL = 0;
const NEWLINE = 10;
const RETURN = 13;
const LINE_END = Uint8Array.of(NEWLINE);
/** Of all tasks' unfinished lines together. Past it, the oldest are passed on as they are. */
const HELD_BYTES = 32 * 1024 * 1024;
/** What a held part costs besides its bytes. */
const PART_BYTES = 256;

const encoder = new TextEncoder();

/** One stream of one container. */
interface Source {
  readonly key: string;
  readonly container: string;
  readonly index: number;
  readonly stream: LogStream;
  /** The start of a line, waiting for its end. */
  readonly held: Uint8Array[];
  /** It has written a NUL, so it is no text: records end at NULs too, and it is given no newline. */
  binary: boolean;
  /** Its line was ended for it, so a newline that it writes next has been written already. */
  interrupted: boolean;
}

/** The line that a stream was left in the middle of. */
interface OpenLine {
  readonly source: Source;
  readonly lastByte: number;
}

export interface TaskOutputSettings {
  /** Whether several tasks share the output. */
  readonly shared: boolean;
  /** Starts each line with its task's index. */
  readonly prefix: boolean;
  /** Whether both streams show in one terminal, and so share their lines. */
  readonly terminal: boolean;
  readonly write: (stream: LogStream, bytes: Uint8Array) => void;
}

/** Puts `prefix` before each line, and again after a carriage return, which would draw over it. */
function prefixed(data: Uint8Array, prefix: Uint8Array, previous: number): Uint8Array {
  const starts = (before: number, byte: number): boolean =>
    byte !== RETURN && (before === NEWLINE || (before === RETURN && byte !== NEWLINE));
  let count = 0;
  for (let at = 0; at < data.length; at++) if (starts(at === 0 ? previous : data[at - 1], data[at])) count++;
  const result = new Uint8Array(data.length + count * prefix.length);
  let length = 0;
  for (let at = 0; at < data.length; at++) {
    if (starts(at === 0 ? previous : data[at - 1], data[at])) {
      for (let each = 0; each < prefix.length; each++) result[length++] = prefix[each];
    }
    result[length++] = data[at];
  }
  return result;
}

/**
 * Passes one task's output on as it is, and several tasks' a whole line at a time. A line with a carriage return is a
 * progress bar, and shows as it goes. A newline is added only where another task has to follow an unfinished line.
 */
export class TaskOutput {
  readonly #settings: TaskOutputSettings;
  readonly #sources = new Map<string, Source>();
  /** Those with a held line, oldest first. */
  readonly #holding = new Set<Source>();
  readonly #open = new Map<LogStream, OpenLine>();
  #heldBytes = 0;

  constructor(settings: TaskOutputSettings) {
    this.#settings = settings;
  }

  add({ container, index, stream, data }: LogPiece): void {
    const key = `${container} ${stream}`;
    const source = this.#sources.get(key) ??
      { key, container, index, stream, held: [], binary: false, interrupted: false };
    this.#sources.set(key, source);
    const end = this.#settings.shared ? this.#readyBytes(source, data) : data.length;
    if (end > 0) {
      this.#release(source);
      this.#pass(source, data.subarray(0, end));
    }
    if (end < data.length) this.#hold(source, data.subarray(end));
    this.#forgetIfIdle(source);
  }

  /** Passes on what a stream has held back, before a gap in it. */
  cut({ container, stream }: LogPiece): void {
    const source = this.#sources.get(`${container} ${stream}`);
    if (source) this.#release(source);
  }

  /** Ends a line that is open on standard error, so that a remark can start its own. */
  makeWayForRemark(): void {
    const open = this.#open.get(this.#placeOf("stderr"));
    if (open) this.#interrupt(open.source);
  }

  /** Passes on the lines that tasks left unfinished. */
  flush(): void {
    for (const source of this.#holding) this.#release(source);
    if (this.#settings.terminal && this.#settings.shared) this.makeWayForRemark();
  }

  #readyBytes(source: Source, data: Uint8Array): number {
    source.binary ||= data.includes(NUL);
    const end = data.lastIndexOf(NEWLINE) + 1;
    if (source.binary) return end + data.subarray(end).lastIndexOf(NUL) + 1;
    return data.includes(RETURN, end) ? data.length : end;
  }

  #hold(source: Source, data: Uint8Array): void {
    // A copy, so that the rest of the piece can be freed.
    source.held.push(new Uint8Array(data));
    this.#holding.add(source);
    this.#heldBytes += data.length + PART_BYTES;
    for (const oldest of this.#holding) {
      if (this.#heldBytes <= HELD_BYTES) break;
      this.#release(oldest);
    }
  }

  #release(source: Source): void {
    this.#holding.delete(source);
    for (const part of source.held.splice(0)) {
      this.#heldBytes -= part.length + PART_BYTES;
      this.#pass(source, part);
    }
  }

  #pass(source: Source, data: Uint8Array): void {
    const { shared, prefix, write } = this.#settings;
    const bytes = source.interrupted && data[0] === NEWLINE ? data.subarray(1) : data;
    source.interrupted = false;
    if (bytes.length === 0) return;
    const place = this.#placeOf(source.stream);
    const open = this.#open.get(place);
    const continues = open?.source.container === source.container;
    if (open && !continues && (prefix || (shared && !open.source.binary))) this.#interrupt(open.source);
    const previous = continues ? open.lastByte : NEWLINE;
    write(source.stream, prefix ? prefixed(bytes, encoder.encode(`[${source.index}] `), previous) : bytes);
    const lastByte = bytes[bytes.length - 1];
    if (lastByte === NEWLINE) this.#open.delete(place);
    else this.#open.set(place, { source, lastByte });
  }

  #interrupt(source: Source): void {
    const place = this.#placeOf(source.stream);
    this.#settings.write(source.stream, LINE_END);
    this.#open.delete(place);
    source.interrupted = true;
  }

  #placeOf(stream: LogStream): LogStream {
    return this.#settings.terminal ? "stderr" : stream;
  }

  #forgetIfIdle(source: Source): void {
    const isOpen = this.#open.get(this.#placeOf(source.stream))?.source === source;
    if (source.held.length === 0 && !source.binary && !source.interrupted && !isOpen) this.#sources.delete(source.key);
  }
}
