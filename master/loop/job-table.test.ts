import { expect, test } from 'vitest';
import { JobReport } from '../../shared/generated/mronline/v1/hook.js';
import { detailOf, restarted } from './core.fixture.js';
import { simulate } from './simulated-job.fixture.js';

test('a restarted master takes the job up again, and its record stays whole', () => {
  const job = simulate({ maps: 24 });
  const before = job.run(({ launched }) => launched.length > 10);
  job.core = restarted(job.core);

  const after = job.run();
  expect(after.attempts).toHaveLength(26);
  expect(after.attempts[0]).toEqual(before.attempts[0]);
  expect(job.launched.at(-3)!.settings).toMatchObject({ sortMb: 160, containerMb: 512 });
  expect(after.decisions.filter(({ rule }) => rule === 'heartbeat')).toHaveLength(1);
});

test('a size is told again only when it changes, whatever is measured and though the master restarts', () => {
  const outsideHeapMb = ({ index }) => (index < 20 ? 130 + index : 330);
  const job = simulate({ maps: 32, outsideHeapMb });
  job.run(({ launched }) => launched.length > 10);
  job.core = restarted(job.core);
  const told = job.run().decisions.filter(({ rule, taskType }) => rule === 'container-size' && taskType === 'map');
  const sizes = told.map(({ message }) => /^New maps start with containers of (\d+) MB/.exec(message)![1]);
  expect(sizes[0]).toBe('512');
  expect(sizes.length).toBeGreaterThan(1);
  expect(sizes).toEqual([...new Set(sizes)]);
  expect(told[0]).not.toHaveProperty('gist');
});

test('a restarted master does not list an earlier death again', () => {
  const job = simulate({
    maps: 24,
    failsWith: ({ index, attempt }) => (index === 5 && attempt === 0 ? 'Exit code: 134' : undefined),
  });
  const deathsIn = ({ decisions }) => decisions.filter(({ rule }) => rule === 'forgiven');
  expect(deathsIn(job.run(({ launched }) => launched.length > 16))).toHaveLength(1);
  job.core = restarted(job.core);
  expect(deathsIn(job.run())).toHaveLength(1);
});

test('a store that cannot be written does not stop tuning, and catches up later', () => {
  const job = simulate();
  job.core.database.pragma('query_only = ON');
  job.run(({ launched }) => launched.length > 8);
  expect(job.launched.at(-1)!.settings.containerMb).toBe(512);
  job.core.database.pragma('query_only = OFF');
  expect(job.run().attempts).toHaveLength(18);
});

test("late reports, another user's, and made-up ids are refused", () => {
  const job = simulate();
  job.run(({ launched }) => launched.length > 0);
  const last = job.core.jobs.find(job.spec.id)!.lastReport;
  const send = (change: object) => () => job.core.jobs.report(JobReport.create({ ...last, ...change }));
  expect(send({})).toThrow(/late or repeated/);
  expect(send({ sequence: 999, caller: { userId: 1234 } })).toThrow(/belongs to another user/);
  expect(send({ jobId: '../etc' })).toThrow(/not a job id/);
});

test('a job whose ApplicationMaster falls silent is closed as unknown', () => {
  const job = simulate();
  job.run(({ launched }) => launched.length > 0);
  job.core.jobs.sweep(job.clock.nowMs + 121_000);
  expect(detailOf(job.core, job.spec.id)!.state).toBe('UNKNOWN');
  expect(job.core.jobs.find(job.spec.id)).toBeUndefined();
});

test('retention drops old jobs with all their rows, but never a running one', async () => {
  const job = simulate();
  const { store } = job.core;
  const later = job.clock.nowMs + 3 * 24 * 3600_000;
  job.run(({ launched }) => launched.length > 6);
  await store.prune({ days: 2, jobs: 10 }, later);
  expect(store.summary(job.spec.id)).toBeDefined();
  job.run();
  await store.prune({ days: 2, jobs: 10 }, later);
  expect([store.summary(job.spec.id), store.attempts(job.spec.id), store.decisions(job.spec.id)]).toEqual([
    undefined,
    [],
    [],
  ]);
});
