import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { HostSample } from '../../shared/generated/mronline/v1/telemetry.js';
import { quietProblems } from '../agent.fixture.js';
import { openProcfs } from './procfs.js';
import { createTicks } from './ticks.js';

async function twelveTicks(sampleHost: () => Promise<HostSample>, pids = (): number[] => []) {
  const procfs = { ...openProcfs('/proc'), pids };
  const problems = quietProblems();
  const takeTick = createTicks({ procfs, sampleHost, problems });
  const ticks = [];
  while (ticks.length < 12) ticks.push(await setImmediate(takeTick()));
  return { ticks, problems: problems.current() };
}

test('sends the host every fifth tick, never its baseline, and whatever happens to the containers', async () => {
  let readings = 0;
  const { ticks, problems } = await twelveTicks(
    () => Promise.resolve(HostSample.create({ cores: ++readings })),
    () => {
      throw new Error('too many open files');
    },
  );
  expect(ticks.flatMap(({ host }, at) => (host ? [[at + 1, host.cores]] : []))).toEqual([
    [3, 2],
    [8, 3],
  ]);
  expect(problems).toEqual(['Containers could not be read: too many open files']);
});

test('a host reading that hangs is reported, and not piled upon', async () => {
  let readings = 0;
  const { problems } = await twelveTicks(() => new Promise(() => readings++));
  expect(readings).toBe(1);
  expect(problems).toEqual([expect.stringContaining('host')]);
});
