import type { TaskType } from '../../../shared/hadoop-ids.js';
import type { Situation } from '../../domain/situation.js';
import type { StandaloneTraits } from '../../domain/views.js';

/** Keys such as mapreduce.map.env.NAME came with Hadoop 3.2. */
const READS_ENVIRONMENT_KEYS = /^(3\.([2-9]|\d\d)|[4-9])\./;

export function standaloneTraits({ job, cluster }: Situation, type: TaskType): StandaloneTraits {
  const { fixed, startsChildren } = job.tasks[type];
  return {
    takesJvmFlags: READS_ENVIRONMENT_KEYS.test(job.hadoopVersion) && !startsChildren,
    shrinks: !fixed.has('containerMb') && cluster.virtualRatio === undefined,
    limits: cluster.limits,
  };
}
