import { fileProperties } from '../../../master/configurator/configurations.js';
import type { Launch } from '../../../master/engines/mapreduce/application-master.fixture.js';
import { MAP_STAGE, REDUCE_STAGE } from '../../../master/engines/mapreduce/job.fixture.js';
import type { TaskSettings } from '../../../shared/catalogue.js';
import { HookServiceService, TaskReport, ReportTaskResponse } from '../../../shared/generated/mronline/v1/hook.js';
import type { TaskType } from '../../../shared/mapreduce/ids.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import { type Container, newContainer, type SimulatedNode } from './simulated-node.js';

export const OUTPUT_MB = 150;
export const USER_ID = process.getuid!();
const RECORDS = 1_000_000;
const REPORT_MS = 1000;

const reportPiece = (fields: Parameters<typeof TaskReport.create>[0]): Uint8Array =>
  TaskReport.encode(TaskReport.create(fields)).finish();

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
  const report = reportPiece({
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
  firstRestMs: number;
  /** Empty for a task outside the sample. */
  partitionBytes: number[];
}

/** As the hook in a task that always has news: a report a second unless it is told to rest, and one at its end. */
export class LoadTask {
  readonly container: Container;
  private nextReportMs: number;

  constructor(readonly options: TaskOptions) {
    const { containerId, attemptId, startMs } = options.launch.report;
    this.container = newContainer(containerId, attemptId, options.jvm.rssMb);
    this.nextReportMs = startMs + Math.max(REPORT_MS, options.firstRestMs);
  }

  /** Gives whether it has ended. */
  step(nowMs: number, onReport: () => void): boolean {
    const { node, launch, jvm, durationMs, partitionBytes } = this.options;
    const elapsedMs = nowMs - launch.report.startMs;
    const last = elapsedMs >= durationMs;
    if (!last && nowMs < this.nextReportMs) return false;
    const inputShare = Math.min(1, elapsedMs / durationMs);
    const collectedBytes = Math.round(inputShare * OUTPUT_MB * MB);
    const spills = Math.floor(collectedBytes / (jvm.settings.sortMb * jvm.settings.spillPercent * MB));
    const news = reportPiece({
      caller: { node: node.name, userId: USER_ID },
      attemptId: launch.report.attemptId,
      elapsedMs,
      interim: !last,
      sortBuffer: launch.type === 'map' ? { inputShare, collectedBytes, spills } : undefined,
      partitionBytes: last ? partitionBytes : [],
    });
    this.nextReportMs = Infinity;
    node.connection.call(HookServiceService.reportTask.path, [jvm.report, news], (reply) => {
      this.nextReportMs = nowMs + Math.max(REPORT_MS, reply ? ReportTaskResponse.decode(reply).restMs : 0);
      onReport();
    });
    return last;
  }
}
