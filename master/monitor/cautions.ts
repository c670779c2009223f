import type { JobDescription } from '../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../shared/hadoop-ids.js';
import type { JobOptions } from '../../shared/job-options.js';
import type { Cautions } from '../tuner/situation.js';

const MAPPER_KEYS = ['mapreduce.job.map.class', 'mapred.mapper.class'];
const maxAttemptsKey = (type: TaskType) => `mapreduce.${type}.maxattempts`;
const COPYING_MAPPERS = /^org\.apache\.hadoop\.tools\.|^org\.apache\.sqoop\./;

/** The keys of a job's configuration that `cautionsOf` reads. */
export const CAUTION_KEYS: readonly string[] = [...MAPPER_KEYS, maxAttemptsKey('map'), maxAttemptsKey('reduce')];

export function cautionsOf(type: TaskType, job: JobDescription, options: JobOptions): Cautions {
  const copies = MAPPER_KEYS.some((key) => COPYING_MAPPERS.test(job.properties[key] ?? ''));
  const commits = job.evidence?.commitsFiles === true && !copies;
  const once = Number(job.properties[maxAttemptsKey(type)] ?? Infinity) <= 1 && `${maxAttemptsKey(type)} is 1`;
  const because = once || (commits ? undefined : 'its output does not go through a file committer');
  return {
    runsOnceBecause: options.repeatable ? undefined : because,
    startsChildren: false,
    sizesByHeap: false,
    reachesOutside: !commits,
  };
}
