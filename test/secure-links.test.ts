import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { get } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Metadata, status } from '@grpc/grpc-js';
import { connect } from 'nats';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../agent/agent.fixture.js';
import { startAgent } from '../agent/agent.js';
import { checkAgent } from '../agent/check.js';
import { type AgentSettings, parseFlags } from '../agent/flags.js';
import { callMaster, createMasterClient } from '../agent/master-client.js';
import { NatsServer } from '../agent/servers.fixture.js';
import { type Master, type MasterOptions, startMaster } from '../master/server/daemon.js';
import { connectBroadcasts } from '../shared/broadcast.js';
import { askMaster } from '../shared/client/ask-master.js';
import { createParameterClient } from '../shared/client/parameter-client.js';
import { TestAuthority, tokenLine } from '../shared/credentials.fixture.js';
import { type Role, readCredentials, readTlsIdentity } from '../shared/credentials.js';
import { JobReport, HookServiceService } from '../shared/generated/mronline/v1/hook.js';
import { ParameterServiceService } from '../shared/generated/mronline/v1/parameters.js';
import { TaskFileServiceService } from '../shared/generated/mronline/v1/delivery.js';
import { StreamSamplesRequest, TelemetryServiceService } from '../shared/generated/mronline/v1/telemetry.js';
import { RELEASE } from '../shared/release.js';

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
  const file = (name: string) => ({
    event: { $case: 'file' as const, value: { jobId: 'job_1_0001', name, node: '', revision: 1, properties: {} } },
  });
  const exists = (name: string) => existsSync(join(directory, 'jobs', 'job_1_0001', `${name}.properties`));
  rogue.publish(file('rogue'));
  await eventually(() => expect(problems.join()).toMatch(/PERMISSIONS/i));
  // The agent hears nothing until the master's key has reached it.
  await eventually(() => {
    master.core.broadcasts.publish(file('master'));
    expect(exists('master')).toBe(true);
  });
  expect(exists('rogue')).toBe(false);

  // An agent's certificate for the right host does not make a NATS server.
  const { cert, key } = filesOf(authority.issue('agent'));
  const impostor = await new NatsServer().start('--tls', '--tlscert', cert, '--tlskey', key);
  onTestFinished(() => impostor.stop());
  const url = impostor.url;
  onTestFinished(connectBroadcasts({ url, credentials, onProblem: (problem) => problems.push(problem) }).close);
  await eventually(() => expect(problems.join()).toContain('lacks OU=mronline-nats'));
});

test("agents' services need an agent's certificate, for the node it names", async () => {
  const list = (identity?: ReturnType<typeof identityOf>) =>
    callMaster(clientOf(identity), TaskFileServiceService.listTaskFiles, Buffer.alloc(0), 30_000);
  const { pem, ...foreign } = readCredentials(stranger.issue('agent', 'worker'), 'agent', Date.now());
  await expect(list()).rejects.toMatchObject({ code: status.UNAVAILABLE });
  await expect(list({ ...foreign, pem: { ...pem, ca: identityOf('agent').pem.ca } })).rejects.toThrow();
  await expect(list(identityOf('client'))).rejects.toMatchObject({ code: status.PERMISSION_DENIED });

  const client = clientOf(identityOf('agent'));
  const { heartbeat } = HookServiceService;
  const request = heartbeat.requestSerialize(JobReport.create({ jobId: JOB, caller: { node: 'other:8041' } }));
  await expect(callMaster(client, heartbeat, request, 30_000)).rejects.toThrow('is not for "other:8041"');
  await expect(callMaster(client, heartbeat, Buffer.from([255, 255]), 30_000)).rejects.toThrow(/deserializ/i);
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  const stream = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, new Metadata());
  stream.resume().write(StreamSamplesRequest.create({ node: 'other:8041', timeMs: 1 }));
  expect((await once(stream, 'error'))[0]).toMatchObject({ code: status.PERMISSION_DENIED });
  await checkAgent(directory);
});

test('a flooding stream is slowed, and the other nodes are still heard', async () => {
  const { path, requestSerialize, responseDeserialize } = TelemetryServiceService.streamSamples;
  const stream = clientOf(identityOf('agent')).makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  let taken = 0;
  stream.on('data', () => taken++).on('error', () => undefined);
  const containers = Array.from({ length: 1000 }, (_, index) => ({ containerId: `c${index}` }));
  const tick = StreamSamplesRequest.create({ node: 'worker:9', timeMs: 1, containers });
  const startMs = Date.now();
  for (let sent = 0; sent < 120; sent++) stream.write(tick);
  await eventually(() => expect(lines.join('')).toContain('is being slowed'));
  await checkAgent(directory);
  // Each costs 11 units, of 600 at once and 60 a second.
  expect(taken).toBeLessThanOrEqual((600 + 0.06 * (Date.now() - startMs)) / 11 + 2);
  stream.cancel();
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
    return (await promisify(execFile)('curl', [...flags, `http://127.0.0.1:${port}/v1/heartbeat`], { uid, cwd: '/' }))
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
  const asAgent = callMaster(
    clientOf(identityOf('agent')),
    ParameterServiceService.setJobParameters,
    Buffer.alloc(0),
    30_000,
  );
  await expect(asAgent).rejects.toThrow('OU=mronline-client');
});

test('a stream ends when its token is revoked', async () => {
  const headers = { authorization: 'Bearer viewer-secret' };
  const request = get(`https://127.0.0.1:${master.http.port}/api/v1/telemetry`, {
    ca: identityOf('client').pem.ca,
    headers,
  });
  const [response] = await once(request, 'response');
  expect(String(await once(response, 'data'))).toContain('"node":"worker"');
  writeFileSync(join(folders.master, 'tokens'), tokenLine('operator', 'change'));
  await expect(once(response.resume(), 'end')).rejects.toThrow('aborted');
});
