import { clamp, maximum, median } from '../../shared/statistics.js';
import { heldApplicationMasterMb } from '../domain/application-master-size.js';
import type { Attempt } from '../domain/attempt.js';
import { isSource, type Stage } from '../domain/job.js';
import { progressOf, type Situation } from '../domain/situation.js';
import { oncePerList } from './capacity.js';
import { recentSuccesses } from './needs.js';

/** How long it would have taken on a quiet node. Contention stretches only the time spent on a core. */
export function workMs({ durationMs, cpuMs, contention }: Attempt): number {
  return Math.min(durationMs, Math.max(cpuMs, durationMs - cpuMs * (contention - 1)));
}

/** Equation 1 of the MRONLINE paper: idle memory, idle CPU, spills for each record, and time against the slowest. */
export function equationOne(attempt: Attempt, slowestMs: number): number {
  const { settings, meanRssMb, cpuMs, durationMs, spilledRecords } = attempt;
  const emitted = isSource(attempt.stage)
    ? attempt.combineOutputRecords || attempt.outputRecords
    : attempt.shuffledRecords;
  const memoryShare = clamp(meanRssMb / settings.containerMb, 0, 1);
  const cpuShare = clamp(cpuMs / Math.max(1, durationMs) / settings.vcores, 0, 1);
  return 1 - memoryShare + (1 - cpuShare) + spilledRecords / Math.max(1, emitted) + durationMs / Math.max(1, slowestMs);
}

const mostCores = oncePerList((nodes) => Math.max(1, maximum(nodes.map(({ cores }) => cores))));

/** Under `balanced`, running 10% slower than untuned must save about a third of the memory to be worth it. */
const SLOWER_PENALTY_POWER = 4;

/**
 * The cost of an attempt under the job's goal, scaled to a typical task's input. Lower is better.
 * Undefined for a task so unlike the others in size that scaling would mislead.
 */
export function createCost(situation: Situation, stage: Stage): (attempt: Attempt) => number | undefined {
  const { job, nodes } = situation;
  const successes = recentSuccesses(progressOf(situation, stage));
  const typicalBytes = median(successes.map((attempt) => attempt.inputBytes));
  const scaledWorkMs = (attempt: Attempt): number | undefined => {
    const size = typicalBytes > 0 ? attempt.inputBytes / typicalBytes : 1;
    return size >= 0.5 && size <= 2 ? Math.max(1, workMs(attempt)) / size : undefined;
  };
  const untunedMs = median(progressOf(situation, stage).baseline.flatMap((attempt) => scaledWorkMs(attempt) ?? []));
  const slowestMs = maximum(successes.map((attempt) => attempt.durationMs));
  // The ApplicationMaster is held for as long as its tasks take, so each task's time also costs a share of it.
  const tasksAtOnce = clamp(mostCores(nodes) * situation.clusterNodes, 1, stage.count);
  const applicationMasterShareMb = heldApplicationMasterMb(situation) / tasksAtOnce;

  return (attempt) => {
    const timeMs = scaledWorkMs(attempt);
    if (timeMs === undefined) return undefined;
    if (job.options.cost === 'equation-1') return equationOne(attempt, slowestMs);
    if (job.options.goal === 'time') return timeMs;
    const memoryCost = timeMs * (attempt.meanContainerMb + applicationMasterShareMb);
    const slower = job.options.goal === 'balanced' && untunedMs > 0 ? Math.max(1, timeMs / untunedMs) : 1;
    return memoryCost * slower ** SLOWER_PENALTY_POWER;
  };
}
