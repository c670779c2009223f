import { expect, test } from 'vitest';
import { JobReport } from '../../shared/generated/mronline/v1/hook.js';
import { describeJob, PLAIN_JOB } from '../engines/mapreduce/job.fixture.js';
import { testCore } from '../loop/core.fixture.js';
import { connectAgent } from './agent-stream.fixture.js';
import { serve } from './served-core.fixture.js';

const NODE = 'one:8041';
const UNDESCRIBED = JobReport.create({
  jobId: PLAIN_JOB.id,
  engine: 'mapreduce',
  sequence: 1,
  caller: { node: NODE },
  applicationMasterContainerId: `${PLAIN_JOB.id.replace('job', 'container')}_01_000001`,
});

async function connected() {
  const { core, clock } = testCore(undefined, { smallClusterNodes: 0 });
  return { core, clock, agent: await connectAgent((await serve(core)).master, NODE) };
}

test('batches and reports are acknowledged together at the next commit, and what brought nothing at once', async () => {
  const { core, agent } = await connected();
  agent.send({ sequence: 1 });
  agent.send({ sequence: 2 });
  const described = agent.relay({ ...UNDESCRIBED, description: describeJob({ maps: 1, reduces: 0 }) });
  const refused = await agent.relay({ ...UNDESCRIBED, caller: { node: 'other:8041', userId: 0 } });
  expect(refused).toMatchObject({ receipt: undefined, refusal: 'a stream speaks for one node' });
  const acknowledged = () => agent.responses.map(({ sequence, outcomes }) => [sequence, outcomes.map(({ id }) => id)]);
  expect(acknowledged().slice(1)).toEqual([[0, [2]]]);
  core.commits.commit();
  expect((await described).receipt).toEqual({ descriptionWanted: undefined });
  expect(acknowledged().slice(2)).toEqual([[2, [1]]]);
});

test('each answer tells an agent whether it is watched', async () => {
  const { core, clock, agent } = await connected();
  async function isWatched() {
    expect((await agent.relay(UNDESCRIBED)).receipt!.descriptionWanted).toBeDefined();
    return agent.responses.at(-1)!.watched;
  }
  expect(await isWatched()).toBe(false);
  core.watchList.watch([NODE], clock.nowMs);
  expect(await isWatched()).toBe(true);
  clock.nowMs += 15_000;
  expect(await isWatched()).toBe(false);
});
