import {
  type AgentHealth,
  HostSample,
  type StreamSamplesRequest,
} from '../../shared/generated/mronline/v1/telemetry.js';
import { BYTES_PER_MB } from '../../shared/units.js';
import { KEPT_FREE_MEMORY_SHARE } from '../domain/memory-limits.js';
import type { NodeLoad } from '../domain/situation.js';
import type { ContainerView, NodeView } from '../domain/views.js';
import { ContainerUsage } from './container-usage.js';

const QUIET_AFTER_MS = 5000;
const FORGET_NODE_AFTER_MS = 24 * 3600_000;
/** An ended container's usage is kept until its job has surely reported the end. */
const FORGET_CONTAINER_AFTER_MS = 30_000;
const FORGET_EVERY_MS = 10_000;
const CLOCK_STEP_MS = 600_000;
const CLOCK_TICKS = 8;

class NodeState {
  machine = '';
  sequence = 0;
  timeMs = -Infinity;
  seenMs = 0;
  host = HostSample.create();
  health?: AgentHealth;
  containerCores = 0;
  /** Of the latest ticks. Delay only lowers one, so the greatest is the truest. */
  readonly clockOffsetsMs: number[] = [];
  readonly containers: ContainerUsage[] = [];
  readonly hostName: string;

  constructor(readonly name: string) {
    this.hostName = name.replace(/:\d+$/, '');
  }

  /** Unless the node's clock was set back. */
  isBehind({ sequence, timeMs }: StreamSamplesRequest): boolean {
    const behindMs = this.timeMs - timeMs;
    return behindMs >= 0 && behindMs <= CLOCK_STEP_MS && sequence !== this.sequence + 1;
  }
}

const known = (figure: number) => (Number.isNaN(figure) ? undefined : figure);

export type HostView = Omit<NodeView, 'containers'>;
/** A node for a reader, who makes views of only the containers that it shows. */
export interface NodeReading {
  host: HostView;
  containers: readonly ContainerUsage[];
}

export const residentMbOf = (usage: ContainerUsage) => Math.round(usage.recentRssMb.at(-1) ?? 0);

export function containerView(usage: ContainerUsage, containerMb: number | undefined): ContainerView {
  return {
    id: usage.containerId,
    jobId: usage.jobId,
    attemptId: usage.attemptId,
    cpuCores: usage.cpuCores,
    rssMb: residentMbOf(usage),
    containerMb,
    readBytesPerSecond: known(usage.readBytesPerSecond),
    writtenBytesPerSecond: known(usage.writtenBytesPerSecond),
  };
}

/** The latest that every agent has said. */
export class NodeTable {
  private readonly nodes = new Map<string, NodeState>();
  private readonly containers = new Map<string, ContainerUsage>();
  /** YARN applications with a container on a reporting node, as of the last sweep. */
  applications = 0;
  private loads: NodeLoad[] = [];
  private forgotMs = 0;

  /** Repeated and late ticks are dropped. */
  add(tick: StreamSamplesRequest, nowMs: number): void {
    const node = this.nodes.get(tick.node) ?? new NodeState(tick.node);
    if (tick.node === '' || node.isBehind(tick)) return;
    this.nodes.set(node.name, node);
    node.machine = tick.machine;
    node.sequence = tick.sequence;
    node.timeMs = tick.timeMs;
    node.seenMs = nowMs;
    node.host = tick.host ?? node.host;
    node.health = tick.health;
    if (node.clockOffsetsMs.push(tick.timeMs - nowMs) > CLOCK_TICKS) node.clockOffsetsMs.shift();

    const threadsPerCore = node.host.cores > 0 ? tick.runnableThreads / node.host.cores : 1;
    const shortOfMemory = node.host.memoryAvailableBytes < node.host.memoryTotalBytes * KEPT_FREE_MEMORY_SHARE;
    node.containerCores = 0;
    tick.containers.forEach((sample, place) => {
      // Most are where they were in the last tick, which spares a search of the whole cluster's.
      let usage = node.containers[place];
      if (usage?.containerId !== sample.containerId || usage.forgotten) {
        usage = node.containers[place] = this.containers.get(sample.containerId) ?? this.meet(sample.containerId);
      }
      usage.add(sample, tick.timeMs, threadsPerCore);
      usage.seenMs = nowMs;
      usage.node = node.name;
      usage.nodeIsShortOfMemory = shortOfMemory;
      node.containerCores += usage.cpuCores;
    });
    node.containers.length = tick.containers.length;
  }

  usageOf(containerId: string): ContainerUsage | undefined {
    return this.containers.get(containerId);
  }

  /** As of the last sweep, so that every job's heartbeat shares one list. */
  get nodeLoads(): readonly NodeLoad[] {
    return this.loads;
  }

  /** Call about once a second. */
  sweep(nowMs: number): void {
    if (Math.abs(nowMs - this.forgotMs) >= FORGET_EVERY_MS) this.forgetOld(nowMs);
    const reporting = [...this.nodes.values()].filter(
      ({ seenMs, host }) => nowMs - seenMs <= QUIET_AFTER_MS && host.cores > 0,
    );
    const jobIds = new Set<string>();
    for (const { containers } of reporting) for (const { jobId } of containers) jobIds.add(jobId);
    this.applications = jobIds.size;
    this.loads = reporting.map(({ name, hostName, machine, host, containerCores }) => ({
      node: name,
      host: hostName,
      machine: machine || name,
      cores: host.cores,
      cpuBusyShare: host.cpuBusyShare,
      containerCores,
      memoryTotalMb: host.memoryTotalBytes / BYTES_PER_MB,
      memoryAvailableMb: host.memoryAvailableBytes / BYTES_PER_MB,
    }));
  }

  /** Of every node, or of the one named. */
  *readings(nowMs: number, only?: string): Iterable<NodeReading> {
    for (const node of only === undefined ? this.nodes.values() : [this.nodes.get(only)]) {
      if (!node) continue;
      const { name, health, host, seenMs, clockOffsetsMs, containers } = node;
      const view: HostView = {
        node: name,
        quiet: nowMs - seenMs > QUIET_AFTER_MS,
        lastSeenMs: seenMs,
        cores: host.cores,
        cpuBusyShare: host.cpuBusyShare,
        diskReadBytesPerSecond: host.diskReadBytesPerSecond,
        diskWrittenBytesPerSecond: host.diskWrittenBytesPerSecond,
        networkReceivedBytesPerSecond: host.networkReceivedBytesPerSecond,
        networkSentBytesPerSecond: host.networkSentBytesPerSecond,
        memoryTotalMb: Math.round(host.memoryTotalBytes / BYTES_PER_MB),
        memoryAvailableMb: Math.round(host.memoryAvailableBytes / BYTES_PER_MB),
        release: health?.release,
        clockOffsetMs: Math.max(...clockOffsetsMs),
        certificateExpiresMs: health?.certificateExpiresMs,
        natsConnected: health?.natsConnected,
        agentProblems: health?.problems ?? [],
      };
      yield { host: view, containers };
    }
  }

  private meet(containerId: string): ContainerUsage {
    const usage = new ContainerUsage(containerId);
    this.containers.set(containerId, usage);
    return usage;
  }

  private forgetOld(nowMs: number): void {
    this.forgotMs = nowMs;
    for (const usage of this.containers.values()) {
      usage.forgotten = nowMs - usage.seenMs > FORGET_CONTAINER_AFTER_MS;
      if (usage.forgotten) this.containers.delete(usage.containerId);
    }
    for (const { name, seenMs } of this.nodes.values())
      if (nowMs - seenMs > FORGET_NODE_AFTER_MS) this.nodes.delete(name);
  }
}
