import type { TaskSettings } from '../../../shared/catalogue.js';
import { longLivedMb } from '../../../shared/constraints.js';
import type { Random } from '../../../shared/random.js';
import { maximum, median, sum } from '../../../shared/statistics.js';
import { formatPercent } from '../../../shared/units.js';
import type { Preferences } from '../../domain/lessons.js';
import type { Attempt, Situation } from '../../domain/situation.js';
import { expectedSpills, STRONG_COMBINER_SHARE, smallerSortMb } from '../map-sizing.js';
import { nextSortFactor, OVER_USED_SHARE, type Sizing, UNDER_USED_SHARE } from '../sizing.js';

/** The settings in use, and how tasks have fared with them. */
export interface Incumbent {
  situation: Situation;
  sizing: Sizing;
  settings: TaskSettings;
  successes: readonly Attempt[];
  /** With the job's own settings. */
  ownSuccesses: readonly Attempt[];
  /** Its cost over that of the job's own settings; NaN where either is unknown. */
  costAgainstOwn: number;
  random: Random;
}

export interface Challenge {
  preferences: Preferences;
  /** Completes "Trying ...". */
  what: string;
}

/** A change whose worth cannot be computed. It is made again after each win, and dropped at its first loss. */
export interface Experiment {
  rule: string;
  challenge(incumbent: Incumbent): Challenge | undefined;
}

const PARALLEL_COPIES_STEP = 10;
const LIKELY = 0.8;
const LEAST_HEAP_MARGIN = 1.2;

function withValues({ sizing: { preferences } }: Incumbent, values: Partial<TaskSettings>): Preferences {
  return { ...preferences, values: { ...preferences.values, ...values } };
}

function shareOfTime(successes: readonly Attempt[], part: (attempt: Attempt) => number): number {
  return sum(successes.map(part)) / sum(successes.map((attempt) => attempt.durationMs));
}

/** A cost rests on an estimate of the wait for a core, so something measured has to agree with it. */
function takesMoreThanOwn({ successes, ownSuccesses }: Incumbent): boolean {
  const isHigher = (measure: (attempt: Attempt) => number) =>
    median(successes.map(measure)) > median(ownSuccesses.map(measure));
  return (
    isHigher(({ cpuMs, inputBytes }) => cpuMs / Math.max(1, inputBytes)) ||
    isHigher(({ durationMs, inputBytes }) => durationMs / Math.max(1, inputBytes)) ||
    isHigher(({ meanContainerMb }) => meanContainerMb)
  );
}

const ownSettings: Experiment = {
  rule: 'own-settings',
  challenge: (incumbent) =>
    incumbent.costAgainstOwn > 1.1 && takesMoreThanOwn(incumbent)
      ? {
          preferences: { ...incumbent.sizing.preferences, untuned: true },
          what: "the job's own settings again, as ours seem to cost more",
        }
      : undefined,
};

const smallerSortBuffer: Experiment = {
  rule: 'smaller-sort-buffer',
  challenge(incumbent) {
    const { sizing, settings, situation } = incumbent;
    const sortMb = smallerSortMb(settings.sortMb);
    const combines = sizing.needs.combinedShare < STRONG_COMBINER_SHARE;
    if (sizing.type !== 'map' || !sortMb || !(combines || situation.job.options.goal === 'memory')) return undefined;
    const reason = combines
      ? `the combiner leaves ${formatPercent(sizing.needs.combinedShare)} of the records, so spills are cheap`
      : 'the goal is least memory';
    return { preferences: withValues(incumbent, { sortMb }), what: `a sort buffer of ${sortMb} MB: ${reason}` };
  },
};

const oneSpill: Experiment = {
  rule: 'one-spill',
  challenge({ sizing, settings }) {
    const { preferences, type } = sizing;
    if (type !== 'map' || preferences.values.sortMb !== undefined || expectedSpills(sizing, settings) <= 1)
      return undefined;
    return { preferences: { ...preferences, oneSpill: true }, what: "a sort buffer that holds a map's whole output" };
  },
};

const memory: Experiment = {
  rule: 'memory',
  challenge({ sizing: { preferences }, settings, successes, random }) {
    const usedShare =
      maximum(successes.map((attempt) => attempt.liveHeapMb)) /
      longLivedMb({ ...settings, heapMb: settings.initialHeapMb || settings.heapMb });
    const pressed = usedShare > OVER_USED_SHARE || shareOfTime(successes, (attempt) => attempt.gcMs) > 0.1;
    if (!pressed && usedShare >= UNDER_USED_SHARE) return undefined;
    // As in the paper, the direction that use points to is likely but not certain.
    const lower = random() < (pressed ? 1 - LIKELY : LIKELY);
    const heapMargin = lower ? Math.max(LEAST_HEAP_MARGIN, preferences.heapMargin / 1.25) : preferences.heapMargin * 2;
    const what = `${lower ? 'less' : 'more'} initial heap: tasks fill ${formatPercent(usedShare)} of its long-lived part`;
    return { preferences: { ...preferences, heapMargin }, what };
  },
};

const moreVcores: Experiment = {
  rule: 'vcores',
  challenge(incumbent) {
    const { situation, settings, successes } = incumbent;
    const cores = median(successes.map((attempt) => attempt.cpuMs / attempt.durationMs));
    if (!situation.cluster.schedulesVcores || cores < 0.95 * settings.vcores) return undefined;
    const vcores = settings.vcores + 1;
    return {
      preferences: withValues(incumbent, { vcores }),
      what: `${vcores} vcores: tasks use ${cores.toFixed(1)} cores`,
    };
  },
};

const moreParallelCopies: Experiment = {
  rule: 'parallel-copies',
  challenge(incumbent) {
    const { situation, sizing, settings } = incumbent;
    // A host is served by one fetcher at a time, so fetchers beyond the number of nodes sit idle.
    const sources = Math.min(situation.clusterNodes, situation.job.tasks.map.count);
    if (sizing.type !== 'reduce' || settings.parallelCopies >= sources) return undefined;
    const parallelCopies = settings.parallelCopies + PARALLEL_COPIES_STEP;
    return {
      preferences: withValues(incumbent, { parallelCopies }),
      what: `${parallelCopies} parallel copies from ${sources} nodes`,
    };
  },
};

const largerSortFactor: Experiment = {
  rule: 'sort-factor',
  challenge(incumbent) {
    const { sizing, settings, successes } = incumbent;
    const mergesTwice =
      sizing.type === 'map'
        ? expectedSpills(sizing, settings) > settings.sortFactor
        : successes.some((reducer) => reducer.spilledRecords > reducer.reduceInputRecords);
    if (!mergesTwice) return undefined;
    const sortFactor = nextSortFactor(settings.sortFactor);
    return {
      preferences: withValues(incumbent, { sortFactor }),
      what: `merging ${sortFactor} files at once, as merges take several passes`,
    };
  },
};

/** In the order they are tried. */
export const EXPERIMENTS: readonly Experiment[] = [
  ownSettings,
  smallerSortBuffer,
  oneSpill,
  largerSortFactor,
  moreParallelCopies,
  moreVcores,
  memory,
];
