import { median } from '../../../shared/statistics.js';
import type { ArmName } from './arms.js';
import type { Amount, Series } from './series.js';

const BARS: { arm: ArmName; title: string; colour: string }[] = [
  { arm: 'by-hand', title: 'By hand', colour: '#9aa0a6' },
  { arm: 'first-run', title: 'First run', colour: '#56b4e9' },
  { arm: 'second-run', title: 'Second run', colour: '#0072b2' },
];
const SITE_TITLES: Record<string, string> = { headline: 'Hadoop', cloud: 'Cloud' };
const PANELS: { amount: Amount; title: string; leftPx: number }[] = [
  { amount: 'seconds', title: 'Time', leftPx: 160 },
  { amount: 'gbSeconds', title: 'Container GB-seconds', leftPx: 500 },
];
const WIDTH_PX = 840;
/** The length of a ratio of 1. */
const UNIT_PX = 260;
const BAR_PX = 15;
const TOP_PX = 56;

const text = (x: number, y: number, words: string, more = '') => `<text x="${x}" y="${y}"${more}>${words}</text>`;

function bar(ratios: number[], leftPx: number, y: number, colour: string): string[] {
  if (ratios.length === 0) return [];
  const xOf = (ratio: number) => Math.round(leftPx + ratio * UNIT_PX);
  const [lowPx, highPx] = [xOf(Math.min(...ratios)), xOf(Math.max(...ratios))];
  return [
    `<rect x="${leftPx}" y="${y}" width="${xOf(median(ratios)) - leftPx}" height="${BAR_PX - 1}" fill="${colour}"/>`,
    `<path d="M${lowPx} ${y + 7}H${highPx}" stroke="#000"/>`,
    text(highPx + 4, y + 11, median(ratios).toFixed(2)),
  ];
}

/** An SVG of the ratios to each site's defaults: bars for medians, and lines for the range over rounds. */
export function chart(all: readonly Series[]): string {
  const rows = all.filter((series) => series.experiment in SITE_TITLES && series.figures('defaults').length > 0);
  const bars = BARS.filter(({ arm }) => rows.some((series) => series.figures(arm).length > 0));
  const rowPx = (bars.length + 1) * BAR_PX;
  const heightPx = TOP_PX + rows.length * rowPx;
  const legend = bars.flatMap(({ title, colour }, index) => [
    `<rect x="${160 + 130 * index}" y="10" width="12" height="12" fill="${colour}"/>`,
    text(176 + 130 * index, 20, title),
  ]);
  const panels = PANELS.flatMap(({ amount, title, leftPx }) => [
    text(leftPx, TOP_PX - 10, title, ' font-weight="bold"'),
    text(leftPx + UNIT_PX, TOP_PX - 10, 'Defaults', ' text-anchor="middle"'),
    `<path d="M${leftPx + UNIT_PX} ${TOP_PX - 4}V${heightPx - 8}" stroke="#666" stroke-dasharray="3"/>`,
    ...rows.flatMap((series, row) =>
      bars.flatMap(({ arm, colour }, index) =>
        bar(series.ratios(arm, amount), leftPx, TOP_PX + row * rowPx + index * BAR_PX, colour),
      ),
    ),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH_PX} ${heightPx}" font-family="sans-serif" font-size="12">`,
    `<title>Time and GB-seconds as ratios to each site's defaults</title>`,
    `<rect width="${WIDTH_PX}" height="${heightPx}" fill="#fff"/>`,
    ...legend,
    ...rows.map(({ experiment, benchCase }, row) =>
      text(
        152,
        TOP_PX + (row + 0.5) * rowPx - 4,
        `${SITE_TITLES[experiment]}: ${benchCase.name}`,
        ' text-anchor="end"',
      ),
    ),
    ...panels,
    '</svg>\n',
  ].join('\n');
}
