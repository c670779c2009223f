import type { TaskSettings } from '../../../shared/catalogue.js';
import { FRAMEWORK_HEAP_MB } from '../../../shared/constraints.js';
import { median, sum } from '../../../shared/statistics.js';
import type { Attempt } from '../../domain/attempt.js';
import type { Preferences } from '../../domain/lessons.js';
import { nextSortFactor } from '../sizing.js';
import type { Experiment, Incumbent, StageRules } from '../stage-rules.js';

const PRESSED_GC_SHARE = 0.1;
const LEAST_HEAP_MARGIN = 1.2;

export function withValues({ sizing: { preferences } }: Incumbent, values: Partial<TaskSettings>): Preferences {
  return { ...preferences, values: { ...preferences.values, ...values } };
}

function shareOfTime(successes: readonly Attempt[], part: (attempt: Attempt) => number): number {
  return sum(successes.map(part)) / sum(successes.map((attempt) => attempt.durationMs));
}

function againstOwn({ successes, ownSuccesses }: Incumbent, measure: (attempt: Attempt) => number): number {
  return median(successes.map(measure)) / median(ownSuccesses.map(measure));
}

/** For each byte read; NaN where either is unknown. */
export const cpuAgainstOwn = (incumbent: Incumbent) =>
  againstOwn(incumbent, ({ cpuMs, inputBytes }) => cpuMs / Math.max(1, inputBytes));

/** A cost rests on an estimate of the wait for a core, so something measured has to agree with it. */
function takesMoreThanOwn(incumbent: Incumbent): boolean {
  return (
    cpuAgainstOwn(incumbent) > 1 ||
    againstOwn(incumbent, ({ durationMs, inputBytes }) => durationMs / Math.max(1, inputBytes)) > 1 ||
    againstOwn(incumbent, ({ meanContainerMb }) => meanContainerMb) > 1
  );
}

const ownSettings: Experiment = {
  rule: 'own-settings',
  challenge: (incumbent) =>
    incumbent.costAgainstOwn > 1.1 && takesMoreThanOwn(incumbent)
      ? {
          preferences: { ...incumbent.sizing.preferences, untuned: true },
          what: "the job's own settings again, as mronline's seem to cost more",
        }
      : undefined,
};

const memory: Experiment = {
  rule: 'memory',
  challenge({ sizing, settings, successes, settingsUnder }) {
    const withMargin = (heapMargin: number) => ({ ...sizing.preferences, heapMargin });
    const { heapMargin } = sizing.preferences;
    if (shareOfTime(successes, (attempt) => attempt.gcMs) > PRESSED_GC_SHARE) {
      const what = 'more spare memory, to see whether they gain from collecting garbage less often';
      return { preferences: withMargin(heapMargin * 2), what };
    }
    const preferences = withMargin(Math.max(LEAST_HEAP_MARGIN, heapMargin / 1.25));
    // Less memory makes no task faster, so only a smaller container can gain. Hadoop's own code has none to spare.
    const shrinks = (settingsUnder(preferences)?.containerMb ?? Infinity) < settings.containerMb;
    return shrinks && sizing.situation.job.options.goal !== 'time' && sizing.needs.programHeapMb > FRAMEWORK_HEAP_MB
      ? { preferences, what: 'less spare memory, to see whether they run as fast without it' }
      : undefined;
  },
};

const moreVcores: Experiment = {
  rule: 'vcores',
  challenge(incumbent) {
    const { sizing, settings, successes } = incumbent;
    const cores = median(successes.map((attempt) => attempt.cpuMs / attempt.durationMs));
    if (!sizing.situation.cluster.schedulesVcores || cores < 0.95 * settings.vcores) return undefined;
    const vcores = settings.vcores + 1;
    return {
      preferences: withValues(incumbent, { vcores }),
      what: `${vcores} vcores each, as tasks use ${cores.toFixed(1)} cores`,
    };
  },
};

/** In the order they are tried. */
export const experimentsUnder = ({ retreats = [], experiments }: StageRules) => [
  ...retreats,
  ownSettings,
  ...experiments,
  moreVcores,
  memory,
];

/** For a stage whose merges take several passes. */
export function largerSortFactor(mergesTwice: (incumbent: Incumbent) => boolean): Experiment {
  return {
    rule: 'sort-factor',
    challenge(incumbent) {
      if (!mergesTwice(incumbent)) return undefined;
      const sortFactor = nextSortFactor(incumbent.settings.sortFactor);
      const what = `up to ${sortFactor} files merged at once, as merges take several passes`;
      return { preferences: withValues(incumbent, { sortFactor }), what };
    },
  };
}
