import { plain } from "./text.ts";

/** Numbers, percentages and amounts of memory are set flush right, text flush left; an empty cell shows as `-`. */
export type Cell = string | number | undefined;

const GAP = "  ";

const shown = (cell: Cell): string => cell === undefined || cell === "" ? "-" : plain(String(cell));

const isAmount = (cell: Cell): boolean =>
  typeof cell === "number" || /^([\d.]+(%| [MGT]iB)|\d+\.\d+)$/.test(cell ?? "");

/** The library's Unicode tables are slow to load, and ASCII does not need them. */
async function measureFor(texts: readonly string[]): Promise<(text: string) => number> {
  if (texts.every((text) => /^[ -~]*$/.test(text))) return (text) => text.length;
  return (await import("string-width")).default;
}

/** Lines whose columns line up in a terminal, whatever the cells hold. */
export async function table(headings: readonly string[], rows: readonly (readonly Cell[])[]): Promise<string> {
  const lines = (headings.length > 0 ? [headings, ...rows] : rows).map((row) => row.map(shown));
  const widthOf = await measureFor(lines.flat());
  const columns = (lines[0] ?? []).map((_, column) => ({
    width: lines.reduce((widest, line) => Math.max(widest, widthOf(line[column])), 0),
    numeric: headings.length > 0 && rows.some((row) => isAmount(row[column])) &&
      rows.every((row) => isAmount(row[column]) || !row[column]),
  }));
  const aligned = (text: string, column: number): string => {
    const padding = " ".repeat(columns[column].width - widthOf(text));
    return columns[column].numeric ? padding + text : text + padding;
  };
  return lines.map((line) => line.map(aligned).join(GAP).trimEnd()).join("\n");
}

/** One `name  value` line for each fact that has a value. */
export function facts(pairs: readonly (readonly [name: string, value: Cell])[]): Promise<string> {
  const known = pairs.filter(([, value]) => value !== undefined && value !== "");
  return table([], known.map(([name, value]) => [name, String(value)]));
}

/** A table, or `otherwise` where it would have no rows. */
export function tableOr(otherwise: string, ...[headings, rows]: Parameters<typeof table>): string | Promise<string> {
  return rows.length === 0 ? otherwise : table(headings, rows);
}

/** Those of the parts that have text, with a blank line between them. */
export async function paragraphs(...parts: (string | false | undefined | Promise<string>)[]): Promise<string> {
  return (await Promise.all(parts)).filter((part) => part).join("\n\n");
}
