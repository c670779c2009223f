import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { get } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { status } from '@grpc/grpc-js';
import { connect } from 'nats';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../agent/agent.fixture.js';
import { startAgent } from '../agent/agent.js';
import { checkAgent } from '../agent/check.js';
import { type AgentSettings, parseFlags } from '../agent/flags.js';
import { createMasterClient } from '../agent/master-client.js';
import { NatsServer } from '../agent/servers.fixture.js';
import { type Master, type MasterOptions, startMaster } from '../master/server/daemon.js';
import { connectBroadcasts, subjectOf } from '../shared/broadcast.js';
import { askMaster } from '../shared/client/ask-master.js';
import { createParameterClient } from '../shared/client/parameter-client.js';
import { TestAuthority, tokenLine } from '../shared/credentials.fixture.js';
import { type Role, readCredentials, readTlsIdentity } from '../shared/credentials.js';
import { ParameterServiceService } from '../shared/generated/mronline/v1/parameters.js';
import {
  StreamSamplesRequest,
  type StreamSamplesResponse,
  TelemetryServiceService,
} from '../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../shared/release.js';
import { Opener } from '../shared/seal.js';

// A master, an agent and nats-server with real certificates. Only the ResourceManager is a stand-in.

const JOB = 'job_1800000000000_0001';
const CONTAINER = 'container_1800000000000_0001_01_000001';
const [authority, stranger] = [new TestAuthority(), new TestAuthority()];
const folders = {
  master: authority.issue('master'),
  agent: authority.issue('agent', 'worker'),
  nats: authority.issue('nats'),
  client: authority.issue('client'),
};
const filesOf = (folder: string) => ({
  ca: join(folder, 'ca.pem'),
  cert: join(folder, 'cert.pem'),
  key: join(folder, 'key.pem'),
});
const identityOf = (role: Role) => readTlsIdentity(filesOf(folders[role]), role, Date.now());
const directory = join(authority.directory, 'agent');
const nats = new NatsServer();
const lines: string[] = [];
const log = pino({}, { write: (line) => void lines.push(line) });
const resourceManager = createServer((_, response) => {
  const amContainerLogs = `http://worker:8042/node/containerlogs/${CONTAINER}/daemon`;
  response.end(
    JSON.stringify({ app: { user: 'daemon', amContainerLogs, amHostHttpAddress: 'worker:8042' }, properties: [] }),
  );
});
const standby = createServer((_, response) => response.writeHead(307, { location: '/' }).end());
let options: MasterOptions;
let master: Master;
let stopAgent: () => Promise<void>;
const grpcAddress = () => `127.0.0.1:${master.grpc.port}`;

beforeAll(async () => {
  // The configuration that the manual gives is the one under test.
  const manual = await readFile(new URL('../docs/security.md', import.meta.url), 'utf8');
  const config = /```conf\n(.*?)```/s.exec(manual)![1]!.replaceAll('/etc/mronline/nats', folders.nats);
  writeFileSync(join(folders.nats, 'conf'), config.replace(/"(\w+)'s password"/g, '"$1-password"'));
  await nats.start('--config', join(folders.nats, 'conf'));
  await Promise.all([standby, resourceManager].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const anyPort = { host: '127.0.0.1', port: 0 };
  options = {
    dataDirectory: join(authority.directory, 'master'),
    grpc: anyPort,
    http: anyPort,
    natsUrl: nats.url,
    credentialsDirectory: folders.master,
    resourceManagerUrls: [standby, resourceManager].map(
      (one) => `http://127.0.0.1:${(one.address() as AddressInfo).port}`,
    ),
    rescueLimits: { factor: 4, containerMb: 8192 },
    retention: { days: 1, jobs: 10 },
    log,
  };
  master = await startMaster(options);
  const flags = [
    '--credentials',
    folders.agent,
    '--directory',
    directory,
    '--master',
    grpcAddress(),
    '--nats',
    nats.url,
  ];
  stopAgent = await startAgent(parseFlags(flags) as AgentSettings, log);
  await eventually(() => checkAgent(directory));
}, 60_000);

afterAll(async () => {
  await stopAgent();
  await master.stop();
  await nats.stop();
  for (const server of [standby, resourceManager]) server.close();
  for (const one of [authority, stranger]) one.remove();
  vi.unstubAllEnvs();
});

function clientOf(identity?: ReturnType<typeof identityOf>) {
  const client = createMasterClient(grpcAddress(), identity);
  onTestFinished(() => client.close());
  return client;
}

/** A stream that has named its node. */
function streamOf(identity: ReturnType<typeof identityOf> | undefined, node: string) {
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  const stream = clientOf(identity).makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  const responses: StreamSamplesResponse[] = [];
  const failure = new Promise((resolve) => stream.on('error', resolve));
  const send = (fields: Parameters<typeof StreamSamplesRequest.create>[0]) =>
    stream.write(StreamSamplesRequest.create(fields));
  stream.on('data', (response: StreamSamplesResponse) => responses.push(response));
  onTestFinished(() => stream.cancel());
  send({ node, runId: 'run', health: { release: RELEASE } });
  return { send, responses, failure, stream };
}

test('without credentials the master stays on loopback', async () => {
  const open = { ...options, credentialsDirectory: undefined, grpc: { host: '0.0.0.0', port: 0 } };
  await expect(startMaster(open)).rejects.toThrow('--grpc must be a loopback address');
});

test('commands see the node over HTTPS, and no secret reaches the log', async () => {
  const url = `https://127.0.0.1:${master.http.port}`;
  await expect(askMaster(url, 'nodes')).rejects.toThrow('set MRONLINE_CA');
  vi.stubEnv('MRONLINE_CA', authority.caFile);
  await expect(askMaster(url, 'nodes')).rejects.toThrow('needs a valid token');
  vi.stubEnv('MRONLINE_TOKEN', 'viewer-secret');
  const node = {
    node: 'worker',
    release: RELEASE,
    natsConnected: true,
    certificateExpiresMs: identityOf('agent').expiresMs,
  };
  await eventually(async () =>
    expect(await askMaster(url, 'nodes')).toMatchObject({ nodes: [{ ...node, clockOffsetMs: expect.any(Number) }] }),
  );
  expect(lines.join('')).not.toMatch(/-secret|-password|"type":"Buffer"|PRIVATE/);
});

test('only the master publishes, and only to a NATS that proves itself', async () => {
  const { pem, nats: login } = readCredentials(folders.agent, 'agent', Date.now());
  const tls = { ca: String(pem.ca), cert: String(pem.cert), key: String(pem.key) };
  await expect(connect({ servers: nats.url, tls })).rejects.toThrow(/Authorization/);
  const problems: string[] = [];
  const credentials = { ...identityOf('agent'), nats: login };
  const rogue = connectBroadcasts({ url: nats.url, credentials, onProblem: (problem) => problems.push(problem) });
  onTestFinished(rogue.close);
  await eventually(() => expect(rogue.connected()).toBe(true));
  rogue.publish(subjectOf('worker'), Buffer.from('rogue'));
  await eventually(() => expect(problems.join()).toMatch(/PERMISSIONS/i));

  // An agent's certificate for the right host does not make a NATS server.
  const { cert, key } = filesOf(authority.issue('agent'));
  const impostor = await new NatsServer().start('--tls', '--tlscert', cert, '--tlskey', key);
  onTestFinished(() => impostor.stop());
  const url = impostor.url;
  onTestFinished(connectBroadcasts({ url, credentials, onProblem: (problem) => problems.push(problem) }).close);
  await eventually(() => expect(problems.join()).toContain('lacks OU=mronline-nats'));
});

test("a file goes over NATS to its own node, and another node's key does not open it", async () => {
  const other = streamOf(identityOf('agent'), 'worker:7');
  const otherKey = await eventually(() => other.responses[0]!.sealKey);
  const overheard: Uint8Array[] = [];
  const spy = connectBroadcasts({
    url: nats.url,
    credentials: readCredentials(folders.agent, 'agent', Date.now()),
    subscription: { subject: subjectOf('worker'), onMessage: (payload) => overheard.push(payload) },
  });
  onTestFinished(spy.close);
  await eventually(() => expect(spy.connected()).toBe(true));
  const value = { jobId: 'job_1_0001', name: 'own', revision: 1, properties: {} };
  await eventually(() => {
    master.core.deliver('worker', { content: { $case: 'file', value } });
    expect(overheard).not.toEqual([]);
    expect(existsSync(join(directory, 'jobs', value.jobId, 'own.properties'))).toBe(true);
  });
  expect(Buffer.from(overheard[0]!).includes(value.jobId)).toBe(false);
  expect(new Opener(otherKey).open(overheard[0]!)).toBeUndefined();
  expect(other.responses.flatMap(({ deliveries }) => deliveries)).toEqual([]);
});

test("a stream needs an agent's certificate, for the node it names", async () => {
  const { pem, ...foreign } = readCredentials(stranger.issue('agent', 'worker'), 'agent', Date.now());
  for (const [identity, node, code] of [
    [undefined, 'worker:8', status.UNAVAILABLE],
    [{ ...foreign, pem: { ...pem, ca: identityOf('agent').pem.ca } }, 'worker:8', status.UNAVAILABLE],
    [identityOf('client'), 'worker:8', status.PERMISSION_DENIED],
    [identityOf('agent'), 'other:8041', status.PERMISSION_DENIED],
  ] as const) {
    expect(await streamOf(identity, node).failure).toMatchObject({ code });
  }
  const { send, responses } = streamOf(identityOf('agent'), 'worker:8');
  send({ jobReport: { id: 1, report: { jobId: JOB, caller: { node: 'other:8041' } } } });
  await eventually(() => expect(responses.at(-1)?.outcomes).toMatchObject([{ refusalCode: status.PERMISSION_DENIED }]));
  await checkAgent(directory);
});

test('a batch that comes again on a new stream is acknowledged, and taken in once', async () => {
  const added = vi.spyOn(master.core.nodes, 'add');
  onTestFinished(() => added.mockRestore());
  for (const sequences of [
    [1, 2],
    [2, 3],
  ]) {
    const { send, responses, stream } = streamOf(identityOf('agent'), 'worker:6');
    for (const sequence of sequences) send({ sequence, timeMs: 1 });
    await eventually(() => expect(responses.at(-1)?.sequence).toBe(sequences.at(-1)));
    stream.cancel();
  }
  const fresh = added.mock.calls.filter(([{ node }], at) => node === 'worker:6' && added.mock.results[at]?.value);
  expect(fresh.map(([{ sequence }]) => sequence)).toEqual([1, 2, 3]);
});

test('a flooding stream is slowed, and the other nodes are still heard', async () => {
  const { stream } = streamOf(identityOf('agent'), 'worker:9');
  // Each costs 51 units, of 5,000 at once and 500 a second.
  const flood = StreamSamplesRequest.create({ containers: Array.from({ length: 5000 }, () => ({})) });
  for (let sent = 0; sent < 400; sent++) stream.write(flood);
  await eventually(() => expect(lines.join('')).toContain('is being slowed'));
  await checkAgent(directory);
});

test.skipIf(process.getuid?.() !== 0)("through the relay, only the job's own user speaks for it", async () => {
  const port = (await readFile(join(directory, 'relay.port'), 'utf8')).trim();
  const post = async (uid: number) => {
    const description = { user: 'ann', name: 'job', stages: [{ id: 'map', count: 1, containerMb: 1024 }] };
    const body = {
      jobId: JOB,
      engine: 'mapreduce',
      sequence: Date.now(),
      applicationMasterContainerId: CONTAINER,
      description,
    };
    const flags = [
      '-q',
      '--noproxy',
      '*',
      '-s',
      '-w',
      ' %{http_code}',
      '-d',
      JSON.stringify({ ...body, caller: { userName: 'daemon' } }),
    ];
    return (await promisify(execFile)('curl', [...flags, `http://127.0.0.1:${port}/v1/job-report`], { uid, cwd: '/' }))
      .stdout;
  };
  // On Debian 1 is daemon and 65534 is nobody.
  await eventually(async () => expect(await post(65_534)).toMatch(/from user nobody.* 403$/));
  await eventually(async () => expect(await post(1)).toMatch(/ 200$/));
  expect(master.core.store.summary(JOB)?.user).toBe('daemon');
});

test("the parameter API needs a person's certificate and a token that reaches the job", async () => {
  const { ca, cert, key } = filesOf(folders.client);
  const as = (token: string) => {
    const environment = { MRONLINE_CA: ca, MRONLINE_CERT: cert, MRONLINE_KEY: key, MRONLINE_TOKEN: token };
    const client = createParameterClient({ master: grpcAddress(), environment });
    onTestFinished(() => client.close());
    return client;
  };
  await expect(as('').getConfigurableJobParameters(JOB)).rejects.toThrow('needs a valid token');
  await expect(as('viewer-secret').setJobParameters(JOB, { 'io.sort.factor': 20 })).rejects.toThrow('may only read');
  await expect(as('ann-secret').getConfigurableJobParameters(JOB)).rejects.toThrow('no record');
  await expect(as('operator-secret').setJobParameters(JOB, {})).rejects.toThrow('no values were given');
  const { path, requestSerialize, responseDeserialize } = ParameterServiceService.setJobParameters;
  const refusal = await new Promise((resolve) =>
    clientOf(identityOf('agent')).makeUnaryRequest(
      path,
      requestSerialize,
      responseDeserialize,
      { jobId: JOB, values: {} },
      resolve,
    ),
  );
  expect(String(refusal)).toContain('OU=mronline-client');
});

test('a stream ends when its token is revoked', async () => {
  const headers = { authorization: 'Bearer viewer-secret' };
  const request = get(`https://127.0.0.1:${master.http.port}/api/v1/telemetry`, {
    ca: identityOf('client').pem.ca,
    headers,
  });
  const [response] = await once(request, 'response');
  let events = '';
  response.on('data', (chunk: Buffer) => (events += chunk.toString()));
  await eventually(() => expect(events).toContain('"node":"worker"'));
  writeFileSync(join(folders.master, 'tokens'), tokenLine('operator', 'change'));
  await expect(once(response.resume(), 'end')).rejects.toThrow('aborted');
});
