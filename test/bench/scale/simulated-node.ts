import type { ClientHttp2Stream } from 'node:http2';
import { TaskFileServiceService } from '../../../shared/generated/mronline/v1/delivery.js';
import {
  ContainerSample,
  StreamSamplesRequest,
  TelemetryServiceService,
} from '../../../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../../../shared/release.js';
import { BYTES_PER_MB } from '../../../shared/units.js';
import { Connection, frame, writeVarint } from './wire.js';

export const CONTAINERS_PER_NODE = 20;
const CORES_PER_CONTAINER = 0.8;
const CORES = 48;
/** One node in this many has its cores filled from outside YARN, so that jobs are told to avoid it. */
const HOT_EVERY = 100;
const HOST_EVERY_TICKS = 5;
const LIST_EVERY_TICKS = 30;
/** Protobuf's tags for the fields that change at each tick. */
const TAG = { sequence: 0x10, timeMs: 0x18, container: 0x22, cpuMs: 0x18, rssBytes: 0x20, readBytes: 0x30 };

export interface Container {
  /** The fields that never change, encoded. */
  sample: Uint8Array;
  startMs: number;
  rssMb: number;
}

export function newContainer(containerId: string, attemptId: string, rssMb: number): Container {
  const fixed = {
    containerId,
    attemptId,
    virtualBytes: 2800 * BYTES_PER_MB,
    writtenBytes: 5e7,
    childProcesses: 0,
    stopped: false,
  };
  return { sample: ContainerSample.encode(ContainerSample.create(fixed)).finish(), startMs: Date.now(), rssMb };
}

export interface NodeOptions {
  index: number;
  grpcPort: number;
  onProblem: (problem: string) => void;
}

const scratch = Buffer.alloc(CONTAINERS_PER_NODE * 256);

/** An agent as the master sees it: a connection, a tick a second, and the list of files at times. */
export class SimulatedNode {
  readonly name: string;
  readonly connection: Connection;
  /** A place without a task holds another framework's container, so that every tick has twenty samples. */
  readonly tasks: (Container | undefined)[] = [];
  private readonly others: Container[];
  private readonly stream: ClientHttp2Stream;
  private readonly head: Uint8Array;
  private readonly host: Uint8Array;
  private sequence = 0;

  constructor(private readonly options: NodeOptions) {
    const { index, grpcPort, onProblem } = options;
    this.name = `worker-${index}.example:8041`;
    this.others = Array.from({ length: CONTAINERS_PER_NODE }, (_, place) => {
      const number = String(index * CONTAINERS_PER_NODE + place).padStart(6, '0');
      return newContainer(`container_1600000000000_0001_01_${number}`, '', 700);
    });
    const encode = (tick: Parameters<typeof StreamSamplesRequest.create>[0]) =>
      StreamSamplesRequest.encode(StreamSamplesRequest.create(tick)).finish();
    const health = { release: RELEASE, natsConnected: true };
    this.head = encode({ node: this.name, machine: `machine-${index}`, runnableThreads: 16, health });
    const cpuBusyShare = index % HOT_EVERY === 1 ? 0.98 : (CONTAINERS_PER_NODE * CORES_PER_CONTAINER) / CORES;
    this.host = encode({ host: { cores: CORES, cpuBusyShare, memoryTotalBytes: 128e9, memoryAvailableBytes: 90e9 } });

    this.connection = new Connection(grpcPort, onProblem);
    this.stream = this.connection.open(TelemetryServiceService.streamSamples.path).resume();
  }

  tick(nowMs: number): void {
    if (this.stream.destroyed) {
      this.options.onProblem("an agent's stream was closed");
      return;
    }
    this.stream.write(this.nextTick(nowMs));
    if ((this.sequence + this.options.index) % LIST_EVERY_TICKS === 0) {
      this.connection.open(TaskFileServiceService.listTaskFiles.path).resume().end(frame([]));
    }
  }

  /** Sends ticks for as long as the connection takes them, up to `most`. */
  flood(most: number): void {
    for (let sent = 0; sent < most && !this.stream.destroyed && !this.stream.writableNeedDrain; sent++) {
      this.stream.write(this.nextTick(Date.now()));
    }
  }

  close(): void {
    this.connection.close();
  }

  private nextTick(nowMs: number): Buffer {
    let end = 0;
    const put = (tag: number, value: number) => {
      scratch[end] = tag;
      end = writeVarint(scratch, end + 1, value);
    };
    put(TAG.sequence, ++this.sequence);
    put(TAG.timeMs, nowMs);
    for (const [place, other] of this.others.entries()) {
      const { sample, startMs, rssMb } = this.tasks[place] ?? other;
      const ageMs = Math.max(0, nowMs - startMs);
      // Its length is known only afterwards, and is always written in two bytes.
      const start = end + 3;
      scratch.set(sample, start);
      end = start + sample.length;
      put(TAG.cpuMs, ageMs * CORES_PER_CONTAINER);
      put(TAG.rssBytes, (rssMb - (this.sequence % 3)) * BYTES_PER_MB);
      put(TAG.readBytes, ageMs * 2000);
      scratch[start - 3] = TAG.container;
      scratch[start - 2] = ((end - start) % 128) + 128;
      scratch[start - 1] = (end - start) >> 7;
    }
    const host = this.sequence % HOST_EVERY_TICKS === 1 ? [this.host] : [];
    return frame([this.head, ...host, scratch.subarray(0, end)]);
  }
}
