// The headline's figures against their targets.
import { median } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import type { ArmName } from './arms.js';
import { type Amount, formatRatio, type Series, withRange } from './series.js';
import { geometricMean } from './summaries.js';

const LEAST_ROUNDS = 3;

/** One figure from a job's rounds: their median, or a single round's. NaN if the job has not run the arm. */
type Choose = (rounds: number[]) => number;

export function describeTargets(headline: Series[]): string {
  const having = (arm: ArmName) => headline.filter((series) => series.arms.includes(arm));
  const byJob = (arm: ArmName, amount: Amount, choose: Choose) =>
    having(arm).map((series) => choose(series.ratios(arm, amount)));
  const overall = (arm: ArmName, amount: Amount) => (choose: Choose) => geometricMean(byJob(arm, amount, choose));
  const [afterTime, byHandTime] = [overall('after-test', 'seconds'), overall('by-hand', 'seconds')];
  const unusedShare = (choose: Choose) =>
    1 - geometricMean(headline.map((series) => choose(series.shares('after-test', 'residentShare'))));
  const worstTime = (choose: Choose) =>
    Math.max(...byJob('first-run', 'seconds', choose), ...byJob('after-test', 'seconds', choose));

  const target = (title: string, figure: (choose: Choose) => number, most: number, ...arms: ArmName[]) => {
    const length = Math.min(...arms.flatMap((arm) => having(arm).map((series) => series.figures(arm).length)));
    const byRound = Array.from({ length }, (_, index) => figure((rounds) => rounds[index] ?? NaN));
    return { title, value: figure(median), most, byRound };
  };
  const rows = [
    target('First run, time', overall('first-run', 'seconds'), 0.85, 'first-run'),
    target('First run, GB-seconds', overall('first-run', 'gbSeconds'), 0.5, 'first-run'),
    target('After a test run, time', afterTime, 0.75, 'after-test'),
    target('The same, over by hand', (choose) => afterTime(choose) / byHandTime(choose), 1, 'after-test', 'by-hand'),
    target('After a test run, GB-seconds', overall('after-test', 'gbSeconds'), 0.3, 'after-test'),
    target('After a test run, memory unused', unusedShare, 0.2, 'after-test'),
    target('Worst job, time', worstTime, 1.03, 'first-run', 'after-test'),
    target('Observe mode, time', overall('observe', 'seconds'), 1.02, 'observe'),
  ];
  const verdict = ({ value, most, byRound }: (typeof rows)[number]) => {
    if (Number.isNaN(value)) return '';
    if (byRound.length < LEAST_ROUNDS) return `open: ${byRound.length} of ${LEAST_ROUNDS} rounds`;
    if (value > most) return 'MISSED';
    return byRound.some((figure) => figure > most) ? 'not shown: some round missed' : 'met';
  };
  return formatTable(rows, [
    { title: 'Geometric mean', cell: ({ title }) => title },
    { title: 'Measured', cell: ({ value, byRound }) => (Number.isNaN(value) ? 'not run' : withRange(value, byRound)) },
    { title: 'At most', cell: ({ most }) => formatRatio(most) },
    { title: '', cell: verdict },
  ]);
}
