// Each function speaks to one part of the campaign's own sandbox, and checks what it is told.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, credentials, status } from '@grpc/grpc-js';
import { connect } from 'nats';
import { expect } from 'vitest';
import { LOOPBACK } from '../../deploy/sandbox/layout.js';
import { JobReport, HookServiceService } from '../../shared/generated/mronline/v1/hook.js';
import { Broadcast } from '../../shared/generated/mronline/v1/delivery.js';
import { StreamSamplesRequest, TelemetryServiceService } from '../../shared/generated/mronline/v1/telemetry.js';
import type { Campaign } from './campaign.fixture.js';
import type { GatedJob } from './gated-job.fixture.js';

const SUBJECT = 'mronline.v1.files';
/** A field that claims more bytes than follow. */
const CUT_SHORT = Buffer.from([0x0a, 0x7f, 0x01]);
const asIs = (bytes: Buffer) => bytes;

/** Taken in, it would end the job in the master's record. */
function lateHeartbeat(job: GatedJob, applicationMasterContainerId: string) {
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
    expect.soft([await post('heartbeat', body), await post('task-report', body)], body).toEqual([400, 400]);
  }
  for (const containerId of job.applicationMasters()) {
    const late = JSON.stringify(lateHeartbeat(job, containerId));
    expect.soft([await post('heartbeat', late), await post('heartbeat', late)], containerId).toEqual([400, 400]);
  }

  const { attemptId } = job.arrivals().at(-2)!;
  const recorded = async () => (await job.detail()).attempts.find(({ id }) => id === attemptId);
  const before = await recorded();
  const report = JSON.stringify({ attemptId, elapsedMs: 1, liveHeapBytes: 2 ** 33 });
  expect.soft([await post('task-report', report), await post('task-report', report)]).toEqual([200, 200]);
  await sleep(2000);
  expect.soft(await recorded()).toEqual(before);

  for (const text of ['not HTTP\r\n\r\n', 'POST /v1/heartbeat HTTP/1.1\r\nContent-Length: 99\r\n\r\n{']) {
    await once(connectSocket(port, LOOPBACK).end(text).resume(), 'close');
  }
}

export async function troubleMaster(campaign: Campaign, job: GatedJob): Promise<void> {
  const { sandbox } = campaign;
  const client = new Client(sandbox.env.MRONLINE_MASTER, credentials.createInsecure(), {
    'grpc.enable_http_proxy': 0,
  });
  const { heartbeat, reportTask } = HookServiceService;
  const call = (path: string, bytes: Buffer) =>
    new Promise((resolve) => client.makeUnaryRequest(path, asIs, asIs, bytes, (error) => resolve(error?.code)));
  const caller = { node: sandbox.nodes[0]!.id, userId: process.getuid!() };
  const late = JobReport.create({ ...lateHeartbeat(job, job.applicationMasters().at(-1)!), caller });
  expect.soft(await call(heartbeat.path, heartbeat.requestSerialize(late))).toBe(status.INVALID_ARGUMENT);
  expect.soft(await call(heartbeat.path, Buffer.alloc(0))).toBe(status.INVALID_ARGUMENT);
  for (const { path } of [heartbeat, reportTask]) expect.soft(await call(path, CUT_SHORT)).toBe(status.INTERNAL);

  const { path, requestSerialize } = TelemetryServiceService.streamSamples;
  const { containerId, attemptId } = await job.held();
  const containers = [{ containerId, attemptId, rssBytes: 2 ** 40 }];
  const tick = StreamSamplesRequest.create({ node: caller.node, sequence: 1, timeMs: Date.now() - 60_000, containers });
  const stream = client.makeBidiStreamRequest(path, asIs, asIs, { deadline: Date.now() + 20_000 });
  for (const repeated of [tick, tick]) {
    stream.write(requestSerialize(repeated));
    await once(stream, 'data');
  }
  stream.write(CUT_SHORT);
  expect.soft(await once(stream, 'error')).toMatchObject([{ code: status.INTERNAL }]);
  client.close();
  await sleep(2000);
  expect.soft((await job.detail()).attempts.find(({ id }) => id === attemptId)!.peakRssMb).toBeLessThan(2048);
}

export async function troubleNats({ sandbox }: Campaign, job: GatedJob): Promise<void> {
  const { configurationId: name } = job.arrivals().findLast(({ configurationId }) => configurationId !== '')!;
  const folder = join(sandbox.nodes[0]!.agentDirectory, 'jobs', job.id);
  const text = () => readFileSync(join(folder, `${name}.properties`), 'utf8');
  const before = text();
  const file = (name: string, revision: number) => {
    const value = { jobId: job.id, name, node: '', revision, properties: { 'mapreduce.task.io.sort.mb': '2000' } };
    return Broadcast.encode({ event: { $case: 'file', value } }).finish();
  };
  const nats = await connect({ servers: sandbox.urls.nats });
  const dropped = () => readFileSync(sandbox.logFile('agent-1'), 'utf8').includes("lack the master's present seal");
  const payloads = [file(name, 2 ** 52), file('unsealed', 1), CUT_SHORT, Buffer.alloc(0)];
  for (const payload of payloads) nats.publish(SUBJECT, payload);
  await nats.drain();
  await expect.poll(dropped, { timeout: 10_000 }).toBe(true);
  await sleep(2000);
  expect.soft(readdirSync(folder)).not.toContain('unsealed.properties');
  expect.soft(text()).toBe(before);
}
