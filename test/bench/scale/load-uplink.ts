import { randomUUID } from 'node:crypto';
import { type ClientHttp2Session, type ClientHttp2Stream, connect } from 'node:http2';
import type { SecureContext } from 'node:tls';
import type { Batch } from '../../../agent/news/node-news.js';
import {
  AgentHealth,
  StreamSamplesRequest,
  StreamSamplesResponse,
  TelemetryServiceService,
} from '../../../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../../../shared/release.js';
import { frame, readFrames } from './wire.js';

// These are the agent's.
const WINDOW_BATCHES = 16;
const REOPEN_MS = 250;
const SILENCE_SUMMARIES = 3;

const EMPTY = StreamSamplesRequest.create();
const HEALTH = AgentHealth.create({ release: RELEASE, natsConnected: true });
const HEADERS = {
  ':method': 'POST',
  ':path': TelemetryServiceService.streamSamples.path,
  'content-type': 'application/grpc',
  te: 'trailers',
};

const encode = (fields: Partial<StreamSamplesRequest>) => frame(StreamSamplesRequest, { ...EMPTY, ...fields });

export interface LoadUplinkOptions {
  node: string;
  grpcPort: number;
  /** Absent without TLS. */
  secureContext?: SecureContext;
  onResponse: (response: StreamSamplesResponse) => void;
  onLost: () => void;
  onWrite: () => void;
  onProblem: (problem: string) => void;
}

/** The agent's uplink on a connection of its own. Each batch is kept until it is acknowledged. */
export class LoadUplink {
  private readonly runId = randomUUID();
  /** Those after `acknowledged`. The first `inFlight` have been written to this stream. */
  private readonly kept: Buffer[] = [];
  private acknowledged = 0;
  private inFlight = 0;
  private unansweredSummaries = 0;
  private answered = false;
  private session?: ClientHttp2Session;
  private stream?: ClientHttp2Stream;
  private reopening?: NodeJS.Timeout;

  constructor(private readonly options: LoadUplinkOptions) {
    this.open();
  }

  connected(): boolean {
    return this.answered && this.unansweredSummaries <= SILENCE_SUMMARIES;
  }

  send(batch: Batch): void {
    const isSummary = batch.nextSummaryMs > 0;
    const sequence = this.acknowledged + this.kept.length + 1;
    this.kept.push(encode({ ...batch, sequence, health: isSummary ? HEALTH : undefined }));
    if (isSummary) this.unansweredSummaries++;
    this.pump();
  }

  sendOnce(fields: Partial<StreamSamplesRequest>): void {
    if (this.answered) this.write(encode(fields));
  }

  /** Whether the connection would take more. */
  get hasRoom(): boolean {
    return this.answered && this.stream?.writableNeedDrain === false;
  }

  /** Cuts the connection, and returns as an agent does. */
  drop(): void {
    if (!this.stream) return;
    this.close();
    this.options.onLost();
    this.reopening = setTimeout(() => this.open(), REOPEN_MS * (1 + Math.random()));
  }

  close(): void {
    clearTimeout(this.reopening);
    this.stream = undefined;
    this.answered = false;
    this.session?.destroy();
  }

  private open(): void {
    const { node, grpcPort, secureContext, onProblem } = this.options;
    this.session = connect(`${secureContext ? 'https' : 'http'}://127.0.0.1:${grpcPort}`, { secureContext });
    const stream = this.session.on('error', () => undefined).request(HEADERS);
    this.stream = stream;
    this.inFlight = 0;
    let reason = 'no reason given';
    const noteStatus = (headers: NodeJS.Dict<unknown>) => {
      if (typeof headers['grpc-message'] === 'string') reason = decodeURIComponent(headers['grpc-message']);
    };
    const lose = () => {
      if (this.stream !== stream) return;
      onProblem(`an agent's stream ended: ${reason}`);
      this.drop();
    };
    const take = readFrames((bytes) => this.stream === stream && this.take(StreamSamplesResponse.decode(bytes)));
    stream.on('data', take).on('response', noteStatus).on('trailers', noteStatus).on('end', lose).on('close', lose);
    stream.on('error', (error: Error) => (reason = error.message));
    this.write(encode({ node, machine: node, runId: this.runId, health: HEALTH }));
  }

  private take(response: StreamSamplesResponse): void {
    const count = Math.min(this.inFlight, Math.max(0, response.sequence - this.acknowledged));
    this.kept.splice(0, count);
    this.acknowledged += count;
    this.inFlight -= count;
    this.unansweredSummaries = 0;
    this.answered = true;
    this.options.onResponse(response);
    this.pump();
  }

  private pump(): void {
    while (this.answered && this.inFlight < Math.min(this.kept.length, WINDOW_BATCHES)) {
      this.write(this.kept[this.inFlight++]!);
    }
  }

  private write(bytes: Buffer): void {
    this.options.onWrite();
    this.stream?.write(bytes);
  }
}
