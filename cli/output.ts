import type { ReportOptions } from "./command.ts";
import { plainLines } from "./text.ts";

const encoder = new TextEncoder();

/** Writes all of `data`. It throws `BrokenPipe` once the reader has gone, which ends the command quietly. */
export function write(stream: typeof Deno.stdout, data: Uint8Array | string): void {
  const bytes = typeof data === "string" ? encoder.encode(data) : data;
  for (let written = 0; written < bytes.length;) written += stream.writeSync(bytes.subarray(written));
}

/** A result, on standard output. Control characters are shown, not obeyed. */
export function print(text: string): void {
  write(Deno.stdout, `${plainLines(text)}\n`);
}

/** A remark or a warning, on standard error, so that it stays out of pipes. */
export function note(text: string): void {
  write(Deno.stderr, `${plainLines(text)}\n`);
}

/** JSON, indented unless it is one line of many. `print` writes what it escapes as JSON does, so the value is kept. */
export function printJson(value: unknown, { oneLine = false } = {}): void {
  print(JSON.stringify(value, undefined, oneLine ? undefined : 2));
}

/** Prints `value` as JSON under `--json`, and otherwise as `render` words it. */
export async function report<T>(
  options: ReportOptions,
  value: T,
  render: (value: T) => string | Promise<string>,
): Promise<void> {
  if (options.json) printJson(value);
  else print(await render(value));
}
