import { expect, test } from 'vitest';
import { AttemptReport, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { taskIdOf } from '../../shared/mapreduce/ids.js';
import { detailOf } from './core.fixture.js';
import type { CoreOptions } from './core.js';
import { NODE, simulate, type SimulatedJob } from './simulated-job.fixture.js';

const attemptId = (job: SimulatedJob, index: number) =>
  `${taskIdOf(job.spec.id, 'map', index).replace('task', 'attempt')}_0`;

/** One more report, naming maps `from` up to `to`, each of 1024 MB for a second. */
function tell(job: SimulatedJob, state: string, from: number, to: number, finalState = '') {
  const last = job.core.jobs.find(job.spec.id)!.lastReport;
  const attempts = Array.from({ length: to - from }, (_, nth) =>
    AttemptReport.create({
      attemptId: attemptId(job, from + nth),
      state,
      containerMb: 1024,
      startMs: 1,
      finishMs: 1001,
    }),
  );
  job.core.jobs.report({ ...last, sequence: last.sequence + 1, attempts, finalState });
  job.core.commits.commit();
}

function started(options?: Partial<CoreOptions>) {
  const job = simulate({ maps: 5000 }, options);
  job.step();
  return job;
}

test('old successes leave memory, yet are stored, counted once and not taken for new', () => {
  const job = started();
  tell(job, 'FAILED', 0, 1);
  tell(job, 'SUCCEEDED', 1, 1000);
  tell(job, 'SUCCEEDED', 1000, 2000);
  tell(job, 'SUCCEEDED', 1, 1000);
  const { ended, latest } = job.core.jobs.find(job.spec.id)!.situation.progress[0]!;
  expect([ended.length, latest.size]).toEqual([2000, 2000]);
  // The first 20, the newest 256, and one record for all the rest.
  expect(new Set([...ended, ...latest.values()]).size).toBe(277);
  expect(ended[0]).toMatchObject({ id: attemptId(job, 0), state: 'failed' });

  job.core.jobs.taskReport(TaskReport.create({ attemptId: attemptId(job, 1), caller: { node: NODE }, elapsedMs: 5 }));
  tell(job, '', 0, 0, 'SUCCEEDED');
  const { attempts, taskGbSeconds } = detailOf(job.core, job.spec.id)!;
  expect([attempts.length, taskGbSeconds]).toEqual([2000, 2000]);
});

test('a large job is pruned over several turns', async () => {
  const job = started();
  const { store } = job.core;
  tell(job, 'SUCCEEDED', 0, 1200, 'SUCCEEDED');
  const pruning = store.prune({ days: 1, jobs: 0 }, job.clock.nowMs);
  expect(store.attempts(job.spec.id)).toHaveLength(700);
  await pruning;
  expect([store.summary(job.spec.id), store.attempts(job.spec.id)]).toEqual([undefined, []]);
});

test('a size that YARN never grants is given up, so the job ends', () => {
  const job = simulate({ maps: 8, nodeMb: 3072 });
  job.step();
  job.core.jobs.find(job.spec.id)!.takeUserValues(new Map([['map', { containerMb: 4096 }]]));
  const { state, decisions } = job.run();
  expect(state).toBe('SUCCEEDED');
  expect(decisions.filter(({ rule }) => rule === 'larger-not-granted')).toHaveLength(1);
});

test('a running attempt that reports leave out still ages, and keeps its samples', () => {
  const job = simulate({ maps: 2, cpuMs: () => 60_000 });
  job.run(() => job.running.some(({ doneMs }) => doneMs >= 20_000));
  const [attempt] = job.core.jobs.find(job.spec.id)!.situation.progress[0]!.running;
  expect(attempt).toMatchObject({ durationMs: 20_000, cpuCores: 1, peakRssMb: 260 });
});

test('on a large cluster, an ended attempt is stored at once and the totals a little later', () => {
  const job = started({ smallClusterNodes: 0 });
  const { store } = job.core;
  const stored = () => [store.attempts(job.spec.id).length, store.summary(job.spec.id)!.taskGbSeconds];
  tell(job, 'SUCCEEDED', 0, 3);
  expect(stored()).toEqual([3, 0]);
  job.clock.nowMs += 10_000;
  tell(job, '', 0, 0);
  expect(stored()).toEqual([3, 3]);
});

test("an ended attempt keeps its figures, and its container's record is let go", () => {
  const job = simulate({ maps: 12 }, { smallClusterNodes: 0 });
  job.run(() => job.tasks.map.succeeded >= 8);
  const first = job.core.jobs.find(job.spec.id)!.situation.progress[0]!.ended[0]!;
  expect(first).toMatchObject({ confirmed: true, heapIsProvisional: false, recentRssMb: [] });
  expect(first.peakRssMb).toBeGreaterThan(100);
  expect(job.core.nodes.usageOf(first.containerId)).toBeUndefined();
});

test('on a large cluster, whoever reads a running job gets its best settings as they are now', () => {
  const job = simulate({ maps: 12 }, { smallClusterNodes: 0 });
  const best = () => job.core.store.settings(job.spec.id)!.best.map;
  job.run(() => job.tasks.map.succeeded >= 4);
  expect(best()).toBeUndefined();
  job.core.jobs.flush(job.spec.id);
  expect(best()).toBeDefined();
});
