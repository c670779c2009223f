import { nameOf } from '../../shared/catalogue.js';
import { TASK_TYPES, type TaskType } from '../../shared/hadoop-ids.js';
import type { Decision, JobProfile, Situation } from '../domain/situation.js';

/** Up to this, rounding wastes too little to mention. */
const TOLERABLE_STEP_MB = 256;

export const RUNS_ONCE = 'runs-once';

export function runsOnceNote({ tasks }: JobProfile, taskType: TaskType): Decision | undefined {
  const { count, runsOnceBecause, liftedByRepeatable } = tasks[taskType];
  if (count === 0 || !runsOnceBecause) return undefined;
  const remedy = liftedByRepeatable
    ? ' If a second run does no harm, say so with --repeatable or mronline.repeatable=true.'
    : '';
  const message = `This job's ${taskType === 'map' ? 'maps' : 'reducers'} must not run twice: ${runsOnceBecause}. They get only changes that cannot kill a task. Hadoop's own retries and speculation are left as the job set them.${remedy}`;
  return { rule: RUNS_ONCE, taskType, message };
}

/** What the user should know before any task has run: what will be left alone, and why. */
export function jobNotes({ job, cluster }: Pick<Situation, 'job' | 'cluster'>): Decision[] {
  const fixed = new Set(TASK_TYPES.flatMap((type) => [...job.tasks[type].fixed].map((field) => nameOf(type, field))));
  const notes: [string, string | false | undefined][] = [
    ['options', job.options.problems.length > 0 && job.options.problems.join(' ')],
    ['watch-only', job.watchOnlyBecause && `Nothing is changed: ${job.watchOnlyBecause}. What follows is advice.`],
    [
      'fixed',
      fixed.size > 0 && `Left alone, being final, pinned or set by the job's JVM options: ${[...fixed].join(', ')}.`,
    ],
    [
      'inert-vcores',
      !cluster.schedulesVcores &&
        'The vcores settings do nothing on this cluster: its scheduler places containers by memory alone.',
    ],
    [
      'inert-merge-count',
      job.tasks.reduce.count > 0 &&
        `${nameOf('reduce', 'inMemoryMergeCount')} does nothing: MapReduce on YARN starts its merges by bytes alone.`,
    ],
    [
      'coarse-step',
      cluster.limits.stepMb > TOLERABLE_STEP_MB &&
        `Containers come in steps of ${cluster.limits.stepMb} MB here. A smaller yarn.scheduler.minimum-allocation-mb would let them fit their tasks.`,
    ],
  ];
  const general = notes.flatMap(([rule, message]) => (message ? [{ rule, message }] : []));
  return [...general, ...TASK_TYPES.flatMap((type) => runsOnceNote(job, type) ?? [])];
}
