import type { TaskSettings } from '../../../shared/catalogue.js';
import { formatBytes } from '../../../shared/units.js';
import type { Decision, Situation } from '../../domain/situation.js';
import { largerSortFactor, withValues } from '../../tuner/conservative/experiments.js';
import { between, type Experiment, type StageRules } from '../../tuner/stage-rules.js';
import { reducerChange } from './live-rules.js';
import { reducerInputs, reduceSettings, SHUFFLE_FIELDS } from './reduce-sizing.js';
import { reducersShouldWait } from './reducer-timing.js';
import { skewedReducers } from './skew.js';
import { countOf, MAPS } from './stages.js';

const PARALLEL_COPIES_STEP = 10;

/** A host is served by one fetcher at a time, so fetchers beyond this number sit idle. */
const sourceHosts = (situation: Situation) => Math.min(situation.clusterNodes, countOf(situation, MAPS));

function shuffleReason(settings: TaskSettings, inputBytes: number): Decision {
  return {
    rule: 'shuffle-buffer',
    message:
      settings.retainedInputPercent > 0
        ? `A reducer's input fits in its shuffle buffer (${settings.shuffleBufferPercent} of the heap) and stays there, so nothing is spilled.`
        : `Reducers pass their input to disk through a small buffer, and up to ${settings.sortFactor} files are merged at once.`,
    evidence: { expectedInput: formatBytes(inputBytes) },
  };
}

const moreParallelCopies: Experiment = {
  rule: 'parallel-copies',
  challenge(incumbent) {
    const sources = sourceHosts(incumbent.sizing.situation);
    if (incumbent.settings.parallelCopies >= sources) return undefined;
    const parallelCopies = incumbent.settings.parallelCopies + PARALLEL_COPIES_STEP;
    const what = `${parallelCopies} parallel copies from ${sources} nodes`;
    return { preferences: withValues(incumbent, { parallelCopies }), what };
  },
};

const WAITING: Decision = {
  rule: 'reducer-timing',
  message: 'Reducers wait for the last maps: until then they would hold memory and have little to fetch.',
};

export const REDUCE_RULES: StageRules = {
  inputBytes: (situation) => reducerInputs(situation)?.typicalBytes,
  settings: reduceSettings,
  bufferReasons: ({ stage, inputBytes }, settings) =>
    SHUFFLE_FIELDS.some((field) => settings[field] !== stage.own[field]) ? [shuffleReason(settings, inputBytes)] : [],
  skewedBatches: skewedReducers,
  waitsBecause: (situation) => (reducersShouldWait(situation) ? WAITING : undefined),
  liveChange: reducerChange,
  experiments: [
    largerSortFactor(({ successes }) => successes.some((reducer) => reducer.spilledRecords > reducer.shuffledRecords)),
    moreParallelCopies,
  ],
  space: {
    axes: {
      sortFactor: between(10, 110, 'log'),
      shuffleBufferPercent: between(0.01, 0.8, 'log'),
      mergePercent: between(0.55, 0.99, 'linear'),
      singleFetchPercent: between(0.05, 0.5, 'linear'),
      retainedInputPercent: between(0, 1, 'linear'),
      parallelCopies: {
        span: ({ situation, stage }) => [stage.own.parallelCopies, Math.min(sourceHosts(situation), 50)],
        scale: 'log',
      },
    },
    sizeField: 'shuffleBufferPercent',
    spillFields: ['sortFactor', 'mergePercent', 'singleFetchPercent', 'retainedInputPercent'],
    maySpill: () => true,
    holdingAll(sizer, { shuffleBufferPercent = 0 }, rest) {
      const held = sizer.settings(rest);
      return held && held.retainedInputPercent > 0 && shuffleBufferPercent >= held.shuffleBufferPercent
        ? rest
        : undefined;
    },
  },
};
