import type { Size } from "../engine/resources.ts";

/** Controls, line separators and the marks that reorder text: each could make a terminal show what is not there. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Users' text on one line, safe to print. */
export function plain(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** Users' text that keeps its line breaks and tabs, safe to print. */
export function plainLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, (found) => "\n\t".includes(found) ? found : escaped(found));
}

const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

export function formatMemory(memoryMb: number): string {
  if (memoryMb < 1024) return `${rounded(memoryMb, 0)} MiB`;
  return memoryMb < 1024 ** 2 ? `${rounded(memoryMb / 1024, 1)} GiB` : `${rounded(memoryMb / 1024 ** 2, 1)} TiB`;
}

export function formatSize({ memoryMb, vcores, resources = {} }: Size): string {
  const others = Object.entries(resources).map(([name, amount]) =>
    `${amount >= Number.MAX_SAFE_INTEGER ? "any" : amount} ${name}`
  );
  return [formatMemory(memoryMb), counted(vcores, "vcore"), ...others].join(", ");
}

export function formatPercent(percent: number): string {
  return `${rounded(percent, 1)}%`;
}

/** The two largest units, such as `3m 20s`. */
export function formatDuration(durationMs: number): string {
  const seconds = Math.max(0, Math.round(durationMs / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** Local time, such as `2026-03-01 14:05:09`. */
export function formatTime(at: number): string {
  const offsetMs = new Date(at).getTimezoneOffset() * 60_000;
  return new Date(at - offsetMs).toISOString().slice(0, 19).replace("T", " ");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Text that a POSIX shell reads back as one word. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
