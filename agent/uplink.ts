import { randomUUID } from 'node:crypto';
import { type Client, type ClientDuplexStream, type StatusObject, status } from '@grpc/grpc-js';
import {
  type AgentHealth,
  StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceService,
} from '../shared/generated/mronline/v1/telemetry.js';
import type { Batch } from './news/node-news.js';
import type { Problems } from './problems.js';

export interface UplinkOptions {
  client: Client;
  node: string;
  machine: string;
  health: () => AgentHealth;
  problems: Problems;
  onResponse: (response: StreamSamplesResponse) => void;
  /** Nothing that was written to that stream will be answered. */
  onLost: () => void;
  mostKeptBatches?: number;
}

const WINDOW_BATCHES = 16;
const REOPEN_MS = 250;
/** For a master that refuses the stream, as one of another release does. */
const LONGEST_REOPEN_MS = 4000;
/** This many summaries with no response mean that the master is frozen. */
const SILENCE_SUMMARIES = 3;
/** The time and the notes that gRPC adds, which would make each try's failure a new line in the log. */
const VARYING_DETAILS = / \(\d{4}-[\d:.TZ-]+\)|\. Resolution note:.*/g;
const MOST_KEPT_BYTES = 32 * 2 ** 20;

/** The agent's one stream. Each batch is kept until it is acknowledged, and the master drops one that comes twice. */
export function startUplink(options: UplinkOptions) {
  const { client, node, machine, health, problems, mostKeptBatches = 3000 } = options;
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  const runId = randomUUID();
  /** Oldest first, and encoded, which takes a fraction of the memory. */
  const kept: { sequence: number; bytes: Buffer }[] = [];
  let keptBytes = 0;
  let stream: ClientDuplexStream<Buffer, StreamSamplesResponse> | undefined;
  let reopening: NodeJS.Timeout | undefined;
  let reopenMs = REOPEN_MS;
  let lastSequence = 0;
  /** Sequences written to this stream and not yet acknowledged. */
  let inFlight: number[] = [];
  let writtenSequence = 0;
  // Counted in summaries and not in time, so that a pause of the agent's own is not blamed on the master.
  let unansweredSummaries = 0;
  let answered = false;

  const encode = (fields: Partial<StreamSamplesRequest>) =>
    requestSerialize({ ...StreamSamplesRequest.create(), ...fields });
  const dropOldest = () => (keptBytes -= kept.shift()?.bytes.length ?? 0);

  function pump(): void {
    for (const { sequence, bytes } of kept) {
      if (!stream || !answered || stream.writableNeedDrain || inFlight.length >= WINDOW_BATCHES) return;
      if (sequence <= writtenSequence) continue;
      writtenSequence = sequence;
      inFlight.push(sequence);
      stream.write(bytes);
    }
  }

  function take(response: StreamSamplesResponse): void {
    const sequence = Math.min(response.sequence, writtenSequence);
    while ((kept[0]?.sequence ?? Infinity) <= sequence) dropOldest();
    inFlight = inFlight.filter((written) => written > sequence);
    unansweredSummaries = 0;
    answered = true;
    problems.clear('master');
    options.onResponse(response);
    pump();
  }

  function open(): void {
    // The call does not wait for the connection, so that its failure tells why there is none.
    const opened = client.makeBidiStreamRequest(path, (bytes: Buffer) => bytes, responseDeserialize);
    stream = opened;
    inFlight = [];
    writtenSequence = 0;
    opened.on('data', (response: StreamSamplesResponse) => stream === opened && take(response));
    opened.on('drain', pump);
    // Every error is followed by a status.
    opened.on('error', () => undefined);
    opened.on('status', ({ code, details }: StatusObject) => {
      if (stream !== opened) return;
      stream = undefined;
      reopenMs = answered || code === status.UNAVAILABLE ? REOPEN_MS : Math.min(2 * reopenMs, LONGEST_REOPEN_MS);
      answered = false;
      problems.report(
        'master',
        `The stream to the master ended (${details.replace(VARYING_DETAILS, '')}); still trying`,
      );
      options.onLost();
      // Agents that lost their master together do not all return at one moment.
      reopening = setTimeout(open, reopenMs * (1 + Math.random()));
    });
    opened.write(encode({ node, machine, runId, health: health() }));
  }

  open();

  return {
    /** Never waits. */
    send(batch: Batch) {
      const isSummary = batch.nextSummaryMs > 0;
      const bytes = encode({ ...batch, sequence: ++lastSequence, health: isSummary ? health() : undefined });
      keptBytes += bytes.length;
      kept.push({ sequence: lastSequence, bytes });
      while (kept.length > mostKeptBatches || keptBytes > MOST_KEPT_BYTES) dropOldest();
      // A new stream would only add to the work of a master that is behind. gRPC's pings end a dead connection.
      if (isSummary && stream && ++unansweredSummaries === SILENCE_SUMMARIES + 1)
        problems.report('master', 'The master does not answer; still trying');
      pump();
    },
    /** For what need not outlast this stream. */
    sendOnce(fields: Partial<Pick<StreamSamplesRequest, 'jobReport' | 'hearsNats'>>) {
      if (answered) stream?.write(encode(fields));
    },
    /** The master has answered on the present stream, and of late. */
    connected: () => answered && unansweredSummaries <= SILENCE_SUMMARIES,
    close() {
      const abandoned = stream;
      stream = undefined;
      abandoned?.cancel();
      clearTimeout(reopening);
    },
  };
}

export type Uplink = ReturnType<typeof startUplink>;
