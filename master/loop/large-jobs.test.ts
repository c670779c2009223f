import { expect, test } from 'vitest';
import { AttemptReport, TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { taskIdOf } from '../../shared/mapreduce/ids.js';
import { listedBy } from '../configurator/task-files.fixture.js';
import { simulate, SimulatedJob } from './simulated-job.fixture.js';
import { Throttle } from './throttle.js';

const attemptId = (job: SimulatedJob, index: number) =>
  `${taskIdOf(job.spec.id, 'map', index).replace('task', 'attempt')}_0`;

/** One more heartbeat, naming maps `from` up to `to`, each of 1024 MB for a second. */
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
  return job.core.jobs.heartbeat({ ...last, sequence: last.sequence + 1, attempts, finalState });
}

function started() {
  const job = simulate({ maps: 5000 });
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
  // The failure, the newest 512, and one record for all the rest.
  expect(new Set([...ended, ...latest.values()]).size).toBe(514);
  expect(ended[0]).toMatchObject({ id: attemptId(job, 0), state: 'failed' });

  job.core.jobs.taskReport(TaskReport.create({ attemptId: attemptId(job, 1), elapsedMs: 5 }));
  tell(job, '', 0, 0, 'SUCCEEDED');
  const { attempts, taskGbSeconds } = job.core.jobs.detail(job.spec.id)!;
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

test('with many tasks running, jobs and tasks call less often, and only a last report sizes a heap', () => {
  const job = started();
  const { jobs } = job.core;
  const report = (interim: boolean) =>
    jobs.taskReport(TaskReport.create({ attemptId: attemptId(job, 0), liveHeapBytes: 2 ** 26, interim }));
  const liveHeapMb = () => jobs.find(job.spec.id)!.monitor.attempts.get(attemptId(job, 0))!.liveHeapMb;

  tell(job, 'RUNNING', 0, 200);
  jobs.sweep(job.clock.nowMs);
  expect([report(true).restMs, liveHeapMb()]).toEqual([0, 64]);

  tell(job, 'RUNNING', 0, 3000);
  jobs.sweep(job.clock.nowMs);
  // 3,000 tasks at 200 reports a second.
  expect([report(true).restMs, liveHeapMb()]).toEqual([15_000, 0]);
  report(false);
  expect(liveHeapMb()).toBe(64);
  const tuned = jobs.find(job.spec.id)!;
  expect([800, 1000].map((leastMs) => tuned.tuner.plan(tuned.situation, leastMs).heartbeatMs)).toEqual([800, 0]);
});

test('the throttle follows jobs, attempts and nodes', () => {
  const throttle = new Throttle();
  throttle.update({ jobs: 100, runningAttempts: 100, nodes: 1000 });
  expect(throttle).toMatchObject({ leastHeartbeatMs: 500, reportRestMs: 0, liveChangesLeft: 5 });
  throttle.update({ jobs: 1, runningAttempts: 200_000, nodes: 10_000 });
  expect(throttle).toMatchObject({ leastHeartbeatMs: 20_000, reportRestMs: 120_000, liveChangesLeft: 1 });
});

test('a configuration that plans no longer name leaves the list of files', () => {
  const job = simulate({ maps: 6, cpuMs: ({ type }) => (type === 'map' ? 10_000 : 100_000) });
  const listed = () => listedBy(job.core.files).files.filter(({ name }) => name.startsWith('map-')).length;
  job.run(() => listed() > 0);
  job.run(() => listed() === 0);
  expect(job.launched.some(({ report }) => report.configurationId.startsWith('map-'))).toBe(true);
  expect(job.finalState).toBe('');
});

test('a size that YARN never grants is given up, so the job ends', () => {
  const job = simulate({ maps: 8, nodeMb: 3072 });
  job.step();
  job.core.jobs.find(job.spec.id)!.takeUserValues(new Map([['map', { containerMb: 4096 }]]));
  const { state, decisions } = job.run();
  expect(state).toBe('SUCCEEDED');
  expect(decisions.filter(({ rule }) => rule === 'larger-not-granted')).toHaveLength(1);
});

test('a running attempt that heartbeats leave out still ages, and keeps its samples', () => {
  const job = simulate({ maps: 2, cpuMs: () => 60_000 });
  job.run(() => job.running.some(({ doneMs }) => doneMs >= 20_000));
  const [attempt] = job.core.jobs.find(job.spec.id)!.situation.progress[0]!.running;
  expect(attempt).toMatchObject({ durationMs: 20_000, cpuCores: 1, peakRssMb: 260 });
});

test('among many jobs, an ended attempt is stored at once and the totals a little later', () => {
  const job = started();
  const { jobs, store } = job.core;
  for (let number = 100; number < 299; number++) {
    new SimulatedJob(job.core, { id: `job_1800000000000_0${number}` }, { ...job.clock }).step();
  }
  jobs.sweep(job.clock.nowMs);
  const stored = () => [store.attempts(job.spec.id).length, store.summary(job.spec.id)!.taskGbSeconds];
  tell(job, 'SUCCEEDED', 0, 3);
  expect(stored()).toEqual([3, 0]);
  // 200 jobs at 20 totals a second.
  job.clock.nowMs += 10_000;
  tell(job, '', 0, 0);
  expect(stored()).toEqual([3, 3]);
});

test.each([
  ['conservative', 6000, 16, 0],
  ['conservative', 8000, 15, 0],
  ['conservative', 8000, 16, 40_000],
  ['aggressive', 8000, 16, 0],
])('a %s job among %i tasks, with %i maps done, has new tasks rest for %i ms', (mode, running, completed, restMs) => {
  const job = simulate({ maps: 10_000, properties: { 'mronline.mode': mode } });
  job.step();
  tell(job, 'RUNNING', 0, running);
  job.core.jobs.sweep(job.clock.nowMs);
  job.core.jobs.find(job.spec.id)!.lastReport.demands[0]!.completed = completed;
  expect(tell(job, '', 0, 0).reportRestMs).toBe(restMs);
});
