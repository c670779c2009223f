import type { TaskSettings } from '../../shared/catalogue.js';
import { classifyFailure } from '../../shared/failure.js';
import type { AttemptReport, ReportTaskRequest } from '../../shared/generated/mronline/v1/hook.js';
import type { TaskIdentity } from '../../shared/hadoop-ids.js';
import { errorIdOf } from '../../shared/harm.js';
import { readSettings } from '../../shared/settings.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { Attempt, Choice } from '../domain/situation.js';
import type { ContainerUsage } from './container-usage.js';

// An attempt has three witnesses: its ApplicationMaster, its node's agent, and the task itself.

export function newAttempt(report: AttemptReport, task: TaskIdentity, own: TaskSettings, choice?: Choice): Attempt {
  const { attemptId: id, node, containerId, configurationId, startMs } = report;
  // No spread, and every field named: all attempts then have one compact shape.
  return {
    id,
    taskId: task.taskId,
    type: task.type,
    index: task.index,
    node,
    containerId,
    configurationId,
    startMs,
    choice,
    settings: { ...(choice?.settings ?? own) },
    meanContainerMb: report.containerMb,
    confirmed: false,
    seenFromOutside: false,
    state: 'running',
    cause: undefined,
    diedUnderOurSettings: false,
    errorId: undefined,
    durationMs: 0,
    inputBytes: 0,
    mapOutputBytes: 0,
    mapOutputRecords: 0,
    combineInputRecords: 0,
    combineOutputRecords: 0,
    reduceInputRecords: 0,
    spilledRecords: 0,
    cpuMs: 0,
    gcMs: 0,
    liveHeapMb: 0,
    committedHeapMb: 0,
    nonHeapMb: 0,
    peakRssMb: 0,
    meanRssMb: 0,
    peakVirtualMb: 0,
    recentRssMb: [],
    cpuCores: 0,
    hasChildProcesses: false,
    sampledAtMs: 0,
    sampledBy: '',
    stopped: false,
    nodeIsShortOfMemory: false,
    holdLimitMb: 0,
    usesClassArchive: false,
    contention: 1,
    reportedAtMs: 0,
    sortBuffer: undefined,
    shuffle: undefined,
  };
}

const STATES: Record<string, Attempt['state']> = { SUCCEEDED: 'succeeded', FAILED: 'failed', KILLED: 'killed' };

export function addAttemptReport(attempt: Attempt, report: AttemptReport, applicationMasterTimeMs: number): void {
  const counter = (name: string) => report.counters[name] ?? 0;
  const state = STATES[report.state] ?? 'running';
  attempt.state = state === 'killed' && report.forgiven ? 'forgiven' : state;
  attempt.startMs = report.startMs;
  attempt.durationMs = Math.max(0, (report.finishMs || applicationMasterTimeMs) - report.startMs);
  attempt.settings.containerMb = report.containerMb;
  attempt.meanContainerMb = report.meanContainerMb || report.containerMb;
  attempt.inputBytes = report.splitBytes;
  if (state === 'running') return;

  attempt.cause = state === 'succeeded' ? undefined : classifyFailure(report.diagnostics);
  attempt.diedUnderOurSettings = report.diedUnderOurSettings;
  attempt.errorId = state === 'succeeded' ? undefined : errorIdOf(report.diagnostics);
  // The counter is of compressed bytes, and the task's own figure may be an early one.
  if (attempt.type === 'reduce')
    attempt.inputBytes = Math.max(attempt.shuffle?.fetchedBytes ?? 0, counter('REDUCE_SHUFFLE_BYTES'));
  attempt.mapOutputBytes = counter('MAP_OUTPUT_BYTES');
  attempt.mapOutputRecords = counter('MAP_OUTPUT_RECORDS');
  attempt.combineInputRecords = counter('COMBINE_INPUT_RECORDS');
  attempt.combineOutputRecords = counter('COMBINE_OUTPUT_RECORDS');
  attempt.reduceInputRecords = counter('REDUCE_INPUT_RECORDS');
  attempt.spilledRecords = counter('SPILLED_RECORDS');
  attempt.gcMs = counter('GC_TIME_MILLIS');
  attempt.committedHeapMb ||= counter('COMMITTED_HEAP_BYTES') / BYTES_PER_MB;
  // The counter leaves out the JVM's start, and samples miss the last second, so the larger is the nearer.
  attempt.cpuMs = Math.max(attempt.cpuMs, counter('CPU_MILLISECONDS'));
  const peakBytes = counter(
    attempt.type === 'map' ? 'MAP_PHYSICAL_MEMORY_BYTES_MAX' : 'REDUCE_PHYSICAL_MEMORY_BYTES_MAX',
  );
  attempt.peakRssMb = Math.max(attempt.peakRssMb, peakBytes / BYTES_PER_MB);
}

/** A running attempt has had its present size since the last news of it. */
export function addTime(attempt: Attempt, applicationMasterTimeMs: number): void {
  const durationMs = applicationMasterTimeMs - attempt.startMs;
  if (durationMs <= attempt.durationMs) return;
  const addedShare = 1 - attempt.durationMs / durationMs;
  attempt.meanContainerMb += addedShare * (attempt.settings.containerMb - attempt.meanContainerMb);
  attempt.durationMs = durationMs;
}

export function addUsage(attempt: Attempt, usage: ContainerUsage): void {
  attempt.cpuMs = Math.max(attempt.cpuMs, usage.cpuMs);
  attempt.peakRssMb = Math.max(attempt.peakRssMb, usage.peakRssMb);
  attempt.peakVirtualMb = Math.max(attempt.peakVirtualMb, usage.peakVirtualMb);
  attempt.meanRssMb = usage.meanRssMb;
  attempt.recentRssMb = usage.recentRssMb;
  attempt.cpuCores = usage.cpuCores;
  attempt.contention = usage.contention;
  attempt.hasChildProcesses = usage.hasChildProcesses;
  attempt.sampledAtMs = usage.seenMs;
  attempt.sampledBy = usage.node;
  attempt.stopped = usage.stopped;
  attempt.nodeIsShortOfMemory = usage.nodeIsShortOfMemory;
}

export function addTaskReport(attempt: Attempt, report: ReportTaskRequest): void {
  if (report.elapsedMs < attempt.reportedAtMs) return;
  const { containerMb, vcores } = attempt.settings;
  // The task's copy of these two keys is the job's, whatever container it was given.
  attempt.settings = Object.assign({ ...attempt.settings }, readSettings(attempt.type, report.properties), {
    containerMb,
    vcores,
  });
  attempt.confirmed ||= Object.keys(report.properties).length > 0;
  attempt.liveHeapMb = report.liveHeapBytes / BYTES_PER_MB;
  attempt.committedHeapMb = report.committedHeapBytes / BYTES_PER_MB;
  attempt.nonHeapMb = report.nonHeapBytes / BYTES_PER_MB;
  attempt.usesClassArchive = report.usesClassArchive;
  attempt.holdLimitMb = report.holdLimitMb;
  // Its last report can come after its end.
  if (attempt.state !== 'running') attempt.inputBytes = Math.max(attempt.inputBytes, report.shuffle?.fetchedBytes ?? 0);

  attempt.reportedAtMs = report.elapsedMs;
  attempt.sortBuffer = report.sortBuffer;
  attempt.shuffle = report.shuffle;
}
