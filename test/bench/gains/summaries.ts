// Figures over several jobs.
import { mean, median } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { formatPercent } from '../../../shared/units.js';
import type { ArmName } from './arms.js';
import { LESS_ONE_KNOB } from './experiments.js';
import {
  type Amount,
  AMOUNTS,
  formatRatio,
  type Series,
  SHARES,
  type Step,
  stepsOf,
  titleOf,
  withRange,
} from './series.js';

const LEAST_ROUNDS = 3;

function geometricMean(values: number[]): number {
  return Math.exp(mean(values.map(Math.log)));
}

/** The geometric mean of the jobs' medians, and its range over the rounds that all of them have had. */
function describeMean(roundsByJob: number[][], format = formatRatio): string {
  const jobs = roundsByJob.filter((rounds) => rounds.length > 0);
  if (jobs.length === 0) return '';
  const length = Math.min(...jobs.map((rounds) => rounds.length));
  const byRound = Array.from({ length }, (_, index) => geometricMean(jobs.map((rounds) => rounds[index]!)));
  return withRange(geometricMean(jobs.map((rounds) => median(rounds))), byRound, format);
}

export function describeMeans(headline: Series[]): string {
  const jobsOf = ({ arm, isTestRun }: Step) => headline.filter((series) => series.figures(arm, isTestRun).length > 0);
  const steps = stepsOf([...new Set(headline.flatMap(({ arms }) => arms))]).filter((step) => jobsOf(step).length > 0);
  return formatTable(steps, [
    { title: 'Geometric mean', cell: titleOf },
    { title: 'Jobs', cell: (step) => jobsOf(step).length },
    ...AMOUNTS.map(({ title, amount }) => ({
      title,
      cell: ({ arm, isTestRun }: Step) =>
        arm === 'defaults' ? '' : describeMean(headline.map((series) => series.ratios(arm, amount, isTestRun))),
    })),
    ...SHARES.map(({ title, share }) => ({
      title,
      cell: ({ arm, isTestRun }: Step) =>
        describeMean(
          headline.map((series) => series.shares(arm, share, isTestRun)),
          formatPercent,
        ),
    })),
  ]);
}

/** What a run loses with a knob taken away, so a knob that earns something has ratios above 1. */
export function describeKnobs(jobs: Series[]): string {
  const arms = LESS_ONE_KNOB.filter((arm) => jobs.some((series) => series.arms.includes(arm)));
  return formatTable(arms, [
    { title: 'Against first-run', cell: (arm) => arm },
    ...AMOUNTS.map(({ title, amount }) => ({
      title,
      cell: (arm: ArmName) => describeMean(jobs.map((series) => series.ratios(arm, amount, false, 'first-run'))),
    })),
  ]);
}

export function describeTargets(headline: Series[]): string {
  const having = (arm: ArmName) => headline.filter((series) => series.arms.includes(arm));
  // NaN for a job that has not run the arm, and so for every figure made from it.
  const medians = (arm: ArmName, amount: Amount) => having(arm).map((series) => median(series.ratios(arm, amount)));
  const overall = (arm: ArmName, amount: Amount) => geometricMean(medians(arm, amount));
  const residentShare = geometricMean(headline.map((series) => median(series.shares('after-test', 'residentShare'))));
  const worst = Math.max(...medians('first-run', 'seconds'), ...medians('after-test', 'seconds'));
  const target = (title: string, value: number, most: number, ...arms: ArmName[]) => {
    const rounds = Math.min(...arms.flatMap((arm) => having(arm).map((series) => series.figures(arm).length)));
    return { title, value, most, rounds };
  };
  const afterTime = overall('after-test', 'seconds');
  const rows = [
    target('First run, time', overall('first-run', 'seconds'), 0.85, 'first-run'),
    target('First run, GB-seconds', overall('first-run', 'gbSeconds'), 0.5, 'first-run'),
    target('After a test run, time', afterTime, 0.75, 'after-test'),
    target('The same, over by hand', afterTime / overall('by-hand', 'seconds'), 1, 'after-test', 'by-hand'),
    target('After a test run, GB-seconds', overall('after-test', 'gbSeconds'), 0.3, 'after-test'),
    target('After a test run, memory unused', 1 - residentShare, 0.2, 'after-test'),
    target('Worst job, time', worst, 1.03, 'first-run', 'after-test'),
    target('Observe mode, time', overall('observe', 'seconds'), 1.02, 'observe'),
  ];
  const verdict = ({ value, most, rounds }: (typeof rows)[number]) => {
    if (Number.isNaN(value)) return '';
    if (rounds < LEAST_ROUNDS) return `open: ${rounds} of ${LEAST_ROUNDS} rounds`;
    return value > most ? 'MISSED' : 'met';
  };
  const shown = (value: number) => (Number.isNaN(value) ? 'not run' : formatRatio(value));
  const table = formatTable(rows, [
    { title: 'Geometric mean', cell: ({ title }) => title },
    { title: 'Measured', cell: ({ value }) => shown(value) },
    { title: 'At most', cell: ({ most }) => formatRatio(most) },
    { title: '', cell: verdict },
  ]);
  return `${table}\nThe defaults against themselves, time: ${shown(overall('defaults-again', 'seconds'))}`;
}
