/** One line of the table, and how it is printed. */
import { table } from "../cli/table.ts";

export interface Figure {
  readonly what: string;
  /** Absent when it could not be measured; `note` then says why. */
  readonly value?: number;
  readonly unit: string;
  /** What it is compared with, in the same unit. Its value is absent when that peer did not run. */
  readonly baseline?: { readonly name: string; readonly value: number | undefined };
  /** A bound on the ratio to the baseline or, without one, on the value. */
  readonly target?: { readonly atLeast: number } | { readonly atMost: number };
  readonly note?: string;
}

export interface Verdict extends Figure {
  readonly ratio?: number;
  readonly met?: boolean;
}

export function judge(figure: Figure): Verdict {
  const { value, baseline, target } = figure;
  const ratio = value === undefined || baseline?.value === undefined ? undefined : value / baseline.value;
  const judged = baseline ? ratio : value;
  if (target === undefined || judged === undefined) return { ...figure, ratio };
  return { ...figure, ratio, met: "atLeast" in target ? judged >= target.atLeast : judged <= target.atMost };
}

export const rounded = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** The value that this fraction of the samples does not exceed. */
export function quantile(samples: ArrayLike<number>, fraction: number): number {
  if (samples.length === 0) throw new Error("Cannot report a figure: nothing was measured");
  return Float64Array.from(samples).sort()[Math.max(0, Math.ceil(fraction * samples.length) - 1)];
}

export const median = (samples: ArrayLike<number>): number => quantile(samples, 0.5);

function cells({ what, value, unit, baseline, target, ratio, met }: Verdict): string[] {
  const amount = (number: number): string => `${rounded(number)}${/^([/%]|$)/.test(unit) ? "" : " "}${unit}`;
  const bound = (number: number): string => baseline ? `${rounded(number)}×` : amount(number);
  return [
    what,
    value === undefined ? "not measured" : amount(value),
    baseline?.value === undefined ? "" : `${amount(baseline.value)} (${baseline.name})`,
    ratio === undefined ? "" : `${rounded(ratio)}×`,
    !target ? "" : "atLeast" in target ? `≥ ${bound(target.atLeast)}` : `≤ ${bound(target.atMost)}`,
    met === undefined ? "" : met ? "met" : "missed",
  ];
}

const HEADINGS = ["What", "Heddle", "Against", "Ratio", "Target", "Result"];

/** Padded as `deno fmt` pads it. */
function markdownTable(rows: readonly string[][]): string {
  const widths = HEADINGS.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column].length)));
  return [HEADINGS, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`).join("\n");
}

export async function render(verdicts: readonly Verdict[], markdown: boolean): Promise<string> {
  const rows = verdicts.map(cells);
  const notes = verdicts.flatMap(({ what, note }) => note ? [`- ${what}: ${note}`] : []);
  return [markdown ? markdownTable(rows) : await table(HEADINGS, rows), notes.join("\n")].join("\n\n").trimEnd();
}
