import type { ContainerSample } from '../../shared/generated/mronline/v1/telemetry.js';
import { jobOfContainer } from '../../shared/hadoop-ids.js';
import { BYTES_PER_MB } from '../../shared/units.js';

const RECENT_SAMPLES = 6;

const perSecond = (now: number, before: number, elapsedMs: number) => (Math.max(0, now - before) * 1000) / elapsedMs;

/**
 * One container's samples, folded as they come. Nothing new lives from one sample to the next, as that is dear to the
 * garbage collector: so the figures stay numbers, and one that is unknown is NaN.
 */
export class ContainerUsage {
  attemptId = '';
  /** The name of the agent that samples it. */
  node = '';
  cpuMs = 0;
  cpuCores = 0;
  readBytesPerSecond = Number.NaN;
  writtenBytesPerSecond = Number.NaN;
  peakRssMb = 0;
  peakVirtualMb = 0;
  hasChildProcesses = false;
  stopped = false;
  nodeIsShortOfMemory = false;
  readonly recentRssMb: number[] = [];
  /** By the master's clock. */
  seenMs = 0;
  /** Later samples of this container go to a new record. */
  forgotten = false;
  private readBytes = Number.NaN;
  private writtenBytes = Number.NaN;
  private samples = 0;
  private rssSumMb = 0;
  private threadsPerCoreSum = 0;
  private lastTimeMs = 0;

  readonly jobId: string;

  constructor(readonly containerId: string) {
    this.jobId = jobOfContainer(containerId) ?? '';
  }

  get meanRssMb(): number {
    return this.rssSumMb / Math.max(1, this.samples);
  }

  get contention(): number {
    return Math.max(1, this.threadsPerCoreSum / Math.max(1, this.samples));
  }

  /** Samples must come in order of time. */
  add(sample: ContainerSample, timeMs: number, threadsPerCore: number): void {
    const { readBytes = Number.NaN, writtenBytes = Number.NaN } = sample;
    const elapsedMs = timeMs - this.lastTimeMs;
    if (this.samples > 0 && elapsedMs > 0) {
      const cores = perSecond(sample.cpuMs, this.cpuMs, elapsedMs) / 1000;
      this.cpuCores = this.samples === 1 ? cores : (this.cpuCores + cores) / 2;
      this.readBytesPerSecond = perSecond(readBytes, this.readBytes, elapsedMs);
      this.writtenBytesPerSecond = perSecond(writtenBytes, this.writtenBytes, elapsedMs);
    }
    const rssMb = sample.rssBytes / BYTES_PER_MB;
    this.peakRssMb = Math.max(this.peakRssMb, rssMb);
    this.peakVirtualMb = Math.max(this.peakVirtualMb, sample.virtualBytes / BYTES_PER_MB);
    if (this.recentRssMb.push(rssMb) > RECENT_SAMPLES) this.recentRssMb.shift();
    this.rssSumMb += rssMb;
    this.threadsPerCoreSum += Math.max(1, threadsPerCore);
    this.hasChildProcesses ||= sample.childProcesses > 0;
    this.stopped = sample.stopped;
    this.samples++;
    if (this.attemptId !== sample.attemptId) this.attemptId = sample.attemptId;
    this.cpuMs = sample.cpuMs;
    this.readBytes = readBytes;
    this.writtenBytes = writtenBytes;
    this.lastTimeMs = timeMs;
  }
}
