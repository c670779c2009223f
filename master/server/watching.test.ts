import { expect, onTestFinished, test, vi } from 'vitest';
import { commandsOf } from '../cli/in-process.fixture.js';
import { register } from '../cli/top.js';
import { testCore } from '../loop/core.fixture.js';
import { NODE, SimulatedJob } from '../loop/simulated-job.fixture.js';
import { reportNode, serveHttp } from './http.fixture.js';

const IDLE = 'idle:8041';
const mronline = commandsOf(register);

/** A large cluster with an idle node, and a job on another. */
async function largeCluster() {
  const master = await serveHttp(testCore(undefined, { smallClusterNodes: 0 }));
  const { core, clock } = master;
  const job = new SimulatedJob(core, {}, clock);
  job.run(({ running }) => running.some(({ ranMs }) => ranMs > 6000));
  reportNode(core, IDLE);
  core.jobs.planChanged();
  return { ...master, job, watched: () => [IDLE, NODE].filter((node) => core.watchList.has(node, clock.nowMs)) };
}

test.each([
  ['nodes', []],
  ['nodes?watch=true', [IDLE, NODE]],
  [`nodes?watch=true&node=${IDLE}`, [IDLE]],
  ['nodes?watch=true&node=unknown', []],
  ['pages/cluster', [NODE]],
  ['pages/jobs/job_1800000000000_0001', [NODE]],
  ['jobs/job_1800000000000_0001', []],
])('after a call of %s, the agents of %j send each second for a while', async (path, nodes) => {
  const { get, clock, watched } = await largeCluster();
  expect(await get(path)).not.toHaveProperty('error');
  expect(watched()).toEqual(nodes);
  clock.nowMs += 15_000;
  expect(watched()).toEqual([]);
});

test("a job's page gets it a pass, so that the page shows the newest samples", async () => {
  const { get, core, job } = await largeCluster();
  await get(`pages/jobs/${job.spec.id}`);
  expect(core.jobs.changedCount).toBe(1);
});

test('a stream of telemetry keeps its node watched for as long as it is open', async () => {
  const { url, clock, watched } = await largeCluster();
  const response = await fetch(`${url}/api/v1/telemetry?node=${IDLE}`);
  expect(watched()).toEqual([IDLE]);
  clock.nowMs += 60_000;
  await expect.poll(watched, { timeout: 20_000 }).toEqual([IDLE]);
  await response.body!.cancel();
});

test('`top --node` shows one node, refuses an unknown one, and watches nothing when it prints once', async () => {
  const { url, watched } = await largeCluster();
  const top = (...flags: string[]) => mronline('top', '--url', url, ...flags);
  expect(JSON.parse((await top('--node', IDLE, '--json')).stdout)).toMatchObject({ nodes: [{ node: IDLE }] });
  const { stdout } = await top('--node', NODE, '--once');
  expect(stdout).toMatch(/attempt_\S+_m_000000_0 +node-1:8041/);
  expect(stdout).not.toContain(IDLE);
  await expect(top('--node', 'unknown', '--once')).rejects.toMatchObject({
    code: 'not-found',
    message: expect.stringContaining('no agent has reported as unknown'),
  });
  expect(watched()).toEqual([]);
});

test('`top` on a terminal watches what it shows', async () => {
  const { url, core, watched } = await largeCluster();
  const { isTTY } = process.stdout;
  process.stdout.isTTY = true;
  onTestFinished(() => void (process.stdout.isTTY = isTTY));
  // It runs until its node is gone.
  const readings = core.nodes.readings.bind(core.nodes);
  vi.spyOn(core.nodes, 'readings')
    .mockImplementationOnce(readings)
    .mockImplementation((nowMs) => readings(nowMs, 'gone'));
  await expect(mronline('top', '--url', url, '--node', IDLE)).rejects.toThrow('no agent has reported');
  expect(watched()).toEqual([IDLE]);
});
