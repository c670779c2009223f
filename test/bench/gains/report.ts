import { isDeepStrictEqual } from 'node:util';
import { median, sum } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { formatPercent } from '../../../shared/units.js';
import { type Experiment, LESS_ONE_KNOB } from './experiments.js';
import { JOB_NAMES } from './jobs.js';
import type { Run } from './results.js';
import { AMOUNTS, type Series, seriesOf, SHARES, stepsOf, titleOf } from './series.js';
import { describeKnobs, describeMeans } from './summaries.js';
import { describeTargets } from './targets.js';

function describeSeries(series: Series): string {
  const rows = stepsOf(series.arms)
    .map((step) => ({ ...step, runs: series.figures(step.arm, step.isTestRun) }))
    .filter(({ runs }) => runs.length > 0);
  type Row = (typeof rows)[number];
  const ratios = AMOUNTS.map(({ title, amount }) => ({
    title,
    cell: ({ arm, isTestRun, runs }: Row) =>
      arm === 'defaults'
        ? median(runs.map((run) => run[amount])).toFixed(0)
        : series.describeRatio(arm, amount, isTestRun),
  }));
  const shares = SHARES.map(({ title, share }) => ({
    title,
    cell: ({ arm, isTestRun }: Row) => {
      const values = series.shares(arm, share, isTestRun);
      return values.length === 0 ? '' : formatPercent(median(values));
    },
  }));
  const table = formatTable(rows, [
    { title: series.job, cell: titleOf },
    { title: 'Runs', cell: ({ runs }) => runs.length },
    ...ratios,
    ...shares,
    { title: 'Lost attempts', cell: ({ runs }) => sum(runs.map((run) => run.unsuccessfulAttempts)) },
  ]);
  return `== ${series.label}\n${table}`;
}

/** Over every saved run, whether or not its round has the defaults. */
export function faultsOf(runs: readonly Run[]): string[] {
  return runs.flatMap(({ label, job, arm, figures, problem }) => {
    if (!figures) return `${label}, ${arm}: ${problem}`;
    const alike = runs.filter((run) => run.label === label && run.job === job && run.figures);
    const expected = (alike.find((run) => run.arm === 'defaults') ?? alike[0])?.figures?.checksums;
    return isDeepStrictEqual(figures.checksums, expected) ? [] : `${label}, ${arm}: ${job}'s output differs`;
  });
}

export function report(runs: readonly Run[], experiments: readonly Experiment[], judgesTargets: boolean): string {
  const all = seriesOf(runs, experiments);
  const parts = all.map(describeSeries);
  const headline = all.filter(({ isHeadline }) => isHeadline);
  parts.push('Ratios are to the defaults of the same round: median (range). ~ marks one within the noise.');
  const withKnobs = all.filter(
    ({ arms }) => arms.includes('first-run') && arms.some((arm) => LESS_ONE_KNOB.includes(arm)),
  );
  if (withKnobs.length > 0) parts.push(describeKnobs(withKnobs));
  if (judgesTargets && headline.length === JOB_NAMES.length)
    parts.push(describeMeans(headline), describeTargets(headline));
  else parts.push('The targets are judged only on all six jobs at full size.');
  const faults = faultsOf(runs);
  parts.push(faults.length > 0 ? faults.join('\n') : `Of ${runs.length} runs, none failed and no output differed.`);
  return parts.join('\n\n');
}
