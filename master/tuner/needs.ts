import { SERIAL_COLLECTOR, type TaskSettings } from '../../shared/catalogue.js';
import { FRAMEWORK_HEAP_MB, LEAST_NON_HEAP_MB, METADATA_BYTES } from '../../shared/constraints.js';
import { isNodeFault } from '../../shared/failure.js';
import { maximum, median } from '../../shared/statistics.js';
import { type Attempt, teaches } from '../domain/attempt.js';
import { isSource } from '../domain/job.js';
import type { Needs, UsualNeeds } from '../domain/lessons.js';
import { fullestBufferMb, sortBufferMb } from '../domain/settings.js';
import { ENDED_KEPT_WHOLE, FIRST_KEPT_WHOLE, type StageProgress } from '../domain/situation.js';
import { usualMost } from './usual.js';

const LEAST_SERIAL_TASKS = 2;
/** Two large tasks among so many of the latest show that the job's tasks have changed. */
const LATEST_TASKS = 20;
/** What G1's tables and threads take beside a heap of the stock size. Any more is taken to be the program's. */
const MOST_COLLECTOR_OVERHEAD_MB = 96;
/** Hadoop's own code holds less than this, and the heap margin comes on top. */
const LEAST_USUAL_HEAP_MB = 20;

export function recentlyEnded(progress: StageProgress): Attempt[] {
  return progress.ended.slice(-ENDED_KEPT_WHOLE);
}

/** The latest attempts that we may learn from. */
export function recentSuccesses(progress: StageProgress): Attempt[] {
  return recentlyEnded(progress).filter(teaches);
}

/** NaN until a task has succeeded. */
export function typicalDurationMs(progress: StageProgress): number {
  return median(recentSuccesses(progress).map(({ durationMs }) => durationMs));
}

export function bufferBytesOf(attempt: Pick<Attempt, 'outputBytes' | 'outputRecords'>): number {
  return attempt.outputBytes + METADATA_BYTES * attempt.outputRecords;
}

const bufferHeapMb = ({ stage, settings, inputBytes }: Attempt) => fullestBufferMb(stage, settings, inputBytes);

/** Those with at least half of the largest input. The rest say little about what a task takes. */
export function fullSized(attempts: readonly Attempt[]): Attempt[] {
  const largestBytes = maximum(attempts.map(({ inputBytes }) => inputBytes));
  return attempts.filter(({ inputBytes }) => 2 * inputBytes >= largestBytes);
}

/**
 * A task that spilled in its shuffle may have had its buffer full at its peak, or empty. Only as much is put down to the program as
 * is in doubt for the surest of its siblings, unless its task has died.
 */
function programHeapsMb(attempts: readonly Attempt[], diedTaskIds: ReadonlySet<string>): number[] {
  const doubtMb = (attempt: Attempt) =>
    !isSource(attempt.stage) && attempt.spilledRecords > 0 ? bufferHeapMb(attempt) : 0;
  const leastDoubtMb = fullSized(attempts).reduce((leastMb, attempt) => Math.min(leastMb, doubtMb(attempt)), Infinity);
  return attempts.map((attempt) => {
    const countedMb = Math.min(doubtMb(attempt), diedTaskIds.has(attempt.taskId) ? Infinity : leastDoubtMb);
    return attempt.liveHeapMb - bufferHeapMb(attempt) + countedMb;
  });
}

function outsideHeapMb({ peakRssMb, liveHeapMb, committedHeapMb, nonHeapMb, hasChildProcesses }: Attempt): number {
  // Committed heap need not be resident, so where the JVM cannot speak for the whole tree only live heap is taken off.
  if (hasChildProcesses || nonHeapMb === 0) return peakRssMb - liveHeapMb;
  return Math.max(nonHeapMb, peakRssMb - committedHeapMb);
}

const isSerial = ({ collector }: TaskSettings) => collector === SERIAL_COLLECTOR;

/** What a task with these settings will hold outside its heap. */
export function outsideHeapMbUnder(settings: TaskSettings, needs: Needs): number {
  return (isSerial(settings) ? needs.serialOutsideHeapMb : undefined) ?? needs.outsideHeapMb;
}

/** Without a report, all the resident memory that can be heap is taken for it. */
function withHeapEstimate(attempt: Attempt): Attempt {
  if (!attempt.seenFromOutside || attempt.liveHeapMb > 0) return attempt;
  const mostMb = attempt.committedHeapMb || attempt.settings.heapMb;
  return { ...attempt, liveHeapMb: Math.min(mostMb, attempt.peakRssMb - LEAST_NON_HEAP_MB) };
}

const asIfSerialMb = (attempt: Attempt) =>
  outsideHeapMb(attempt) - (isSerial(attempt.settings) ? 0 : MOST_COLLECTOR_OVERHEAD_MB);
const hasSerialFigure = (attempts: readonly Attempt[]) =>
  attempts.filter(({ settings }) => isSerial(settings)).length >= LEAST_SERIAL_TASKS;
const besideBufferMb = (attempt: Attempt) => attempt.peakRssMb - bufferHeapMb(attempt);
const besideSortMb = ({ stage, settings, peakRssMb }: Attempt) => peakRssMb - sortBufferMb(stage, settings);
const isUnbounded = ({ settings }: Attempt) => settings.youngMb === 0;

function usualNeedsOf(measured: readonly Attempt[], inputBytes: number): UsualNeeds {
  const notFarLarger = measured.filter((attempt) => attempt.inputBytes <= 2 * inputBytes);
  const alike = fullSized(notFarLarger.length > 0 ? notFarLarger : measured);
  const usual = (valuesMb: number[], floorMb = 0) => {
    const parts = [valuesMb, valuesMb.slice(0, FIRST_KEPT_WHOLE), valuesMb.slice(-LATEST_TASKS)];
    return Math.ceil(maximum(parts.map(usualMost), floorMb));
  };
  // The few tasks that had another JVM are not unusual for tasks that get it again.
  const others = alike.filter(({ settings }) => !isSerial(settings));
  const hasSerial = hasSerialFigure(alike);
  return {
    programHeapMb: usual(programHeapsMb(alike, new Set()), LEAST_USUAL_HEAP_MB),
    outsideHeapMb: usual((hasSerial && others.length > 0 ? others : alike).map(outsideHeapMb), LEAST_NON_HEAP_MB),
    serialOutsideHeapMb: hasSerial ? usual(alike.map(asIfSerialMb), LEAST_NON_HEAP_MB) : undefined,
    unboundedResidentMb: usual(measured.filter(isUnbounded).map(besideBufferMb)),
    peakRssMb: usual(alike.map(({ peakRssMb }) => peakRssMb)),
    // This sizes tasks before their input is known, so the one with a skewed key must not stand for the rest.
    residentBesideSortMb: usual(measured.map(besideSortMb)),
  };
}

/** The usual figures are those of tasks that read about `inputBytes`, or else the most. */
export function needsOf(ended: readonly Attempt[], inputBytes = Infinity): Needs | undefined {
  const measured = ended
    .filter(teaches)
    .map(withHeapEstimate)
    .filter(({ liveHeapMb, peakRssMb, heapIsProvisional }) => liveHeapMb > 0 && peakRssMb > 0 && !heapIsProvisional);
  if (measured.length === 0) return undefined;
  const deaths = ended.filter(
    ({ state, cause }) => (state === 'forgiven' || state === 'failed') && !isNodeFault(cause),
  );
  const diedTaskIds = new Set(deaths.map(({ taskId }) => taskId));
  const most = (measure: (attempt: Attempt) => number, floor = 0) => Math.ceil(maximum(measured.map(measure), floor));
  const combining = measured.filter((attempt) => attempt.combineInputRecords > 0);
  const combinedInMb = maximum(combining.map(({ settings }) => settings.sortMb));
  // A smaller buffer leaves a combiner less to combine.
  const combined = combining.filter(({ settings }) => settings.sortMb === combinedInMb);
  return {
    tasks: measured.length,
    usual: deaths.length > 0 ? undefined : usualNeedsOf(measured, inputBytes),
    estimated: measured.some(({ confirmed }) => !confirmed) || undefined,
    programHeapMb: Math.ceil(maximum(programHeapsMb(measured, diedTaskIds), FRAMEWORK_HEAP_MB)),
    outsideHeapMb: most(outsideHeapMb, LEAST_NON_HEAP_MB),
    serialOutsideHeapMb: hasSerialFigure(measured) ? most(asIfSerialMb, LEAST_NON_HEAP_MB) : undefined,
    virtualOutsideHeapMb: most((attempt) => attempt.peakVirtualMb - attempt.settings.heapMb),
    unboundedResidentMb: most((attempt) => (isUnbounded(attempt) ? besideBufferMb(attempt) : 0)),
    peakRssMb: most((attempt) => attempt.peakRssMb),
    residentBesideSortMb: most(besideSortMb),
    provenContainerMb: most((attempt) => attempt.settings.containerMb),
    provenHeapMb: most((attempt) => attempt.settings.heapMb),
    inputBytes: most((attempt) => attempt.inputBytes),
    bufferBytes: most(bufferBytesOf),
    hasChildProcesses: measured.some(({ hasChildProcesses }) => hasChildProcesses),
    cpuMs: median(measured.map(({ cpuMs }) => cpuMs)),
    combinedInMb,
    combinedShare:
      combined.length === 0
        ? 1
        : median(combined.map((attempt) => firstCombineOutput(attempt) / Math.max(1, attempt.outputRecords))),
  };
}

/** A final merge combines again, and its input is the first pass's output. */
function firstCombineOutput(attempt: Attempt): number {
  const secondInput = attempt.combineInputRecords - attempt.outputRecords;
  return secondInput > 0 ? secondInput : attempt.combineOutputRecords;
}
