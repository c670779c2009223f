import { fileProperties } from '../../../master/configurator/configurations.js';
import type { Launch } from '../../../master/engines/mapreduce/application-master.fixture.js';
import { MAP_STAGE, REDUCE_STAGE } from '../../../master/engines/mapreduce/job.fixture.js';
import type { TaskSettings } from '../../../shared/catalogue.js';
import { TaskReport } from '../../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import type { SimulatedNode } from './simulated-node.js';

export const OUTPUT_MB = 150;
const RECORDS = 1_000_000;

/** Those that the master reads, and as many others as a real task has. */
export const COUNTERS = {
  MAP_OUTPUT_RECORDS: RECORDS,
  MAP_OUTPUT_BYTES: OUTPUT_MB * MB - 16 * RECORDS,
  REDUCE_INPUT_RECORDS: RECORDS,
  REDUCE_SHUFFLE_BYTES: 2000 * MB,
  SPILLED_RECORDS: RECORDS,
  GC_TIME_MILLIS: 300,
  ...Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`UNREAD_TASK_COUNTER_${index}`, 123_456_789])),
};

/** What all tasks of one configuration share. */
export function jvmOf(type: TaskType, settings: TaskSettings) {
  const liveHeapMb = 30 + (type === 'map' ? settings.sortMb : 0);
  const report = TaskReport.create({
    properties: fileProperties(type === 'map' ? MAP_STAGE : REDUCE_STAGE, settings),
    liveHeapBytes: liveHeapMb * MB,
    committedHeapBytes: settings.heapMb * MB,
    nonHeapBytes: 130 * MB,
  });
  return { settings, rssMb: liveHeapMb + 130, report };
}

export interface TaskOptions {
  launch: Launch;
  jvm: ReturnType<typeof jvmOf>;
  node: SimulatedNode;
  place: number;
  durationMs: number;
  /** When it fails, for one that does. */
  failsAfterMs?: number;
  /** Whether the tuner waits for its last report. */
  awaited: boolean;
  /** Empty for a task outside the sample. */
  partitionBytes: number[];
}

/** As the hook in a task that always has news: a report a second, and one at its end. */
export class LoadTask {
  /** What its container had reserved until it was last resized. */
  private reserved = { mbMs: 0, ms: 0 };

  constructor(readonly options: TaskOptions) {}

  /** Call it each second. Gives whether it has ended. */
  step(nowMs: number): boolean {
    const { node, launch, jvm, durationMs, failsAfterMs, awaited, partitionBytes } = this.options;
    const elapsedMs = nowMs - launch.report.startMs;
    const last = elapsedMs >= (failsAfterMs ?? durationMs);
    if (!last && !node.passesOnInterimReports) return false;
    const inputShare = Math.min(1, elapsedMs / durationMs);
    const collectedBytes = Math.round(inputShare * OUTPUT_MB * MB);
    const spills = Math.floor(collectedBytes / (jvm.settings.sortMb * jvm.settings.spillPercent * MB));
    const report = {
      ...jvm.report,
      caller: node.caller,
      attemptId: launch.report.attemptId,
      elapsedMs,
      interim: !last,
      awaited,
      sortBuffer: launch.type === 'map' ? { inputShare, collectedBytes, spills, sortsByPrefix: false } : undefined,
      partitionBytes: last && failsAfterMs === undefined ? partitionBytes : [],
    };
    node.takeTaskReport(report, nowMs);
    return last;
  }

  /** Call it before each change of size, and at the end. */
  meanContainerMb(nowMs: number): number {
    const { startMs, containerMb } = this.options.launch.report;
    const ms = nowMs - startMs;
    this.reserved = { mbMs: this.reserved.mbMs + containerMb * (ms - this.reserved.ms), ms };
    return ms > 0 ? this.reserved.mbMs / ms : containerMb;
  }
}
