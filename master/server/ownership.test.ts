import { expect, test, vi } from 'vitest';
import { JobReport, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { Ownership } from './ownership.js';

const JOB = 'job_1800000000000_0001';
const containerOf = (attempt: number, jobId = JOB) => `${jobId.replace('job', 'container')}_0${attempt}_000001`;
const agent = { covers: () => false, payer: String };

function setUp(containerUsers: string[] = []) {
  const clock = { nowMs: 0 };
  const lookUp = vi.fn(() =>
    Promise.resolve({ owner: 'ann', applicationMaster: { containerId: containerOf(1), address: 'one:8042' } }),
  );
  const warn = vi.fn();
  const ownership = new Ownership({ lookUp, containerUsers, now: () => clock.nowMs, log: { warn } });
  const beat = (userName?: string, { node = 'one:8041', attempt = 1, jobId = JOB } = {}) => {
    const caller = { node, userName, userId: userName?.length };
    const fields = {
      jobId,
      caller,
      applicationMasterContainerId: containerOf(attempt, jobId),
      description: { user: 'bob' },
    };
    return ownership.admitJobReport(JobReport.create(fields), agent);
  };
  return { clock, lookUp, warn, ownership, beat };
}

test('being first gains nothing, and the user is the one that YARN names', async () => {
  const { beat, lookUp, ownership } = setUp();
  await expect(beat('mallory')).rejects.toThrow("neither the job's owner");
  await expect(beat(undefined)).rejects.toThrow('has no name');
  await expect(beat('ann', { node: 'two:8041' })).rejects.toThrow('runs on one');
  await expect(beat('ann', { attempt: 2 })).rejects.toThrow('another container');
  expect((await beat('ann')).description?.user).toBe('ann');
  expect(lookUp).toHaveBeenCalledTimes(1);

  const report = (userName: string, node: string) =>
    ownership.admitTaskReport(JOB, TaskReport.create({ caller: { node, userName, userId: 77 } }), agent, 'two:8041');
  expect(report('mallory', 'two')).toBeUndefined();
  expect(report('ann', 'one')).toBeUndefined();
  expect(report('ann', 'two')?.caller?.userId).toBe((await beat('ann')).caller?.userId);
});

test("the containers' account speaks for the owner, and a new ApplicationMaster replaces the old", async () => {
  const { beat, lookUp, clock } = setUp(['yarn']);
  expect((await beat('yarn')).description?.user).toBe('ann');
  lookUp.mockResolvedValue({ owner: 'ann', applicationMaster: { containerId: containerOf(2), address: 'two:8042' } });
  clock.nowMs += 5000;
  await beat('yarn', { attempt: 2, node: 'two' });
  await expect(beat('yarn')).rejects.toThrow('another container');
});

test('without the ResourceManager a known job goes on, and a new one waits with one line in the log', async () => {
  const { beat, lookUp, clock, warn } = setUp();
  await beat('ann');
  lookUp.mockRejectedValue(new Error('it is away'));
  for (let round = 0; round < 3; round++) {
    clock.nowMs += 5000;
    await expect(beat('ann', { jobId: 'job_1800000000000_0002' })).rejects.toThrow('it is away');
    await beat('ann');
  }
  expect(warn.mock.calls).toEqual([[expect.anything(), expect.stringMatching(/runs untuned.*it is away/)]]);
});

test("one user's made-up jobs neither load the ResourceManager nor shut another out", async () => {
  const { beat, lookUp } = setUp();
  for (let number = 1000; number < 1400; number++) await beat('mallory', { jobId: `job_1_${number}` }).catch(String);
  expect(lookUp.mock.calls.length).toBeLessThan(310);
  await beat('ann');
});
