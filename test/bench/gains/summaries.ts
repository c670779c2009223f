// Figures over several jobs.
import { median } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { formatPercent } from '../../../shared/units.js';
import { formatRatio, geometricMean, withRange } from '../harness/ratios.js';
import { ARM_NAMES, type ArmName } from './arms.js';
import { AMOUNTS, type Series } from './series.js';

export interface Summary {
  /** From the medians of the jobs that have run. NaN if none has. */
  value: number;
  /** From each round that all of those have had. */
  byRound: number[];
}

export function summarise(roundsByJob: number[][], combine = geometricMean): Summary {
  const run = roundsByJob.filter((rounds) => rounds.length > 0);
  if (run.length === 0) return { value: NaN, byRound: [] };
  const length = Math.min(...run.map((rounds) => rounds.length));
  const byRound = Array.from({ length }, (_, index) => combine(run.map((rounds) => rounds[index]!)));
  return { value: combine(run.map((rounds) => median(rounds))), byRound };
}

export function describeSummary({ value, byRound }: Summary, format = formatRatio): string {
  return byRound.length === 0 ? '' : withRange(byRound, format, value);
}

export const residentShares = (series: Series, arm: ArmName) => series.figures(arm).map((run) => run.residentShare);

/** For the cases of one experiment. */
export function describeMeans(cases: Series[]): string {
  const lacking = (arm: ArmName) => cases.filter((series) => series.ratios(arm, 'seconds').length === 0);
  const arms = ARM_NAMES.filter((arm) => lacking(arm).length < cases.length);
  return formatTable(arms, [
    { title: 'Geometric mean', cell: (arm) => arm },
    { title: 'Jobs', cell: (arm) => `${cases.length - lacking(arm).length} of ${cases.length}` },
    ...AMOUNTS.map(({ title, amount }) => ({
      title,
      cell: (arm: ArmName) =>
        arm === 'defaults' ? '' : describeSummary(summarise(cases.map((series) => series.ratios(arm, amount)))),
    })),
    {
      title: 'In use',
      cell: (arm) => describeSummary(summarise(cases.map((series) => residentShares(series, arm))), formatPercent),
    },
    {
      title: 'Not run',
      cell: (arm) =>
        lacking(arm)
          .map(({ benchCase }) => benchCase.name)
          .join(', '),
    },
  ]);
}
