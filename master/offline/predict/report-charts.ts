import { maximum } from '../../../shared/statistics.js';
import { html, type Markup } from './markup.js';
import type { ModelScore } from './models/evaluation.js';
import { MODEL_NAMES } from './models/learners/registry.js';

const WIDTH = 760;
const LEFT = 70;
const COLOURS = ['#8a8f98', '#b58900', '#8c6d4f', '#d1600f', '#cc5c9c', '#1a9367', '#2b7bd6', '#8561d0', '#d6303c'];

const colourOf = ({ name }: ModelScore) => COLOURS[MODEL_NAMES.indexOf(name) % COLOURS.length] ?? 'gray';

/** Round numbers from zero to just beyond `highest`. */
function ticksUpTo(highest: number): number[] {
  const rough = Math.max(highest, 0.01) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  return Array.from({ length: Math.floor(highest / step) + 2 }, (_, index) => Number((index * step).toPrecision(6)));
}

export function boxPlots(models: readonly ModelScore[]): Markup {
  const ticks = ticksUpTo(maximum(models.map(({ whiskers, mape }) => Math.max(whiskers[1], mape))));
  const right = WIDTH - 190;
  const x = (error: number) => LEFT + ((right - LEFT) * error) / (ticks.at(-1) ?? 1);
  const bottom = 30 * models.length + 10;
  const grid = ticks.map(
    (tick) =>
      html`<path class="grid" d="M${x(tick)} 0V${bottom}"/><text x="${x(tick)}" y="${bottom + 16}" text-anchor="middle">${tick}%</text>`,
  );
  const boxes = models.map((model, index) => {
    const { name, whiskers, q1Ape, medianApe, q3Ape, mape, outliers, maxApe } = model;
    const y = 30 * index + 20;
    return html`<g stroke="${colourOf(model)}" fill="${colourOf(model)}" class="box">
      <text x="${LEFT - 10}" y="${y + 4}" text-anchor="end">${name}</text>
      <path d="M${x(whiskers[0])} ${y - 5}v10m0 -5H${x(q1Ape)}M${x(q3Ape)} ${y}H${x(whiskers[1])}m0 -5v10"/>
      <rect x="${x(q1Ape)}" y="${y - 9}" width="${x(q3Ape) - x(q1Ape)}" height="18" fill-opacity="0.25"/>
      <path d="M${x(medianApe)} ${y - 9}v18" stroke-width="3"/><circle cx="${x(mape)}" cy="${y}" r="3"/>
      <text x="${right + 14}" y="${y + 4}">${outliers > 0 ? `${outliers} beyond, up to ${maxApe.toFixed(0)}%` : ''}</text></g>`;
  });
  return html`<svg viewBox="0 0 ${WIDTH} ${bottom + 24}" role="img" aria-label="Box plots of error">${grid}${boxes}</svg>`;
}

export function learningCurves(models: readonly ModelScore[]): Markup {
  const points = models.flatMap(({ learningCurve }) => learningCurve);
  const sizes = [...new Set(points.map(({ trainingRows }) => trainingRows))];
  const ticks = ticksUpTo(maximum(points.map(({ mape }) => mape)));
  const [top, bottom, right] = [10, 290, WIDTH - 190];
  const [fewest, most] = [Math.min(...sizes), Math.max(...sizes)];
  const x = (rows: number) => LEFT + ((right - LEFT) * Math.log(rows / fewest)) / (Math.log(most / fewest) || 1);
  const y = (mape: number) => bottom - ((bottom - top) * mape) / (ticks.at(-1) ?? 1);
  const grid = ticks.map(
    (tick) =>
      html`<path class="grid" d="M${LEFT} ${y(tick)}H${right}"/><text x="${LEFT - 10}" y="${y(tick) + 4}" text-anchor="end">${tick}%</text>`,
  );
  const labels = sizes.map(
    (rows) => html`<text x="${x(rows)}" y="${bottom + 18}" text-anchor="middle">${rows} rows</text>`,
  );
  const finalMape = ({ learningCurve }: ModelScore) => learningCurve.at(-1)?.mape ?? 0;
  const lines = models
    .toSorted((a, b) => finalMape(b) - finalMape(a))
    .map((model, index) => {
      const corners = model.learningCurve.map(({ trainingRows, mape }) => `${x(trainingRows)},${y(mape)}`);
      const legendY = top + 22 * index + 8;
      return html`<g stroke="${colourOf(model)}" stroke-width="2" fill="none" class="curve">
        <polyline points="${corners.join(' ')}"/><path d="M${right + 30} ${legendY}h22"/>
        <text x="${right + 60}" y="${legendY + 4}">${model.name} ${finalMape(model).toFixed(1)}%</text></g>`;
    });
  return html`<svg viewBox="0 0 ${WIDTH} ${bottom + 26}" role="img" aria-label="Learning curves">${grid}${labels}${lines}</svg>`;
}
