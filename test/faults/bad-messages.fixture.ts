// Each function speaks to one part of the campaign's own sandbox, and checks what it is told.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, credentials, status } from '@grpc/grpc-js';
import { connect } from 'nats';
import { expect } from 'vitest';
import { LOOPBACK } from '../../deploy/sandbox/layout.js';
import { subjectOf } from '../../shared/broadcast.js';
import { Delivery } from '../../shared/generated/mronline/v1/delivery.js';
import {
  StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceService,
} from '../../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../../shared/release.js';
import type { Campaign } from './campaign.fixture.js';
import type { GatedJob } from './gated-job.fixture.js';

/** A field that claims more bytes than follow. */
const CUT_SHORT = Buffer.from([0x0a, 0x7f, 0x01]);
const asIs = (bytes: Buffer) => bytes;

/** Taken in, it would end the job in the master's record. */
function lateReport(job: GatedJob, applicationMasterContainerId: string) {
  return {
    jobId: job.id,
    engine: 'mapreduce',
    sequence: 1,
    applicationMasterContainerId,
    finalState: 'FAILED',
    description: {},
  };
}

export async function troubleRelay({ sandbox }: Campaign, job: GatedJob): Promise<void> {
  const port = Number(readFileSync(join(sandbox.nodes[0]!.agentDirectory, 'relay.port'), 'utf8'));
  const post = async (path: string, body: string) =>
    (await fetch(`http://${LOOPBACK}:${port}/v1/${path}`, { method: 'POST', body })).status;

  for (const body of ['', '{"jobId":', '[]', 'null', JSON.stringify({ jobId: job.id, sequence: 'soon' })]) {
    expect.soft([await post('job-report', body), await post('task-report', body)], body).toEqual([400, 400]);
  }
  expect.soft([await post('policy', '{'), await post('policy', '{}')]).toEqual([400, 400]);
  for (const containerId of job.applicationMasters()) {
    const late = JSON.stringify(lateReport(job, containerId));
    expect.soft([await post('job-report', late), await post('job-report', late)], containerId).toEqual([400, 400]);
  }

  const { attemptId } = job.arrivals().at(-2)!;
  const recorded = async () => (await job.detail()).attempts.find(({ id }) => id === attemptId);
  const before = await recorded();
  const report = JSON.stringify({ attemptId, elapsedMs: 1, liveHeapBytes: 2 ** 33 });
  expect.soft([await post('task-report', report), await post('task-report', report)]).toEqual([200, 200]);
  await sleep(2000);
  expect.soft(await recorded()).toEqual(before);

  for (const text of ['not HTTP\r\n\r\n', 'POST /v1/job-report HTTP/1.1\r\nContent-Length: 99\r\n\r\n{']) {
    await once(connectSocket(port, LOOPBACK).end(text).resume(), 'close');
  }
}

export async function troubleMaster(campaign: Campaign, job: GatedJob): Promise<void> {
  const { sandbox } = campaign;
  const client = new Client(sandbox.env.MRONLINE_MASTER, credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
  });
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  const open = () => client.makeBidiStreamRequest(path, asIs, responseDeserialize, { deadline: Date.now() + 60_000 });
  const nameless = open();
  nameless.write(Buffer.alloc(0));
  expect.soft(await once(nameless, 'error')).toMatchObject([{ code: status.INVALID_ARGUMENT }]);

  // For a moment it passes for the node's agent, whose own stream must work on afterwards.
  const stream = open();
  const node = sandbox.nodes[0]!.id;
  const answers: StreamSamplesResponse[] = [];
  stream.on('data', (answer: StreamSamplesResponse) => answers.push(answer));
  const send = (fields: Parameters<typeof StreamSamplesRequest.create>[0]) =>
    stream.write(requestSerialize(StreamSamplesRequest.create(fields)));
  const { containerId, attemptId } = await job.held();
  const late = { ...lateReport(job, job.applicationMasters().at(-1)!), caller: { node, userId: process.getuid!() } };
  send({ node, runId: 'another', health: { release: RELEASE } });
  send({ sequence: 1 });
  send({ sequence: 1, containers: [{ containerId, attemptId, rssMb: [2 ** 20] }] });
  send({ jobReport: { id: 1, report: late } });
  send({ jobReport: { id: 2 } });
  await expect
    .poll(() => answers.flatMap(({ outcomes }) => outcomes.map(({ refusalCode }) => refusalCode)), { timeout: 30_000 })
    .toEqual([status.INVALID_ARGUMENT, status.INVALID_ARGUMENT]);
  stream.write(CUT_SHORT);
  expect.soft(await once(stream, 'error')).toMatchObject([{ code: status.INTERNAL }]);
  client.close();
  await sleep(2000);
  expect.soft((await job.detail()).attempts.find(({ id }) => id === attemptId)!.peakRssMb).toBeLessThan(2048);
}

export async function troubleNats({ sandbox }: Campaign, job: GatedJob): Promise<void> {
  const value = {
    jobId: job.id,
    name: 'unsealed',
    revision: 2 ** 52,
    properties: { 'mapreduce.task.io.sort.mb': '2000' },
  };
  const nats = await connect({ servers: sandbox.urls.nats });
  const dropped = () => readFileSync(sandbox.logFile('agent-1'), 'utf8').includes("lack the master's present seal");
  const payloads = [Delivery.encode({ content: { $case: 'file', value } }).finish(), CUT_SHORT, Buffer.alloc(0)];
  for (const payload of payloads) nats.publish(subjectOf(sandbox.nodes[0]!.id), payload);
  await nats.drain();
  await expect.poll(dropped, { timeout: 10_000 }).toBe(true);
  await sleep(2000);
  expect.soft(existsSync(join(sandbox.nodes[0]!.agentDirectory, 'jobs', job.id, 'unsealed.properties'))).toBe(false);
}
