import type { ContainerSummary } from '../../shared/generated/mronline/v1/telemetry.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import type { ContainerSample } from '../sampler/sample.js';

// An alarm comes a little before the tuner would ask YARN for a larger container.
const LOOK_AHEAD_SAMPLES = 4;
const MARGIN_MB = 32;
const NEARLY_FULL_SHARE = 0.95;
/** A container that stays as near its limit as the master knows it to be raises no alarm. */
const LEAST_NEW_MB = 4;

function perSecond(now: number | undefined, before: number | undefined, elapsedMs: number): number | undefined {
  return now === undefined || before === undefined ? undefined : (Math.max(0, now - before) * 1000) / elapsedMs;
}

/** One container's samples between two summaries. */
export class ContainerFold {
  /** Its size, once the master has said. */
  containerMb = 0;
  /** Whether its next summary should not wait. */
  alarm = false;
  ended = false;
  private rssMb: number[] = [];
  private threadsPerCoreSum = 0;
  private peakVirtualMb = 0;
  private toldRssMb = 0;
  private hasChildProcesses = false;
  private cpuCores?: number;
  private readBytesPerSecond?: number;
  private writtenBytesPerSecond?: number;

  constructor(
    private last: ContainerSample,
    private lastTimeMs: number,
  ) {}

  get attemptId(): string {
    return this.last.attemptId;
  }

  get hasNews(): boolean {
    return this.rssMb.length > 0 || this.ended;
  }

  add(sample: ContainerSample, timeMs: number, threadsPerCore: number): void {
    const { last } = this;
    const elapsedMs = timeMs - this.lastTimeMs;
    if (elapsedMs > 0) {
      const cores = Math.max(0, sample.cpuMs - last.cpuMs) / elapsedMs;
      this.cpuCores = ((this.cpuCores ?? cores) + cores) / 2;
      this.readBytesPerSecond = perSecond(sample.readBytes, last.readBytes, elapsedMs);
      this.writtenBytesPerSecond = perSecond(sample.writtenBytes, last.writtenBytes, elapsedMs);
    }
    const firstChild = sample.childProcesses > 0 && !this.hasChildProcesses;
    this.alarm ||= sample.stopped !== last.stopped || firstChild || this.nearsLimit(sample);
    this.hasChildProcesses ||= firstChild;
    this.rssMb.push(sample.rssBytes / BYTES_PER_MB);
    this.peakVirtualMb = Math.max(this.peakVirtualMb, sample.virtualBytes / BYTES_PER_MB);
    this.threadsPerCoreSum += Math.max(1, threadsPerCore);
    this.last = sample;
    this.lastTimeMs = timeMs;
    this.ended = false;
  }

  /** Each sample is in one summary. */
  takeSummary(): ContainerSummary {
    const { last, rssMb } = this;
    const summary = {
      containerId: last.containerId,
      attemptId: last.attemptId,
      cpuMs: last.cpuMs,
      cpuCores: this.cpuCores ?? 0,
      rssMb,
      peakVirtualMb: this.peakVirtualMb,
      threadsPerCore: this.threadsPerCoreSum / Math.max(1, rssMb.length),
      readBytesPerSecond: this.readBytesPerSecond,
      writtenBytesPerSecond: this.writtenBytesPerSecond,
      hasChildProcesses: this.hasChildProcesses,
      stopped: last.stopped,
      ended: this.ended,
      alarm: this.alarm,
      containerMb: this.containerMb,
    };
    this.toldRssMb = last.rssBytes / BYTES_PER_MB;
    this.rssMb = [];
    this.threadsPerCoreSum = 0;
    this.alarm = false;
    return summary;
  }

  private nearsLimit({ rssBytes }: ContainerSample): boolean {
    const rssMb = rssBytes / BYTES_PER_MB;
    const riseMb = Math.max(0, rssBytes - this.last.rssBytes) / BYTES_PER_MB;
    const soonMb = rssMb + LOOK_AHEAD_SAMPLES * riseMb + MARGIN_MB;
    const isNew = rssMb >= this.toldRssMb + LEAST_NEW_MB;
    return this.containerMb > 0 && isNew && soonMb >= NEARLY_FULL_SHARE * this.containerMb;
  }
}
