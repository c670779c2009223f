import type { TaskSettings } from '../../shared/catalogue.js';
import { longLivedMb } from '../../shared/constraints.js';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { BYTES_PER_MB as MB } from '../../shared/units.js';
import { fileProperties } from '../configurator/configurations.js';
import type { Launch } from '../engines/mapreduce/application-master.fixture.js';
import { MAP_STAGE, REDUCE_STAGE } from '../engines/mapreduce/job.fixture.js';
import { HOLD_MARGIN_MB } from '../tuner/reservation.js';

const RECORDS = 1_000_000;

export interface SimulatedTask extends Launch {
  settings: TaskSettings;
  forgivable: boolean;
  /** Whether our code runs in it, and so reports. */
  wrapped: boolean;
  awaited: boolean;
  doneMs: number;
  ranMs: number;
  /** The size below which it is held, and the time that it has been; both 0 for a task that nothing holds. */
  limitMb: number;
  heldMs: number;
}

/** What a job's tasks read, write and need. */
export const PROGRAM = {
  maps: 16,
  reduces: 2,
  ownMb: 1024,
  splitMb: 128,
  splitShare: (() => 1) as (index: number) => number,
  /** Of a map, with its records' metadata. */
  outputMb: 150,
  combinedShare: 1,
  /** Each reducer's share of the output; even if empty. */
  partitionShares: [] as number[],
  cpuMs: (() => 10_000) as (task: SimulatedTask) => number,
  /** Cores that a task would use if it had them. */
  demand: 1,
  programHeapMb: (() => 30) as (task: SimulatedTask) => number,
  usesClassArchive: (() => false) as (task: SimulatedTask) => boolean,
  outsideHeapMb: (() => 130) as (task: SimulatedTask, ageMs: number) => number,
  hasChildProcesses: (() => false) as (task: SimulatedTask) => boolean,
  /** The diagnostics with which an attempt dies for a reason other than its memory. */
  failsWith: (() => undefined) as (task: SimulatedTask) => string | undefined,
};

type Program = typeof PROGRAM;

function partitionMb({ maps, reduces, outputMb, combinedShare, partitionShares }: Program, index: number) {
  return maps * outputMb * combinedShare * (partitionShares[index] ?? 1 / reduces);
}

export function memoryOf(program: Program, task: SimulatedTask) {
  const { type, index, settings, limitMb } = task;
  const mapBufferMb = program.reduces > 0 ? settings.sortMb : 0;
  const reduceBufferMb = settings.retainedInputPercent > 0 ? partitionMb(program, index) : 0;
  const liveHeapMb = program.programHeapMb(task) + (type === 'map' ? mapBufferMb : reduceBufferMb);
  const outsideMb = program.outsideHeapMb(task, task.ranMs);
  const held = limitMb > 0 && limitMb < program.ownMb && liveHeapMb + outsideMb + HOLD_MARGIN_MB > limitMb;
  const residentMb = held ? limitMb - HOLD_MARGIN_MB + 1 : liveHeapMb + outsideMb;
  return { liveHeapMb, outsideMb, held, residentMb, outOfHeap: !held && liveHeapMb > longLivedMb(settings) };
}

export function taskReportOf(program: Program, task: SimulatedTask, nowMs: number, succeeded: boolean) {
  const { type, report, settings } = task;
  const { liveHeapMb, outsideMb } = memoryOf(program, task);
  const bytesFor = (_: unknown, index: number) => Math.round((partitionMb(program, index) * MB) / program.maps);
  return TaskReport.create({
    attemptId: report.attemptId,
    properties: fileProperties(type === 'map' ? MAP_STAGE : REDUCE_STAGE, settings),
    liveHeapBytes: liveHeapMb * MB,
    committedHeapBytes: liveHeapMb * MB,
    nonHeapBytes: outsideMb * MB,
    holdLimitMb: task.limitMb,
    usesClassArchive: program.usesClassArchive(task),
    interim: !succeeded,
    awaited: task.awaited,
    elapsedMs: nowMs - report.startMs,
    partitionBytes: succeeded && type === 'map' ? Array.from({ length: program.reduces }, bytesFor) : [],
  });
}

export function countersOf(program: Program, { type, index, settings }: SimulatedTask): Record<string, number> {
  if (type === 'reduce')
    return {
      REDUCE_INPUT_RECORDS: RECORDS,
      REDUCE_SHUFFLE_BYTES: Math.round(partitionMb(program, index) * MB),
      SPILLED_RECORDS: settings.retainedInputPercent > 0 ? 0 : RECORDS,
    };
  const { combinedShare } = program;
  const outputMb = program.outputMb * program.splitShare(index);
  const passes = outputMb > settings.sortMb * settings.spillPercent ? 2 : 1;
  return {
    MAP_OUTPUT_RECORDS: RECORDS * program.splitShare(index),
    MAP_OUTPUT_BYTES: Math.round(outputMb * MB - 16 * RECORDS * program.splitShare(index)),
    SPILLED_RECORDS: passes * RECORDS * combinedShare,
    ...(combinedShare < 1 && { COMBINE_INPUT_RECORDS: RECORDS, COMBINE_OUTPUT_RECORDS: RECORDS * combinedShare }),
  };
}
