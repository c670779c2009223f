import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectBroadcasts, subjectOf } from '../shared/broadcast.js';
import { Policy } from '../shared/generated/mronline/v1/policy.js';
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
  const portFile = join(directory, 'relay.port');
  const broadcasts = connectBroadcasts({ url: nats.url });
  onTestFinished(broadcasts.close);
  async function publish(sealed: Uint8Array) {
    await eventually(() => expect([master.hearsNats, broadcasts.connected()]).toEqual([true, true]));
    broadcasts.publish(subjectOf('worker:8041'), sealed);
  }
  const post = (path: string, body: object) =>
    fetch(`http://127.0.0.1:${readFileSync(portFile, 'utf8').trim()}${path}`, {
      method: 'POST',
      body: JSON.stringify(body),
    });
  const greeted = (times = 1) => eventually(() => expect(master.greetings).toHaveLength(times));
  const written = (name: string) => eventually(() => expect(existsSync(pathOf(name))).toBe(true));
  return { master, nats, directory, flags, pathOf, portFile, publish, post, greeted, written };
}

const fileNamed = (name: string) => ({
  $case: 'file' as const,
  value: { jobId: JOB, name, revision: 1, properties: { 'mapreduce.task.io.sort.mb': '160' } },
});

const policyNumbered = (version: number) => ({
  $case: 'policy' as const,
  value: { applicationMasterContainerId: CONTAINER, userId: userInfo().uid, policy: Policy.create({ version }) },
});

test('samples, writes files, relays and stops cleanly', async () => {
  const { master, directory, flags, pathOf, portFile, publish, post, greeted, written } = await setUp();
  const container = spawn('sh', ['-c', `read line # ${taskArguments(directory)}`]);
  onTestFinished(() => void container.kill());
  master.watched = true;
  const agent = launch(...flags, '--container-log-dir', directory);
  await greeted();
  master.deliver(fileNamed('early'));

  await eventually(() => expect(readFileSync(pathOf('early'), 'utf8')).toContain('mapreduce.task.io.sort.mb=160\n'));
  const modes = [pathOf('early'), portFile, join(directory, 'jobs', JOB), directory].map(
    (path) => statSync(path).mode & 0o777,
  );
  expect(modes).toEqual([0o644, 0o644, 0o711, 0o755]);

  const host = await eventually(() => master.batches.findLast((batch) => batch.host)!.host!);
  expect(host.cores).toBeGreaterThan(0);
  expect(host.memoryAvailableBytes).toBeLessThan(host.memoryTotalBytes);
  expect(master.greetings).toMatchObject([{ node: 'worker:8041', machine: expect.stringMatching(/^[\da-f-]{36}$/) }]);
  expect(master.batches.at(-1)?.containers).toMatchObject([
    { containerId: CONTAINER, attemptId: ATTEMPT, hasChildProcesses: false },
  ]);

  expect((await post('/v1/job-report', { jobId: JOB })).status).toBe(200);
  expect((await post('/v1/task-report', { attemptId: ATTEMPT })).status).toBe(200);
  const caller = { node: 'worker:8041', userId: process.getuid?.(), userName: userInfo().username };
  expect(master.jobReports[0]?.caller).toEqual(caller);
  await eventually(() => expect(master.batches.flatMap(({ taskReports }) => taskReports)).toMatchObject([{ caller }]));

  await publish(master.seal(fileNamed('published')));
  await written('published');
  await publish(master.seal(policyNumbered(7)));
  expect(await (await post('/v1/policy', { containerId: CONTAINER, version: 0 })).json()).toEqual({ version: 7 });
  await publish(master.seal({ $case: 'endedJobId', value: JOB }));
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
  const { master, directory, flags, pathOf, greeted } = await setUp();
  for (const folder of [bundle, directory]) chmodSync(join(folder, '..'), 0o777);
  const asTask = { uid: 65_534, gid: 65_534, cwd: '/' };
  const container = spawn('sh', ['-c', `read line # ${taskArguments(directory)}`], asTask);
  onTestFinished(() => void container.kill());
  master.watched = true;
  const check = () => launch('--check', '--directory', directory).exitCode;
  expect(await check()).toBe(1);
  launchAs(1, [...flags, '--container-log-dir', directory, '--hook-jar', join(directory, 'absent.jar')]);
  await greeted();
  master.deliver(fileNamed('early'));

  await eventually(() => expect(spawnSync('cat', [pathOf('early')], asTask).stdout.toString()).toContain('=160'));
  expect(spawnSync('ls', [join(directory, 'jobs', JOB)], asTask).status).not.toBe(0);
  const [sample] = await eventually(() => master.batches.findLast((batch) => batch.containers.length > 0)!.containers);
  expect(sample).toMatchObject({ attemptId: ATTEMPT, readBytesPerSecond: undefined });
  expect(sample?.rssMb[0]).toBeGreaterThan(0);
  expect(master.batches.at(-1)?.health?.problems).toContainEqual(expect.stringContaining('absent.jar'));
  await eventually(async () => expect(await check()).toBe(0));
});

test('starts before its servers, and takes files and policies over the stream until NATS arrives', async () => {
  const { master, nats, flags, portFile, publish, post, greeted, written } = await setUp();
  master.stop();
  await nats.stop();
  const agent = launch(...flags);
  await eventually(() => expect(agent.log).toContain('cannot be reached'));
  await eventually(() => expect(existsSync(portFile)).toBe(true));

  master.watched = true;
  await master.start();
  await greeted();
  master.deliver(fileNamed('first'));
  master.deliver(policyNumbered(1));
  await written('first');
  expect(await (await post('/v1/policy', { containerId: CONTAINER, version: 0 })).json()).toEqual({ version: 1 });
  await eventually(() => expect(master.batches.at(-1)?.health?.problems).toEqual([expect.stringContaining('NATS')]));
  expect([master.batches[0]?.sequence, master.hearsNats]).toEqual([1, false]);

  await nats.start();
  await publish(master.seal(fileNamed('second')));
  await written('second');
  await eventually(() => expect(master.batches.at(-1)?.health?.problems).toEqual([]));
  await nats.stop();
  await eventually(() => expect(master.hearsNats).toBe(false));
});

test("opens only what is sealed for its present stream, and follows a restarted master's numbers", async () => {
  const { master, flags, pathOf, publish, post, greeted, written } = await setUp();
  launch(...flags);
  await greeted();
  await publish(master.seal(policyNumbered(9)));
  await (await post('/v1/policy', { containerId: CONTAINER, version: 0 })).json();
  const forAnotherStream = master.seal(fileNamed('foreign'));
  master.stop();
  await master.start();
  await greeted(2);
  expect(master.greetings[1]?.health?.problems).toEqual([]);

  const ending = master.seal({ $case: 'endedJobId', value: JOB });
  for (const sealed of [
    ending,
    master.seal(fileNamed('own')),
    ending,
    forAnotherStream,
    master.seal(policyNumbered(1)),
  ])
    await publish(sealed);
  expect(await (await post('/v1/policy', { containerId: CONTAINER, version: 9 })).json()).toEqual({ version: 1 });
  await written('own');
  expect(existsSync(pathOf('foreign'))).toBe(false);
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
