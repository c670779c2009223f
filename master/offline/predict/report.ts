import { maximum } from '../../../shared/statistics.js';
import { describeMethod, describeSelection, formatFigure, SCORE_COLUMNS } from './describe.js';
import type { Evaluation } from './evaluate.js';
import { html, Markup } from './markup.js';
import { CURVE_SPLITS } from './models/evaluation.js';
import type { Surface } from './models/surface.js';
import { boxPlots, learningCurves } from './report-charts.js';

const STYLE = new Markup(`
:root { color-scheme: light dark; --rule: #8884; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 880px; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin: 2.2rem 0 0.3rem; }
h1, p, li { overflow-wrap: anywhere; }
section { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.5rem; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--rule); }
th:first-child, td:first-child { text-align: left; }
.best { font-weight: 700; }
.bar { height: 0.8rem; background: #2b7bd6; } .spare .bar { background: #8a8f98; }
.surface td { color: #111; text-align: center; } .surface thead th { text-align: center; }
.unseen { font-style: italic; }
svg { width: 100%; min-width: 560px; } svg text { fill: currentColor; stroke: none; font-size: 12px; }
.grid { stroke: var(--rule); }`);

function scoreTable({ models, best }: Evaluation): Markup {
  const rows = models.map(
    (model) =>
      html`<tr class="${model.name === best ? 'best' : ''}">${SCORE_COLUMNS.map(({ cell }) => html`<td>${cell(model)}</td>`)}</tr>`,
  );
  return html`<table id="scores"><thead><tr>${SCORE_COLUMNS.map(({ title }) => html`<th>${title}</th>`)}</tr></thead><tbody>${rows}</tbody></table>`;
}

function importanceTable({ importance, selected }: Evaluation): Markup {
  const largest = maximum(
    importance.map(({ mapeRise }) => mapeRise),
    1e-9,
  );
  const rows = importance.map(({ name, mapeRise }) => {
    const isSelected = selected.includes(name);
    return html`<tr class="${isSelected ? '' : 'spare'}"><td>${name}</td><td>${isSelected ? 'yes' : 'no'}</td><td>${mapeRise.toFixed(1)}</td>
      <td style="width: 35%"><div class="bar" style="width: ${(100 * mapeRise) / largest}%"></div></td></tr>`;
  });
  return html`<table><thead><tr><th>Parameter</th><th>Selected</th><th>Points</th><td></td></tr></thead><tbody>${rows}</tbody></table>`;
}

function surfaceSection({ model, across, down, times, runCounts, fixed }: Surface, target: string): Markup {
  const logs = times.flat().map(Math.log);
  const [fastest, slowest] = [Math.min(...logs), Math.max(...logs)];
  const lightness = (time: number) => 96 - (38 * (Math.log(time) - fastest)) / (slowest - fastest || 1);
  const rows = times.map((row, y) => {
    const cells = row.map((time, x) => {
      const runs = runCounts[y]?.[x] ?? 0;
      return html`<td class="${runs > 0 ? '' : 'unseen'}" title="Runs with these values: ${runs}" style="background: hsl(24 90% ${lightness(time)}%)">${formatFigure(time)}</td>`;
    });
    return html`<tr><th>${String(down.values[y])}</th>${cells}</tr>`;
  });
  const others = Object.entries(fixed).map(([name, value]) => `${name} = ${value ?? 'missing'}`);
  return html`<h2>Surface</h2>
    <p>${target} as ${model} predicts it. Darker is slower. Figures in italics are for pairs of values that no run had.</p>
    <section><table class="surface"><thead><tr><th></th><th colspan="${across.values.length}">${across.name}</th></tr>
    <tr><th>${down.name}</th>${across.values.map((value) => html`<th>${String(value)}</th>`)}</tr></thead><tbody>${rows}</tbody></table></section>
    ${others.length > 0 ? html`<details><summary>The other parameters are those of a typical run</summary><p>${others.join(', ')}</p></details>` : ''}`;
}

/** One page with no script and nothing to fetch, so that it can be mailed or archived. */
export function renderReport(evaluation: Evaluation): string {
  const { source, target, models, surface, notes } = evaluation;
  const curves = html`<h2>Error against training size</h2><p>Mean error on the test rows of the first ${CURVE_SPLITS} splits.</p>
    <section>${learningCurves(models)}</section>`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Job-time models of ${source}</title><style>${STYLE}</style></head><body>
<h1>Job-time models of ${source}</h1>
<p>${describeMethod(evaluation)}</p>
<section>${scoreTable(evaluation)}</section>
<h2>Spread of error</h2>
<p>Boxes span the quartiles, the bar is the median and the dot the mean. Whiskers reach up to 1.5 box lengths.</p>
<section>${boxPlots(models)}</section>
${models.some(({ learningCurve }) => learningCurve.length > 0) ? curves : ''}
${surface ? surfaceSection(surface, target) : ''}
<h2>Importance</h2>
<p>Percentage points of error added when a parameter's values are shuffled. ${describeSelection(evaluation)}</p>
<section>${importanceTable(evaluation)}</section>
${notes.length > 0 ? html`<h2>Notes</h2><ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>` : ''}
</body></html>
`.text;
}
