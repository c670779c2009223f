import { maximum, median, sum } from '../../../../shared/statistics.js';
import { BYTES_PER_MB, formatBytes, formatDuration, formatPercent } from '../../../../shared/units.js';
import type { FinishedAttempt } from '../finished-job.js';
import { inputBytesOf, type RunStage, workMsOf } from '../run-profile.js';
import { KEY } from '../used-configuration.js';
import { type Draft, type Remedy, type RuleContext, tailMsOf } from './rule.js';
import { inputFormatOf } from './task-count.js';

const HEAVY_FACTOR = 2;
const LEAST_HEAVY_BYTES = 16 * BYTES_PER_MB;

/** The attempts with twice the mean input of the others, or more. */
function heavyAttemptsOf({ done }: RunStage): FinishedAttempt[] {
  const totalBytes = sum(done.map(inputBytesOf));
  return done.filter((attempt) => {
    const bytes = inputBytesOf(attempt);
    return bytes >= LEAST_HEAVY_BYTES && bytes >= (HEAVY_FACTOR * (totalBytes - bytes)) / (done.length - 1);
  });
}

function remedyFor({ stage, profile: { job } }: RuleContext, meanBytes: number): Remedy {
  if (stage.type === 'map') {
    if (/distcp|tools\.mapred/i.test(inputFormatOf(job)))
      return { advice: 'Give DistCp -blocksperchunk and -strategy dynamic.' };
    return {
      advice: 'Cap the size of a split. A gzip file cannot be split, and must be stored in smaller parts.',
      settings: {
        [KEY.splitMaximum]: String(Math.ceil(meanBytes / BYTES_PER_MB) * BYTES_PER_MB),
        [KEY.splitMinimum]: '1',
      },
    };
  }
  const advice = 'More reducers will not help, as a key goes whole to one of them. Partition on a finer key';
  if (!(KEY.hiveEngine in job.configuration)) return { advice: `${advice}, or salt the heavy ones.` };
  return {
    advice: `${advice}, or let Hive spread the heavy ones.`,
    settings: { 'hive.groupby.skewindata': 'true', 'hive.optimize.skewjoin': 'true' },
  };
}

export function* dataSkew(context: RuleContext): Iterable<Draft> {
  const { stage, profile } = context;
  const heavy = new Set(heavyAttemptsOf(stage));
  if (heavy.size === 0) return;
  const sizes = stage.done.map(inputBytesOf);
  const times = stage.done.map((attempt) => workMsOf(attempt, profile));
  const evenMs = sum(times) / times.length;
  const heavyShare = sum([...heavy].map(inputBytesOf)) / sum(sizes);
  yield {
    rule: 'data-skew',
    message: `${heavy.size} of ${stage.done.length} ${stage.plural} got ${formatPercent(heavyShare)} of the data.`,
    evidence: [
      `The largest input was ${formatBytes(maximum(sizes))} and the median ${formatBytes(median(sizes))}.`,
      `The longest worked for ${formatDuration(maximum(times))} and the median for ${formatDuration(median(times))}.`,
    ],
    ...remedyFor(context, sum(sizes) / sizes.length),
    saving: {
      gbSeconds: 0,
      elapsedMs: tailMsOf(stage, (attempt) => (heavy.has(attempt) ? workMsOf(attempt, profile) - evenMs : 0)),
      basis: 'if the work were spread evenly',
    },
  };
}
