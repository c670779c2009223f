// The figures against the project's targets.
import { maximum, median } from '../../../shared/statistics.js';
import { formatTable } from '../../../shared/text.js';
import { formatRatio, geometricMean } from '../harness/ratios.js';
import type { ArmName } from './arms.js';
import type { Amount, Series } from './series.js';
import { describeSummary, residentShares, summarise } from './summaries.js';

interface Target {
  title: string;
  /** Each job's figure in each round. */
  roundsByJob: number[][];
  combine?: (values: number[]) => number;
  /** With neither, the figure is only shown. */
  most?: number;
  least?: number;
  /** Whether the machine's noise would explain a miss. */
  isNoise?: boolean;
}

const SLOWEST_JOB = 1.03;
const TUNED: ArmName[] = ['first-run', 'second-run', 'after-test'];

function slowestJob(all: Series[]): Target {
  const times = all
    .filter(({ benchCase }) => benchCase.entries.length === 1)
    .flatMap((series) =>
      TUNED.filter((arm) => series.benchCase.arms.includes(arm)).map((arm) => ({
        ratios: series.ratios(arm, 'seconds'),
        noise: series.noise ?? 1,
      })),
    );
  return {
    title: 'Slowest tuned run of any lone job, time',
    roundsByJob: times.map(({ ratios }) => ratios),
    combine: maximum,
    most: SLOWEST_JOB,
    isNoise: times.every(({ ratios, noise }) => ratios.length === 0 || median(ratios) <= SLOWEST_JOB * noise),
  };
}

function targetsOf(all: Series[]): Target[] {
  const casesOf = (name: string) => all.filter(({ experiment }) => experiment === name);
  const pair = (title: string, name: string, arm: ArmName, most: number[] = [], baseline?: ArmName): Target[] => {
    const ratios = (amount: Amount) => casesOf(name).map((series) => series.ratios(arm, amount, baseline));
    return [
      { title: `${title}, time`, roundsByJob: ratios('seconds'), most: most[0] },
      { title: `${title}, GB-seconds`, roundsByJob: ratios('gbSeconds'), most: most[1] },
    ];
  };
  const inUse = (title: string, name: string): Target => ({
    title: `${title}, tasks' memory in use`,
    roundsByJob: casesOf(name).map((series) => residentShares(series, 'second-run')),
    least: 0.75,
  });
  return [
    ...pair('Defaults, first run', 'headline', 'first-run', [0.66, 0.22]),
    ...pair('Defaults, second run', 'headline', 'second-run', [0.6, 0.17]),
    ...pair('Defaults, second run over by hand', 'headline', 'second-run', [1, 1], 'by-hand'),
    inUse('Defaults, second run', 'headline'),
    ...pair('Cloud, first run', 'cloud', 'first-run', [0.85, 0.15]),
    ...pair('Cloud, second run', 'cloud', 'second-run', [0.75, 0.1]),
    ...pair('Cloud, second run over by hand', 'cloud', 'second-run', [], 'by-hand'),
    inUse('Cloud, second run', 'cloud'),
    ...pair('Stock step, first run', 'stock-step', 'first-run', [0.66, 0.42]),
    ...pair('Busy queue, first run', 'busy-queue', 'first-run', [0.7]),
    {
      title: 'Busy queue, slowest job, time',
      roundsByJob: casesOf('busy-queue').flatMap((series) => series.commandRatios('first-run')),
      combine: maximum,
      most: 1.05,
    },
    slowestJob(all),
    ...pair('Fair Scheduler, first run', 'fair', 'first-run'),
    ...pair('Fair Scheduler, second run', 'fair', 'second-run'),
  ];
}

function rowOf({ title, roundsByJob, combine = geometricMean, most, least, isNoise }: Target) {
  const summary = summarise(roundsByJob, (values) => combine(values));
  const run = roundsByJob.filter((rounds) => rounds.length > 0).length;
  const misses = (figure: number) => figure > (most ?? Infinity) || figure < (least ?? 0);
  const limit = most ?? least;
  const verdictOf = () => {
    if (run === 0) return 'not run';
    if (limit === undefined) return '';
    const soFar = run < roundsByJob.length ? ' so far' : '';
    if (misses(summary.value)) return isNoise ? `over, but within the noise${soFar}` : `MISSED${soFar}`;
    return summary.byRound.some(misses) ? 'not shown: some round missed' : `met${soFar}`;
  };
  const target = limit === undefined ? '' : `${most === undefined ? 'at least' : 'at most'} ${formatRatio(limit)}`;
  return { title, summary, figures: `${run} of ${roundsByJob.length}`, target, verdict: verdictOf() };
}

export function describeTargets(all: Series[]): string {
  return formatTable(targetsOf(all).map(rowOf), [
    { title: 'Targets', cell: ({ title }) => title },
    { title: 'Measured', cell: ({ summary }) => describeSummary(summary) },
    { title: 'Target', cell: ({ target }) => target },
    { title: 'From', cell: ({ figures }) => figures },
    { title: 'Rounds', cell: ({ summary }) => summary.byRound.length },
    { title: '', cell: ({ verdict }) => verdict },
  ]);
}
