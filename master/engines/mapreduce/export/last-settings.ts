import { DEFAULT_SETTINGS, type Field, type TaskSettings } from '../../../../shared/catalogue.js';
import { followsFromSettings, isNodeFault } from '../../../../shared/failure.js';
import type { TaskType } from '../../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../../shared/parameters.js';
import { differ, readSettings } from '../../../../shared/settings.js';
import { lowest, sum } from '../../../../shared/statistics.js';
import { isPartial } from '../../../domain/unknown-sizes.js';
import type { AttemptView, JobDetail } from '../../../domain/views.js';
import { withOwnValues } from '../../../tuner/safety.js';

export interface Success
  extends Pick<AttemptView, 'taskType' | 'configurationId' | 'inputBytes' | 'peakRssMb' | 'liveHeapMb'> {
  settings: TaskSettings;
}

/** How the tasks of one type ran in a job that succeeded. */
export interface StageRun {
  own: TaskSettings;
  /** What its last tasks with the best settings ran with, in the job's own container. */
  last: TaskSettings;
  /** Under whatever settings. */
  successes: Success[];
}

/** MapReduce on YARN never reads the merge count, and a container's size is worked out from what was measured. */
const NEVER_TAKEN: readonly Field[] = ['inMemoryMergeCount', 'containerMb'];
const UNUSED_WITHOUT_REDUCERS: readonly Field[] = ['sortMb', 'spillPercent', 'sortFactor'];

function distance(type: TaskType, one: TaskSettings, other: TaskSettings): number {
  return sum(
    KINDS[type].parameters.map(({ field }) => Math.abs(one[field] - other[field]) / (one[field] + other[field] || 1)),
  );
}

const diedOfSettings = ({ cause, diedUnderOurSettings, state }: AttemptView) =>
  followsFromSettings(cause) || ((diedUnderOurSettings ?? state === 'forgiven') && !isNodeFault(cause));

/** Or, as a clause, why the run proves no settings. */
export function stageRun(job: JobDetail, type: TaskType): StageRun | string {
  const own = { ...DEFAULT_SETTINGS, ...readSettings(KINDS[type], job.settings.own[type]) };
  const idle = [...NEVER_TAKEN, ...(job.reduces === 0 ? UNUSED_WITHOUT_REDUCERS : [])];
  const settingsOf = (changes: Record<string, string>) => {
    const settings = { ...own, ...readSettings(KINDS[type], changes) };
    // An initial heap alone only serves a container that can grow.
    return withOwnValues(settings, own, settings.youngMb === own.youngMb ? [...idle, 'initialHeapMb'] : idle);
  };
  const attempts = job.attempts.filter(({ taskType }) => taskType === type);
  const startedWith = new Map(job.configurations.map(({ id, changes }) => [id, changes]));
  // A large job has few settings among its many attempts.
  const known = new Map<AttemptView['ranWith'], TaskSettings>();
  const successes = attempts
    .filter(({ state }) => state === 'succeeded')
    .sort((one, other) => other.startMs - one.startMs)
    .map(({ taskType, configurationId, inputBytes, peakRssMb, liveHeapMb, ranWith }): Success => {
      // Without its report it proves no settings, having no live heap. But its peak was reached with these.
      const changes = Object.keys(ranWith).length > 0 ? ranWith : (startedWith.get(configurationId) ?? ranWith);
      const settings = known.get(changes) ?? settingsOf(changes);
      known.set(changes, settings);
      return { taskType, configurationId, inputBytes, peakRssMb, liveHeapMb, settings };
    });

  const lacksSome = isPartial(job) && successes.length < (type === 'map' ? job.maps : job.reduces);
  if (lacksSome || attempts.some(({ completedByHistory }) => completedByHistory))
    return 'the master did not see all of them end, and one that it missed may have needed the most';
  if (attempts.every(({ configurationId }) => configurationId === ''))
    return "they all ran with the job's own settings";
  const death = attempts.find(diedOfSettings);
  if (death) return `${death.id} died, perhaps of its settings, and without mronline that could fail the job`;
  if (successes.some(({ settings }) => settings.heapMb !== own.heapMb))
    return "some ran with a heap limit other than the job's own, which an export never changes";
  const measured = successes.filter(({ peakRssMb, liveHeapMb }) => peakRssMb > 0 && liveHeapMb > 0);
  if (measured.length === 0) return 'none of them was measured';
  const tuned = measured.filter(({ settings }) => differ(KINDS[type], own, settings));
  const best = job.settings.best[type];
  const wanted = settingsOf(best ?? {});
  if (tuned.length === 0) return "they all ran with the job's own buffers and collector";
  if (!best) return "no settings proved better than the job's own";

  const nearest = lowest(tuned, ({ settings }) => distance(type, settings, wanted));
  // The very last task may have been an experiment, or have had a skewed input or a buffer for a small split.
  const labels = new Map(job.configurations.map(({ id, label }) => [id, label]));
  const last = tuned.find(
    ({ configurationId, settings }) =>
      labels.get(configurationId) === labels.get(nearest.configurationId) &&
      settings.sortMb === nearest.settings.sortMb,
  );
  return { own, last: (last ?? nearest).settings, successes };
}
