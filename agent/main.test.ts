import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectBroadcasts } from '../shared/broadcast.js';
import { ATTEMPT, CONTAINER, eventually, JOB, taskArguments, temporaryDirectory } from './agent.fixture.js';
import { NatsServer, StandInMaster } from './servers.fixture.js';

const bundle = join(mkdtempSync(join(tmpdir(), 'mronline-bundle-')), 'agent.cjs');
beforeAll(() => build({ entryPoints: ['agent/main.ts'], bundle: true, platform: 'node', outfile: bundle }));
afterAll(() => rmSync(join(bundle, '..'), { recursive: true }));

const launch = (...flags: string[]) => launchAs(undefined, flags);

function launchAs(uid: number | undefined, flags: string[]) {
  const child = spawn('sh', ['-c', 'umask 077; exec "$@"', 'sh', process.execPath, bundle, ...flags], {
    uid,
    gid: uid,
    cwd: '/',
  });
  const agent = { child, log: '', exitCode: once(child, 'close').then(([code]) => code as number | null) };
  child.stderr.on('data', (chunk: Buffer) => (agent.log += chunk.toString()));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await agent.exitCode;
  });
  return agent;
}

async function setUp() {
  const [master, nats] = await Promise.all([new StandInMaster().start(), new NatsServer().start()]);
  onTestFinished(() => {
    master.stop();
    return nats.stop();
  });
  const directory = join(temporaryDirectory(), 'agent');
  const flags = ['--node', 'worker:8041', '--directory', directory, '--master', master.address, '--nats', nats.url];
  const pathOf = (name: string) => join(directory, 'jobs', JOB, `${name}.properties`);
  return { master, nats, directory, flags, pathOf, portFile: join(directory, 'relay.port') };
}

const fileNamed = (name: string) => ({
  node: '',
  jobId: JOB,
  name,
  revision: 1,
  properties: { 'mapreduce.task.io.sort.mb': '160' },
});

test('samples, writes files, relays and stops cleanly', async () => {
  const { master, nats, directory, flags, pathOf, portFile } = await setUp();
  const container = spawn('sh', ['-c', `read line # ${taskArguments(directory)}`]);
  onTestFinished(() => void container.kill());
  master.list = { files: [fileNamed('early')], runningJobIds: [JOB] };
  const broadcasts = connectBroadcasts({ url: nats.url });
  onTestFinished(broadcasts.close);
  master.broadcastKey = broadcasts.key;
  const agent = launch(...flags, '--container-log-dir', directory);

  await eventually(() => expect(readFileSync(pathOf('early'), 'utf8')).toContain('mapreduce.task.io.sort.mb=160\n'));
  const modes = [pathOf('early'), portFile, join(directory, 'jobs', JOB), directory].map(
    (path) => statSync(path).mode & 0o777,
  );
  expect(modes).toEqual([0o644, 0o644, 0o711, 0o755]);

  const host = await eventually(() => master.ticks.findLast((tick) => tick.host)!.host!);
  expect(host.cores).toBeGreaterThan(0);
  expect(host.memoryAvailableBytes).toBeLessThan(host.memoryTotalBytes);
  expect(master.ticks.at(-1)).toMatchObject({
    node: 'worker:8041',
    machine: expect.stringMatching(/^[\da-f-]{36}$/),
    containers: [{ containerId: CONTAINER, attemptId: ATTEMPT, childProcesses: 0 }],
  });

  const url = `http://127.0.0.1:${readFileSync(portFile, 'utf8').trim()}/v1/heartbeat`;
  await eventually(async () =>
    expect((await fetch(url, { method: 'POST', body: JSON.stringify({ jobId: JOB }) })).status).toBe(200),
  );
  expect(master.heartbeats[0]?.caller).toEqual({
    node: 'worker:8041',
    userId: process.getuid?.(),
    userName: userInfo().username,
  });

  await eventually(() => expect(agent.log).toContain('"peer":"nats"'));
  broadcasts.publish({ event: { $case: 'file', value: fileNamed('broadcast') } });
  await eventually(() => expect(existsSync(pathOf('broadcast'))).toBe(true));
  master.list = { files: [], runningJobIds: [] };
  broadcasts.publish({ event: { $case: 'endedJobId', value: JOB } });
  await eventually(() => expect(existsSync(join(directory, 'jobs', JOB))).toBe(false));

  agent.child.kill('SIGTERM');
  expect(await agent.exitCode).toBe(0);
  expect(existsSync(portFile)).toBe(false);
  expect(
    agent.log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg as string),
  ).toContain('Stopped');
});

test.runIf(process.getuid?.() === 0)("without root it serves another user's tasks, and checks itself", async () => {
  const { master, directory, flags, pathOf } = await setUp();
  for (const folder of [bundle, directory]) chmodSync(join(folder, '..'), 0o777);
  const asTask = { uid: 65_534, gid: 65_534, cwd: '/' };
  const container = spawn('sh', ['-c', `read line # ${taskArguments(directory)}`], asTask);
  onTestFinished(() => void container.kill());
  master.list = { files: [fileNamed('early')], runningJobIds: [JOB] };
  const check = () => launch('--check', '--directory', directory).exitCode;
  expect(await check()).toBe(1);
  launchAs(1, [...flags, '--container-log-dir', directory, '--hook-jar', join(directory, 'absent.jar')]);

  await eventually(() => expect(spawnSync('cat', [pathOf('early')], asTask).stdout.toString()).toContain('=160'));
  expect(spawnSync('ls', [join(directory, 'jobs', JOB)], asTask).status).not.toBe(0);
  const [sample] = await eventually(() => master.ticks.findLast((tick) => tick.containers.length > 0)!.containers);
  expect(sample).toMatchObject({ attemptId: ATTEMPT, readBytes: undefined });
  expect(sample?.rssBytes).toBeGreaterThan(0);
  expect(master.ticks.at(-1)?.health?.problems).toContainEqual(expect.stringContaining('absent.jar'));
  await eventually(async () => expect(await check()).toBe(0));
});

test('starts before its servers, and catches up when each arrives', async () => {
  const { master, nats, flags, pathOf, portFile } = await setUp();
  master.stop();
  await nats.stop();
  const agent = launch(...flags);
  await eventually(() => expect(agent.log).toContain('cannot be reached'));
  await eventually(() => expect(existsSync(portFile)).toBe(true));

  master.list = { files: [fileNamed('first')], runningJobIds: [JOB] };
  await master.start();
  await eventually(() => expect(existsSync(pathOf('first'))).toBe(true));
  await eventually(() => expect(master.ticks.at(-1)?.health?.problems).toEqual([expect.stringContaining('NATS')]));
  expect(master.ticks[0]?.sequence).toBe(1);

  master.list.files.push(fileNamed('second'));
  await nats.start();
  await eventually(() => expect(existsSync(pathOf('second'))).toBe(true));
  await eventually(() => expect(master.ticks.at(-1)?.health?.problems).toEqual([]));
});

test('hears a restarted master, whose key is new', async () => {
  const { master, nats, flags, pathOf } = await setUp();
  const agent = launch(...flags);
  await eventually(() => expect(agent.log).toContain('"peer":"nats"'));
  await eventually(() => expect(agent.log).toContain('"peer":"master"'));
  master.stop();
  const broadcasts = connectBroadcasts({ url: nats.url });
  onTestFinished(broadcasts.close);
  master.broadcastKey = broadcasts.key;
  master.list = { files: [fileNamed('listed')], runningJobIds: [JOB] };
  await master.start();
  await eventually(() => expect(existsSync(pathOf('listed'))).toBe(true));
  broadcasts.publish({ event: { $case: 'file', value: fileNamed('broadcast') } });
  await eventually(() => expect(existsSync(pathOf('broadcast'))).toBe(true));
});

test('refuses a second agent on a directory, but not the successor of a killed one', async () => {
  const { flags, portFile } = await setUp();
  const first = launch(...flags);
  const port = await eventually(() => readFileSync(portFile, 'utf8'));
  const second = launch(...flags);
  expect(await second.exitCode).toBe(2);
  expect(second.log).toMatch(/^mronline: --directory .* another agent is using it\n$/);
  expect(readFileSync(portFile, 'utf8')).toBe(port);

  first.child.kill('SIGKILL');
  await first.exitCode;
  const third = launch(...flags);
  await eventually(() => expect(third.log).toContain('Started'));
  expect(third.log).toContain(`"relayPort":${readFileSync(portFile, 'utf8').trim()},`);
  third.child.kill('SIGINT');
  expect(await third.exitCode).toBe(0);
});

test('a bad flag or an unusable folder gives one line and exit 2', async () => {
  const { flags, directory } = await setUp();
  writeFileSync(directory, '');
  for (const [extra, named] of [
    [['--nod'], '--nod'],
    [[], '--directory'],
    [['--procfs', directory], '--procfs'],
  ] as const) {
    const agent = launch(...flags, ...extra);
    expect(await agent.exitCode).toBe(2);
    expect(agent.log).toMatch(new RegExp(`^mronline: .*${named}.*\n$`));
  }
});
