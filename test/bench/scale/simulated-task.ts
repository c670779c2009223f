import { fileProperties } from '../../../master/configurator/configurations.js';
import { DEFAULT_SETTINGS, type TaskSettings } from '../../../shared/catalogue.js';
import {
  AttemptReport,
  type Configuration,
  HeartbeatRequest,
  HookServiceService,
  ReportTaskRequest,
  ReportTaskResponse,
} from '../../../shared/generated/mronline/v1/hook.js';
import { readJvmOptions } from '../../../shared/jvm-options.js';
import { taskIdOf, type TaskType } from '../../../shared/mapreduce/ids.js';
import { KINDS } from '../../../shared/parameters.js';
import { readSettings } from '../../../shared/settings.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import { type Container, newContainer, type SimulatedNode } from './simulated-node.js';

export const OWN_CONTAINER_MB = 1024;
export const SPLIT_MB = 128;
export const OUTPUT_MB = 150;
export const USER_ID = process.getuid!();
const RECORDS = 1_000_000;
const REPORT_MS = 1000;

export const heartbeatPiece = (fields: Parameters<typeof HeartbeatRequest.create>[0]): Uint8Array =>
  HeartbeatRequest.encode(HeartbeatRequest.create(fields)).finish();
const reportPiece = (fields: Parameters<typeof ReportTaskRequest.create>[0]): Uint8Array =>
  ReportTaskRequest.encode(ReportTaskRequest.create(fields)).finish();

/** Those that the master reads, and as many others as a real task has. */
const COUNTERS = {
  MAP_OUTPUT_RECORDS: RECORDS,
  MAP_OUTPUT_BYTES: OUTPUT_MB * MB - 16 * RECORDS,
  REDUCE_INPUT_RECORDS: RECORDS,
  REDUCE_SHUFFLE_BYTES: 2000 * MB,
  SPILLED_RECORDS: RECORDS,
  GC_TIME_MILLIS: 300,
  ...Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`UNREAD_TASK_COUNTER_${index}`, 123_456_789])),
};

/** What all tasks of one configuration share. */
export interface Launch {
  type: TaskType;
  configurationId: string;
  settings: TaskSettings;
  rssMb: number;
  report: Uint8Array;
}

export function launchOf(type: TaskType, configuration: Configuration | undefined): Launch {
  const settings = {
    ...DEFAULT_SETTINGS,
    ...readSettings(KINDS[type], configuration?.properties ?? {}),
    ...readJvmOptions(configuration?.jvmFlags ?? []),
    containerMb: configuration?.containerMb ?? OWN_CONTAINER_MB,
  };
  const liveHeapMb = 30 + (type === 'map' ? settings.sortMb : 0);
  const report = reportPiece({
    properties: fileProperties(type, settings),
    liveHeapBytes: liveHeapMb * MB,
    committedHeapBytes: settings.heapMb * MB,
    nonHeapBytes: 130 * MB,
  });
  return { type, configurationId: configuration?.id ?? '', settings, rssMb: liveHeapMb + 130, report };
}

export interface TaskOptions {
  jobId: string;
  containerId: string;
  index: number;
  launch: Launch;
  node: SimulatedNode;
  place: number;
  durationMs: number;
  firstRestMs: number;
  /** Empty for a task outside the sample. */
  partitionBytes: number[];
}

export function attemptReport({ jobId, containerId, index, launch, node }: TaskOptions): AttemptReport {
  return AttemptReport.create({
    attemptId: `${taskIdOf(jobId, launch.type, index).replace('task', 'attempt')}_0`,
    containerId,
    node: node.name,
    configurationId: launch.configurationId,
    containerMb: launch.settings.containerMb,
    state: 'RUNNING',
    startMs: Date.now(),
    splitBytes: launch.type === 'map' ? SPLIT_MB * MB : 0,
  });
}

export function successPiece(report: AttemptReport): Uint8Array {
  return heartbeatPiece({ attempts: [{ ...report, state: 'SUCCEEDED', finishMs: Date.now(), counters: COUNTERS }] });
}

/** As the hook in a task that always has news: a report a second unless it is told to rest, and one at its end. */
export class SimulatedTask {
  readonly container: Container;
  /** Its part of the heartbeat after its launch. */
  readonly runningPiece: Uint8Array;
  private readonly report: AttemptReport;
  private nextReportMs: number;

  constructor(readonly options: TaskOptions) {
    this.report = attemptReport(options);
    this.runningPiece = heartbeatPiece({ attempts: [this.report] });
    this.container = newContainer(options.containerId, this.report.attemptId, options.launch.rssMb);
    this.nextReportMs = this.report.startMs + Math.max(REPORT_MS, options.firstRestMs);
  }

  /** Once it has ended, gives its last part of a heartbeat. */
  step(nowMs: number, onReport: () => void): Uint8Array | undefined {
    const { node, launch, durationMs, partitionBytes } = this.options;
    const elapsedMs = nowMs - this.report.startMs;
    const last = elapsedMs >= durationMs;
    if (!last && nowMs < this.nextReportMs) return undefined;
    const inputShare = Math.min(1, elapsedMs / durationMs);
    const collectedBytes = Math.round(inputShare * OUTPUT_MB * MB);
    const spills = Math.floor(collectedBytes / (launch.settings.sortMb * launch.settings.spillPercent * MB));
    const news = reportPiece({
      caller: { node: node.name, userId: USER_ID },
      attemptId: this.report.attemptId,
      elapsedMs,
      interim: !last,
      sortBuffer: launch.type === 'map' ? { inputShare, collectedBytes, spills } : undefined,
      partitionBytes: last ? partitionBytes : [],
    });
    this.nextReportMs = Infinity;
    node.connection.call(HookServiceService.reportTask.path, [launch.report, news], (reply) => {
      this.nextReportMs = nowMs + Math.max(REPORT_MS, reply ? ReportTaskResponse.decode(reply).restMs : 0);
      onReport();
    });
    return last ? successPiece(this.report) : undefined;
  }
}
