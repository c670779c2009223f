import { taskIdOf } from '../../../shared/mapreduce/ids.js';
import { progressOf, type Situation, type StageProgress } from '../../domain/situation.js';
import { MAPS } from './stages.js';

/** Sizes fall in steps, so that a job with splits of every size has few configurations. */
const STEP_SHARE = 0.75;

/** How many maps, from the first on, are known to have started. */
const startedInOrder = new WeakMap<StageProgress['latest'], number>();

/** The most that a map yet to start will read. Hadoop numbers maps from the largest split down. */
export function nextSplitBytes(situation: Situation): number {
  const { id, largestSplitBytes, options } = situation.job;
  const { latest, stage } = progressOf(situation, MAPS);
  const attemptOf = (index: number) => latest.get(taskIdOf(id, 'map', index));
  let started = startedInOrder.get(latest) ?? 0;
  while (attemptOf(started)) started++;
  startedInOrder.set(latest, started);
  // A test run's trials must be alike, and once all have started the question is what the next run starts with.
  if (started === 0 || started >= stage.count || options.mode === 'aggressive') return largestSplitBytes;
  const lastBytes = attemptOf(started - 1)?.inputBytes || largestSplitBytes;
  let bytes = largestSplitBytes;
  while (bytes > 0 && bytes * STEP_SHARE >= lastBytes) bytes *= STEP_SHARE;
  return Math.ceil(bytes);
}
