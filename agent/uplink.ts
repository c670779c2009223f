import { type Client, type ClientDuplexStream, Metadata, type StatusObject } from '@grpc/grpc-js';
import {
  type StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceService,
} from '../shared/generated/mronline/v1/telemetry.js';
import type { Problems } from './problems.js';

export interface UplinkOptions {
  client: Client;
  problems: Problems;
  /** Called at the first acknowledgement on each stream. */
  onConnected: () => void;
  bufferTicks?: number;
  /** This many ticks with no acknowledgement mean that the master is frozen or gone. */
  silenceTicks?: number;
}

const WINDOW_TICKS = 16;
const REOPEN_MS = 250;

/** Keeps each tick until the master acknowledges it, so after a break the master may see one twice. */
export function startUplink(options: UplinkOptions) {
  const { client, problems, bufferTicks = 300, silenceTicks = 5 } = options;
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  /** Oldest first, and encoded, which takes a fraction of the memory. */
  const unacknowledged: { sequence: number; bytes: Buffer }[] = [];
  let stream: ClientDuplexStream<Buffer, StreamSamplesResponse> | undefined;
  let reopening: NodeJS.Timeout | undefined;
  /** Sequences written to this stream and not yet acknowledged. */
  let inFlight: number[] = [];
  let writtenSequence = 0;
  // Counted in ticks and not in time, so that a pause of the agent's own is not blamed on the master.
  let unansweredTicks = 0;
  let silent = false;
  let answered = false;

  function pump(): void {
    for (const { sequence, bytes } of unacknowledged) {
      if (!stream || stream.writableNeedDrain || inFlight.length >= WINDOW_TICKS) return;
      if (sequence <= writtenSequence) continue;
      writtenSequence = sequence;
      inFlight.push(sequence);
      stream.write(bytes);
    }
  }

  function acknowledge(sequence: number): void {
    while ((unacknowledged[0]?.sequence ?? Infinity) <= sequence) unacknowledged.shift();
    inFlight = inFlight.filter((written) => written > sequence);
    unansweredTicks = 0;
    silent = false;
    problems.clear('master');
    pump();
  }

  function abandonStream(): void {
    const abandoned = stream;
    stream = undefined;
    abandoned?.cancel();
    clearTimeout(reopening);
  }

  function open(): void {
    // The call waits for the connection, so an absent master costs no failed calls.
    const metadata = new Metadata({ waitForReady: true });
    const opened = client.makeBidiStreamRequest(path, (bytes: Buffer) => bytes, responseDeserialize, metadata);
    answered = false;
    stream = opened;
    inFlight = [];
    writtenSequence = 0;
    unansweredTicks = 0;
    opened.on('data', ({ sequence }: StreamSamplesResponse) => {
      if (stream !== opened) return;
      acknowledge(Math.min(sequence, writtenSequence));
      if (!answered) options.onConnected();
      answered = true;
    });
    opened.on('drain', pump);
    // Every error is followed by a status.
    opened.on('error', () => undefined);
    opened.on('status', ({ details }: StatusObject) => {
      if (stream !== opened) return;
      stream = undefined;
      problems.report('master', `The stream to the master ended (${details}); still trying`);
      reopening = setTimeout(open, REOPEN_MS);
    });
    pump();
  }

  open();

  return {
    /** Never waits. Ticks must come in the order of their sequence. */
    send(tick: StreamSamplesRequest) {
      if (unacknowledged.push({ sequence: tick.sequence, bytes: requestSerialize(tick) }) > bufferTicks) {
        unacknowledged.shift();
      }
      if (stream && unansweredTicks++ >= silenceTicks) {
        silent = true;
        problems.report('master', 'The master does not answer; still trying');
        abandonStream();
        open();
      }
      pump();
    },
    masterSilent: () => silent,
    /** The master has answered on the present stream. */
    connected: () => answered && stream !== undefined,
    close: abandonStream,
  };
}
