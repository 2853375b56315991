/** The simulator's report: one HTML file, with no script and nothing to load. */
import { type ConfigSource, diffSources } from "../../engine/config.ts";
import { STYLE } from "../../server/dashboard/assets.generated.ts";
import { sumOf } from "../../server/dashboard/plot.ts";
import { formatPercent } from "../text.ts";
import { formatSeconds, type Play, poolCards, queueCard } from "./charts.ts";
import { card, type Content, empty, Markup, markup, table } from "./markup.ts";
import { resampled } from "./measures.ts";
import { applicationsCard, queueWaitsCard, sideBySide } from "./waits.ts";

export interface ReportedPlay extends Play {
  readonly source: ConfigSource;
  readonly allocations: number;
  /** Why applications were refused, by name. */
  readonly refusals: ReadonlyMap<string, string>;
}

const MOST_ROWS = 200;

const REPORT_STYLE = `
.chart h3 { margin-bottom: 16px; color: var(--muted); font-weight: 500; overflow-wrap: anywhere; }
.small .plot { height: 100px; }
.scroll { max-height: 460px; }
th { position: sticky; top: 0; z-index: 1; }
.figures { grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); }
.figure { grid-template-rows: none; }
.figure b { font-weight: 500; }
.card > footer { justify-content: start; font-size: 12px; }
.life { position: relative; display: block; min-width: 120px; height: 10px; margin: 3px 0; font-size: 11px; line-height: 10px; }
.life:not(.muted) { background: var(--sunken); }
.life i { position: absolute; inset-block: 0; min-width: 1px; background: var(--paint); }
i.queued { --paint: light-dark(#d9705a, #d9806b); }
i.short { --paint: light-dark(#e5b25d, #c0923f); }
`;

function memoryInUse({ trace: { queues, totals, until } }: Play): string {
  const held = Object.values(queues).map((samples) =>
    sumOf(resampled(samples, ({ used }) => used.memoryMb, until + 1))
  );
  const offered = sumOf(resampled(totals, ({ total }) => total.memoryMb, until + 1));
  return formatPercent(offered > 0 ? 100 * sumOf(held) / offered : 0);
}

function figures(plays: readonly ReportedPlay[]): Markup {
  const figure = (name: string, valueOf: (play: ReportedPlay) => string | number): Markup =>
    markup`<div class="figure"><span class="muted">${name}</span><b>${sideBySide(plays.map(valueOf))}</b></div>`;
  return markup`<div class="card figures">${[
    figure("Memory in use, on average", memoryInUse),
    figure("Containers granted", ({ allocations }) => allocations),
    figure("Applications accepted", ({ trace }) => trace.applications.length),
    figure(
      "Applications ended",
      ({ trace }) => trace.applications.filter(({ endedAt }) => endedAt !== undefined).length,
    ),
  ]}</div>`;
}

function listCard(title: string, columns: Parameters<typeof table>[0], rows: readonly Content[][]): Markup {
  const note = rows.length > MOST_ROWS ? `the first ${MOST_ROWS} of ${rows.length}` : `${rows.length} in all`;
  return card(title, note, rows.length > 0 ? table(columns, rows.slice(0, MOST_ROWS)) : empty("Nothing"));
}

function differencesCard([first, second]: readonly ReportedPlay[]): Markup {
  const unset = markup`<span class="muted">not set</span>`;
  const rows = diffSources(first.source, second.source).map(({ property, before, after }) => [
    markup`<code>${property}</code>`,
    before === undefined ? unset : markup`<del>${before}</del>`,
    after === undefined ? unset : markup`<ins>${after}</ins>`,
  ]);
  return listCard(
    "What differs",
    [["Property", "text fill"], [first.name, "text value"], [second.name, "text value"]],
    rows,
  );
}

function refusalsCard(plays: readonly ReportedPlay[]): Markup | undefined {
  const rows = plays.flatMap(({ name, refusals }) => Array.from(refusals, ([app, why]) => [app, name, why]));
  return rows.length > 0
    ? listCard("Refused", [["Application", "text"], ["Under", "text"], ["Why", "text fill"]], rows)
    : undefined;
}

/** One play, or two of the same scenario to compare. */
export function renderReport(scenario: string, plays: readonly ReportedPlay[]): string {
  const compared = plays.length > 1;
  const span = `${formatSeconds(plays[0].trace.until)} of virtual time`;
  const cards = [
    figures(plays),
    compared && differencesCard(plays),
    queueWaitsCard(plays),
    poolCards(plays),
    queueCard(plays),
    applicationsCard(plays),
    refusalsCard(plays),
  ];
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${scenario} · Heddle simulation</title>
<style>${new Markup(STYLE + REPORT_STYLE)}</style>
<main class="page stack">
<div class="heading"><div class="above muted">Heddle simulation · ${span}</div><h1>${scenario}</h1>
${compared && markup`<p>${sideBySide(plays.map(({ name }) => name))}</p>`}</div>
${cards}</main>
</html>
`.source;
}
