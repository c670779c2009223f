import { expect, test } from 'vitest';
import { TaskReport } from '../../shared/generated/mronline/v1/hook.js';
import { serve } from '../server/served-core.fixture.js';
import { policiesFrom, restarted, sentBy } from './core.fixture.js';
import { NODE, simulate, SimulatedJob } from './simulated-job.fixture.js';

/** Its first wave runs, and the master has heard of it. */
function started(spec: Parameters<typeof simulate>[0] = {}) {
  const job = simulate(spec);
  job.run(({ launched }) => launched.length > 0);
  job.step();
  return { job, core: job.core, tuned: job.core.jobs.find(job.spec.id)!, last: () => policiesFrom(job.core).at(-1)! };
}

test("each report gets a policy with a new version, which goes to its ApplicationMaster's node and user", () => {
  const { core, tuned } = started();
  const before = policiesFrom(core).at(-1)!;
  const { sequence, applicationMasterContainerId } = tuned.lastReport;
  core.jobs.report({ ...tuned.lastReport, sequence: sequence + 1 }, { node: 'other:8041', userId: 77 });
  const policy = { ...before, version: before.version + 1, heardSequence: sequence + 1 };
  expect(sentBy(core).at(-1)).toEqual({
    node: 'other:8041',
    delivery: { content: { $case: 'policy', value: { applicationMasterContainerId, userId: 77, policy } } },
  });
});

test.each(['conservative', 'aggressive'])('a second pass over the same news sends a %s job nothing', (mode) => {
  const { job, core, tuned } = started({ maps: 12, properties: { 'mronline.mode': mode } });
  const sentAgain: unknown[] = [];
  job.run(() => {
    const before = policiesFrom(core).length;
    tuned.replan();
    if (policiesFrom(core).length > before) sentAgain.push(policiesFrom(core).slice(before - 1));
    return false;
  });
  expect(sentAgain).toEqual([]);
});

test('a policy that is followed twice starts no more tasks', () => {
  const job = simulate({ cores: 2, nodeMb: 65_536, reduces: 0 });
  job.run(({ launched }) => {
    const before = launched.length;
    if (before > 0) job.launchByPolicy('map');
    expect(launched).toHaveLength(before);
    return false;
  });
  expect(job.launched).toHaveLength(16);
});

test('a restarted master gives its configurations the same names, and its policies later versions', () => {
  const { job, last } = started({ maps: 40 });
  job.run(({ launched }) => launched.length > 10);
  job.step();
  const before = last();
  job.core = restarted(job.core);
  const count = job.launched.length;
  job.run(({ launched }) => launched.length > count + 6);
  const named = ({ stages }: typeof before) => stages[0]!.slots.map(({ configuration }) => configuration?.id);
  expect(last().version).toBeGreaterThan(before.version);
  expect(named(last())).toEqual(named(before));
});

test('only a job for which something has changed gets a pass', () => {
  const { job, core } = started();
  const other = new SimulatedJob(core, { id: 'job_1800000000000_0002' }, job.clock);
  other.step();
  const passes = () => {
    const before = core.times.totals.tuner.runs;
    core.jobs.planChanged();
    return core.times.totals.tuner.runs - before;
  };
  passes();
  expect(passes()).toBe(0);
  for (const { report } of job.running)
    core.jobs.taskReport(TaskReport.create({ attemptId: report.attemptId, caller: { node: NODE }, elapsedMs: 1e6 }));
  expect([core.jobs.changedCount, passes(), passes()]).toEqual([1, 1, 0]);
  core.control.pauseTuning('operator', '');
  expect([passes(), passes()]).toEqual([2, 0]);
});

test('a pause and its end each send a policy without waiting for a report', () => {
  const { core, last } = started();
  const { heardSequence, stages } = last();
  core.control.pauseTuning('operator', '');
  core.jobs.planChanged();
  expect(last()).toMatchObject({ heardSequence, stages: [], wrapsTasks: false });
  core.control.resumeTuning();
  core.jobs.planChanged();
  expect(last()).toMatchObject({ heardSequence, stages, wrapsTasks: true });
});

test('a job whose lease has run out is sent nothing', () => {
  const { job, core } = started();
  const before = policiesFrom(core).length;
  job.clock.nowMs += 12_000;
  core.control.pauseTuning('operator', '');
  core.jobs.planChanged();
  expect(policiesFrom(core)).toHaveLength(before);
});

test("a user's values are in a policy by the time that the call returns", async () => {
  const { job, core, last } = started();
  const { heardSequence } = last();
  await (await serve(core)).client.setJobParameters(job.spec.id, { 'io.sort.mb': 64 });
  expect(last().heardSequence).toBe(heardSequence);
  expect(last().stages[0]!.slots[0]!.configuration!.properties).toMatchObject({ 'mapreduce.task.io.sort.mb': '64' });
});

test("a running task's file goes to the node whose agent reports it, once that is known", () => {
  const job = simulate();
  job.run(({ launched }) => launched.length > 0);
  const { core } = job;
  const tuned = core.jobs.find(job.spec.id)!;
  const { report } = job.running[0]!;
  const { attemptId } = report;
  const filesSent = () => sentBy(core).filter(({ delivery }) => delivery.content?.$case === 'file');
  core.jobs.report({ ...tuned.lastReport, sequence: 100, attempts: [report] });
  tuned.takeUserValues(new Map([[attemptId, { spillPercent: 0.5 }]]));
  tuned.replan();
  expect(filesSent()).toEqual([]);
  core.jobs.taskReport(TaskReport.create({ attemptId, caller: { node: 'far:8041' }, interim: true }));
  tuned.replan();
  tuned.replan();
  expect(filesSent()).toMatchObject([{ node: 'far:8041', delivery: { content: { value: { name: attemptId } } } }]);

  core.jobs.report({ ...tuned.lastReport, sequence: 101, finalState: 'KILLED' });
  expect(sentBy(core).at(-1)).toEqual({
    node: 'far:8041',
    delivery: { content: { $case: 'endedJobId', value: job.spec.id } },
  });
  expect(core.files.filesOn('far:8041')).toEqual([]);
});
