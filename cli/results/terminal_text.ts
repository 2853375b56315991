import { stripVTControlCharacters } from "node:util";
import { plainLines } from "../text.ts";

/** An administrator reads other people's logs, which must not steer the terminal. Each redraw gets a line. */
export function forTerminal(text: string): string {
  return plainLines(stripVTControlCharacters(text).replace(/(?<=\n)\r+/g, "").replace(/\r+\n?/g, "\n"));
}

/** `forTerminal` for a stream whose chunks may end within a character or a line break. */
export function terminalDecoder(): (bytes: Uint8Array) => string {
  const decoder = new TextDecoder();
  let lineBreak = "\n";
  return (bytes) => {
    const text = lineBreak + decoder.decode(bytes, { stream: true });
    const shown = forTerminal(text).slice(lineBreak.length);
    lineBreak = /[\r\n]$/.test(text.slice(-1)) ? text.slice(-1) : "";
    return shown;
  };
}
