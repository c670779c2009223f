import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { expect, onTestFinished, test } from 'vitest';
import { Policy } from '../../shared/generated/mronline/v1/hook.js';
import { ATTEMPT, eventually, JOB, quietProblems, temporaryDirectory } from '../agent.fixture.js';
import { createMasterClient } from '../master-client.js';
import { StandInMaster } from '../servers.fixture.js';
import { type RelayOptions, startRelay } from './relay.js';

const HEARTBEAT = JSON.stringify({ jobId: JOB, caller: { node: 'elsewhere', userId: 4321 } });
const RAW_HEARTBEAT = `POST /v1/heartbeat HTTP/1.1\r\nContent-Length: ${HEARTBEAT.length}\r\n\r\n${HEARTBEAT}`;

async function setUp(options: Partial<RelayOptions> = {}) {
  const master = await new StandInMaster().start();
  const client = createMasterClient(master.address);
  await new Promise((resolve) => client.waitForReady(Infinity, resolve));
  const defaults = {
    node: 'worker:8041',
    client,
    procfsRoot: '/proc',
    masterSilent: () => false,
    state: () => ({ master: true, nats: true, diskFull: false }),
  };
  const relay = await startRelay({ ...defaults, problems: quietProblems(), ...options });
  onTestFinished(() => {
    relay.close();
    client.close();
    master.stop();
  });
  const post = async (path: string, body: string, method = 'POST') => {
    const response = await fetch(`http://127.0.0.1:${relay.port}${path}`, { method, body });
    return { status: response.status, json: await response.json() };
  };
  return { master, port: relay.port, post };
}

async function exchange(socket: Socket, request: string) {
  socket.write(request);
  return String((await once(socket, 'data'))[0]);
}

// On a busy machine one call may miss the relay's deadline, so those that must succeed are repeated.

test.each(['127.0.0.1', '::ffff:127.0.0.1'])(
  'answers a bare socket to %s with a length, and keeps it open',
  async (host) => {
    const { master, port } = await setUp();
    master.plan = Policy.create({ plans: [{ slots: [] }], avoidedHosts: ['nœud'] });
    const socket = connect(port, host);
    for (let call = 0; call < 2; call++) {
      await eventually(async () =>
        expect(await exchange(socket, RAW_HEARTBEAT)).toMatch(
          /^HTTP\/1.1 200.*Content-Length: 39\r.*timeout=60\r\n\r\n\{"plans":\[\{\}\],"avoidedHosts":\["nœud"\]\}$/s,
        ),
      );
    }
    expect(master.heartbeats[0]?.caller).toEqual({ node: 'worker:8041', userId: process.getuid?.() });
  },
);

test.runIf(process.getuid?.() === 0)("names another user's process by its own id", async () => {
  const { master, port } = await setUp();
  const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; printf %s "$0" >&3; read line <&3`;
  await eventually(async () => {
    await once(spawn('bash', ['-c', script, RAW_HEARTBEAT], { uid: 65_534, cwd: '/', stdio: 'ignore' }), 'exit');
    expect(master.heartbeats[0]?.caller?.userId).toBe(65_534);
  });
});

test('refuses a socket with no owner, and looks an owner up once a connection', async () => {
  const procfsRoot = temporaryDirectory();
  const { master, port } = await setUp({ procfsRoot });
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  const end = (number = 0) => `0100007F:${number.toString(16).toUpperCase().padStart(4, '0')}`;
  const row = (ends: string, userId: number, inode: number) => `  1: ${ends} 01 0:0 00:0 0 ${userId}    0 ${inode} 1\n`;
  const theirs = `${end(socket.localPort)} ${end(port)}`;
  const others = row(`${end(port)} ${end(socket.localPort)}`, 7, 70) + row(theirs, 0, 0);
  mkdirSync(join(procfsRoot, 'net'));

  writeFileSync(join(procfsRoot, 'net/tcp'), others);
  expect(await exchange(socket, RAW_HEARTBEAT)).toContain(' 403 ');
  writeFileSync(join(procfsRoot, 'net/tcp'), others + row(theirs, 1001, 71));
  await exchange(socket, RAW_HEARTBEAT);
  rmSync(join(procfsRoot, 'net/tcp'));
  await eventually(async () => expect(await exchange(socket, RAW_HEARTBEAT)).toContain(' 200 '));
  expect(master.heartbeats.at(-1)?.caller?.userId).toBe(1001);
});

test('relays a task report, and a heartbeat far over the usual 4 MB of gRPC', async () => {
  const { master, post } = await setUp();
  const report = JSON.stringify({ attemptId: ATTEMPT, liveHeapBytes: '5000000000', partitionBytes: [1, 2] });
  await eventually(async () => expect(await post('/v1/task-report', report)).toEqual({ status: 200, json: {} }));
  expect(master.reports[0]).toMatchObject({ liveHeapBytes: 5e9, partitionBytes: [1, 2] });
  const attempts = Array.from({ length: 3000 }, () => ({ attemptId: ATTEMPT, diagnostics: 'x'.repeat(2000) }));
  await post('/v1/heartbeat', JSON.stringify({ jobId: JOB, attempts }));
  await eventually(() => expect(master.heartbeats[0]?.attempts).toHaveLength(3000));
});

test.runIf(process.getuid?.() === 0)('a user who floods is refused, and another user is not', async () => {
  const { master, post, port } = await setUp({ callUnits: { perSecond: 0.001, burst: 2 } });
  for (let call = 0; call < 2; call++) await post('/v1/heartbeat', HEARTBEAT);
  expect((await post('/v1/heartbeat', HEARTBEAT)).status).toBe(429);
  const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; printf %s "$0" >&3; read line <&3`;
  await once(spawn('bash', ['-c', script, RAW_HEARTBEAT], { uid: 65_534, cwd: '/', stdio: 'ignore' }), 'exit');
  await eventually(() => expect(master.heartbeats.map(({ caller }) => caller?.userId)).toContain(65_534));
});

test('refuses bad requests without troubling the master', async () => {
  const { master, post, port } = await setUp();
  for (const body of ['', '{', 'null', '[]', '{"jobId":"x"}', `{"jobId":"${JOB}","sequence":"soon"}`]) {
    expect(await post('/v1/heartbeat', body)).toEqual({
      status: 400,
      json: { error: expect.stringContaining('body') },
    });
  }
  expect((await post('/v2/heartbeat', HEARTBEAT)).status).toBe(404);
  expect((await post('/v1/heartbeat', HEARTBEAT, 'PUT')).status).toBe(405);
  const announced = `POST /v1/heartbeat HTTP/1.1\r\nContent-Length: ${2 ** 26 + 1}\r\n\r\n`;
  expect(await exchange(connect(port, '127.0.0.1'), announced)).toMatch(/ 413 .*64 MB/s);
  const chunked = `POST /v1/task-report HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n200001\r\n${' '.repeat(2 ** 21 + 1)}`;
  expect(await exchange(connect(port, '127.0.0.1'), chunked)).toMatch(/ 413 .*2.0 MB/s);
  expect(master.heartbeats).toEqual([]);
});

test("passes on the master's refusal, and answers 503 while it is frozen or away", async () => {
  let silent = true;
  const { master, post } = await setUp({ masterSilent: () => silent });
  const beat = () => post('/v1/heartbeat', HEARTBEAT);
  expect((await beat()).status).toBe(503);
  expect(master.heartbeats).toEqual([]);
  silent = false;

  master.refusal = { code: status.PERMISSION_DENIED, details: 'not your job' };
  await eventually(async () =>
    expect(await beat()).toEqual({ status: 403, json: { error: expect.stringContaining('not your job') } }),
  );
  master.refusal = undefined;
  master.frozen = true;
  expect(await beat()).toEqual({ status: 503, json: { error: expect.stringContaining('DEADLINE_EXCEEDED') } });
  master.frozen = false;
  master.stop();
  await eventually(async () =>
    expect(await beat()).toEqual({ status: 503, json: { error: expect.stringContaining('UNAVAILABLE') } }),
  );
  await master.start();
  await eventually(async () => expect((await beat()).status).toBe(200));
});
