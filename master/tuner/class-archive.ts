import { grantedMb } from '../../shared/constraints.js';
import { type Attempt, ranAsOwn } from '../domain/attempt.js';
import { type Stage, taskCountOf } from '../domain/job.js';
import { killsForMemory } from '../domain/memory-limits.js';
import { ENDED_KEPT_WHOLE, progressOf, type Situation } from '../domain/situation.js';
import { capacityOf } from './capacity.js';

/** Writing an archive costs what two tasks save, and the two waves before it is ready save nothing. */
const LEAST_TASKS_PER_CORE = 4;
const LATEST_ATTEMPTS = 8;
/** What the JVM that writes an archive takes. */
const WRITER_MB = 256;

/** Whether each node should archive the classes that the job's first task there loads, for its later ones. */
export function archivesClasses(situation: Situation): boolean {
  const { job } = situation;
  // A test run compares its waves, so none may start with more help than another.
  if (!job.options.classArchive || job.options.mode === 'aggressive') return false;
  // A JVM that runs many tasks loads its classes once.
  if (job.sharedContainers) return false;
  // Hadoop counts the container that writes the archive against that limit, so the next task would wait for it.
  if (job.limitsRunningTasks) return false;
  // A damaged archive could crash a JVM.
  if (job.stages.every((stage) => stage.count === 0 || stage.runsOnceBecause)) return false;
  const cores = capacityOf(situation)?.cores ?? Infinity;
  return taskCountOf(job.stages) >= LEAST_TASKS_PER_CORE * cores;
}

/** The least container for a task that may be its node's first, and so write the archive; else 0. */
export function writerMb(situation: Situation, stage: Stage): number {
  const { cluster, clusterNodes } = situation;
  if (!killsForMemory(cluster) || !archivesClasses(situation)) return 0;
  const ended = progressOf(situation, stage).ended.slice(-ENDED_KEPT_WHOLE);
  return new Set(ended.map(({ node }) => node)).size < clusterNodes ? grantedMb(WRITER_MB, cluster.limits) : 0;
}

/** An archive saves more than most settings do, so tuned attempts compare only if they started as most now do. */
export function startedAlike(attempts: readonly Attempt[]): readonly Attempt[] {
  const latest = attempts.filter((attempt) => !ranAsOwn(attempt)).slice(-LATEST_ATTEMPTS);
  const isUsual = 2 * latest.filter(({ usesClassArchive }) => usesClassArchive).length >= latest.length;
  return attempts.filter((attempt) => ranAsOwn(attempt) || attempt.usesClassArchive === isUsual);
}
