import { once } from 'node:events';
import { credentials } from '@grpc/grpc-js';
import { onTestFinished } from 'vitest';
import type { JobReport } from '../../shared/generated/mronline/v1/hook.js';
import {
  type Outcome,
  StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceClient,
} from '../../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../../shared/release.js';

/** An agent's side of a stream, once the master has greeted it. Call it inside a test. */
export async function connectAgent(master: string, node: string) {
  const client = new TelemetryServiceClient(master, credentials.createInsecure());
  const stream = client.streamSamples();
  const responses: StreamSamplesResponse[] = [];
  // It ends in an error whichever side closes it.
  stream.on('data', (response: StreamSamplesResponse) => responses.push(response)).on('error', () => undefined);
  onTestFinished(() => {
    stream.cancel();
    client.close();
  });
  const send = (fields: Parameters<typeof StreamSamplesRequest.create>[0]) =>
    stream.write(StreamSamplesRequest.create(fields));
  async function answer<Found>(find: (response: StreamSamplesResponse) => Found | undefined): Promise<Found> {
    for (let at = 0; ; at++) {
      if (at === responses.length) await once(stream, 'data');
      const found = find(responses[at]!);
      if (found) return found;
    }
  }
  let lastId = 0;
  function relay(report: JobReport): Promise<Outcome> {
    const id = ++lastId;
    send({ jobReport: { id, report } });
    return answer(({ outcomes }) => outcomes.find((outcome) => outcome.id === id));
  }
  send({ node, health: { release: RELEASE } });
  await answer(() => true);
  return { responses, send, relay };
}
