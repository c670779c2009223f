import { describe, expect, it } from 'vitest';
import { serve } from '../../server/served-core.fixture.js';
import { recurringJobs, type Spec } from './recurring.fixture.js';

const SORT_MB = 'mapreduce.task.io.sort.mb';
const OWN = { collector: 0, sortMb: 100 };

describe('a recurring job', () => {
  it("starts from its lessons, scaled to today's input", async () => {
    const { run, show } = recurringJobs();
    const first = run({ description: { name: 'sales 2026-01-01' } });
    const second = run({ description: { name: 'sales 2026-01-02' }, splitMb: 256, outputMb: 300 });
    expect(first.firstMap).toMatchObject(OWN);
    expect(second.firstMap.sortMb).toBeGreaterThan(300);
    expect(second.firstMap.sortMb).toBeLessThan(340);
    expect(second.said('knowledge-used')).toBeDefined();
    expect((await show(first.recurringId)).runs).toMatchObject([
      { id: first.id, usedLessons: false, outcome: 'learned' },
      { id: second.id, usedLessons: true, outcome: 'learned', inputBytes: 2 ** 30, gbSeconds: second.gbSeconds },
    ]);
  });

  it('does not claim that its tasks are to start from its lessons during a pause', () => {
    const { run, core } = recurringJobs();
    run();
    core.control.pauseTuning('ann', '');
    const paused = run();
    expect(paused.firstMap).toMatchObject(OWN);
    expect(paused.said('knowledge-used')).toContain('If tuning is resumed, its tasks are to start from');
  });

  it('remembers what its first tasks needed, though hundreds that need less came after', () => {
    const { run } = recurringJobs();
    const spec: Spec = { maps: 300, reduces: 0, cores: 32, nodeMb: 32_768, cpuMs: () => 1500 };
    spec.programHeapMb = ({ index }) => (index < 8 ? 500 : 30);
    run(spec);
    expect(run({ ...spec, maps: 8 }).firstMap.containerMb).toBeGreaterThan(630);
  });

  it('does not size its maps from a trial on a small sample', () => {
    const { run } = recurringJobs();
    run({ splitMb: 1, outputMb: 1 });
    const full = run({ splitMb: 128, outputMb: 128, programHeapMb: () => 300 });
    expect(full.said('knowledge-outgrown')).toMatch(/128 MB.*1.0 MB/);
    expect(full).toMatchObject({ firstMap: OWN });
    expect(run({ splitMb: 128, outputMb: 128, programHeapMb: () => 300 }).said('knowledge-used')).toBeDefined();
  });

  it("is tuned again in time, after the job's own settings once won", () => {
    const { run, core } = recurringJobs();
    const tiny = { maps: 1, reduces: 0, cpuMs: () => 1500 };
    const id = run(tiny).recurringId!;
    const memory = core.knowledge.find(id)!.memory!;
    memory.lessons.map!.preferences.untuned = true;
    core.knowledge.saveMemory(id, memory);
    const tuned = Array.from({ length: 11 }, () => run(tiny).firstMap.collector > 0);
    expect(tuned).toEqual([...Array<boolean>(9).fill(false), true, true]);
  });

  it('shares nothing with another user, or with a job that opts out', async () => {
    const { run, show } = recurringJobs();
    const { recurringId } = run();
    expect(run({ description: { user: 'other' } }).firstMap).toMatchObject(OWN);
    const out = run({ properties: { 'mronline.knowledge': 'false' } });
    expect(out.firstMap).toMatchObject(OWN);
    expect(out.recurringId).toBeUndefined();
    expect((await show(recurringId)).runCount).toBe(1);
  });

  it('is told from a like job of the same command by its place', () => {
    const { run } = recurringJobs();
    const ids = ['a', 'a', 'b', 'b'].map((runId) => run({ properties: { 'mronline.run.id': runId } }).recurringId);
    expect(ids[0]).not.toBe(ids[1]);
    expect(ids.slice(2)).toEqual(ids.slice(0, 2));
  });

  it('is recorded and advised, but not changed, when observed', async () => {
    const { run, show } = recurringJobs();
    const observed = { properties: { 'mronline.mode': 'observe' } };
    run(observed);
    const second = run(observed);
    expect(second.configurations).toEqual([]);
    expect(second.said('knowledge-used')).toMatch(/advice/);
    expect((await show(second.id)).lastRun).toMatchObject({ usedLessons: false, mode: 'observe' });
    expect(run().firstMap.sortMb).toBe(160);
  });

  it('learns nothing from a run that failed', () => {
    const { run, submit } = recurringJobs();
    const job = submit();
    job.run(({ launched }) => launched.some(({ type }) => type === 'reduce'));
    job.finalState = 'KILLED';
    job.step();
    expect(job.run().decisions.at(-1)!.message).toMatch(/did not succeed/);
    expect(run().firstMap).toMatchObject(OWN);
  });
});

describe('change', () => {
  it.each<[Spec, RegExp]>([
    [{ description: { jarBytes: 5000 } }, /jar has gone from 0 to 5000/],
    [{ description: { digests: { 'mapreduce.map.java.opts': 'aa' } } }, /JVM options/],
    [{ properties: { 'mapreduce.task.io.sort.factor': '20' } }, /own settings/],
  ])('of code is learned again: %j', (spec, reason) => {
    const { run } = recurringJobs();
    run();
    const changed = run(spec);
    expect(changed.said('knowledge-code-changed')).toMatch(reason);
    expect(changed.firstMap).toMatchObject(OWN);
    expect(run(spec).said('knowledge-used')).toBeDefined();
  });

  it('of data is learned again', () => {
    const { run } = recurringJobs();
    run();
    expect(run({ outputMb: 20 }).said('knowledge-data-changed')).toMatch(
      /emit 0.16 bytes for each one read, where they emitted 1.17/,
    );
    expect(run({ outputMb: 20 }).said('knowledge-learned')).toBeDefined();
  });

  it("of the heap that tasks seem to hold, or of the ApplicationMaster's size, is neither new data nor a step back", async () => {
    const { run, show } = recurringJobs();
    // The job's own collector leaves more garbage in the old generation than ours.
    const programHeapMb = ({ settings }) => (settings.collector === 0 ? 200 : 30);
    const runs = [6144, 768, 6144, 768, 6144].map((applicationMasterMb) =>
      run({ programHeapMb, description: { applicationMasterMb } }),
    );
    const { runs: remembered } = await show(runs[0]!.recurringId);
    expect(remembered.map(({ outcome }) => outcome)).toEqual(Array(5).fill('learned'));
    expect(remembered.map(({ usedLessons }) => usedLessons)).toEqual([false, true, true, true, true]);
  });

  function preferring(values: object) {
    const jobs = recurringJobs();
    const id = jobs.run().recurringId!;
    const memory = jobs.core.knowledge.find(id)!.memory!;
    memory.lessons.map!.preferences.values = values;
    jobs.core.knowledge.saveMemory(id, memory);
    return jobs;
  }

  it('of preferences that makes tasks much slower is rolled back, and what was measured stays', () => {
    const { run } = preferring({ sortMb: 8 });
    const cpuMs = ({ settings }) => (settings.sortMb === 8 ? 40_000 : 10_000);
    expect(run({ cpuMs }).said('knowledge-rolled-back')).toMatch(/longer than in earlier runs/);
    expect(run({ cpuMs }).firstMap).toMatchObject({ sortMb: 160, containerMb: 512 });
  });

  it('of preferences is not blamed for noise, more input or another step of the scheduler', () => {
    const coarse = { properties: { 'yarn.scheduler.minimum-allocation-mb': '1024' } };
    for (const spec of [{ cpuMs: () => 12_000 }, { maps: 7 }, coarse]) {
      expect(preferring({ sortMb: 8 }).run(spec).said('knowledge-learned')).toBeDefined();
    }
  });

  it('of nothing that we chose leaves nothing to roll back, however slow the run', () => {
    const { run } = recurringJobs();
    run();
    expect(run({ cpuMs: () => 40_000 }).said('knowledge-learned')).toBeDefined();
  });

  it('of preferences that kills tasks is rolled back', () => {
    const { run } = preferring({ sortMb: 8 });
    const failsWith = ({ settings }) => (settings.sortMb === 8 ? 'Error: Java heap space' : undefined);
    expect(run({ failsWith }).said('knowledge-rolled-back')).toMatch(/attempts died/);
    expect(run({ failsWith }).forgivenAttempts).toBe(0);
  });
});

describe('a user', () => {
  it('pins, excludes and releases', async () => {
    const { run, call } = recurringJobs();
    const choose = (body: object) => call('POST', `recurring/${recurringId}/choices`, body);
    const { recurringId } = run();
    await choose({ pin: { 'io.sort.mb': '64' } });
    expect(run().firstMap.sortMb).toBe(64);
    await choose({ exclude: [SORT_MB] });
    const excluded = run().firstMap;
    expect(excluded.sortMb).toBe(100);
    expect(excluded.containerMb).toBeLessThan(1024);
    await choose({ pin: { [SORT_MB]: '2000' } });
    expect(run().said('knowledge-pin-refused')).toMatch(/does not fit/);
    expect((await choose({ pin: { [SORT_MB]: '0' } })).statusCode).toBe(400);
    expect((await choose({ pin: { 'io.sort.mb': '64' }, exclude: [SORT_MB] })).statusCode).toBe(400);
    expect((await choose({ release: [SORT_MB] })).json()).toMatchObject({ pinned: {}, excluded: [] });
    expect(run().firstMap.sortMb).toBeGreaterThan(150);
  });

  it('may still name huge pages, as may a stored pin, to no effect', async () => {
    const { run, call, core } = recurringJobs();
    const name = 'mronline.map.huge-pages';
    const { recurringId = '' } = run();
    core.knowledge.saveChoices(recurringId, { pinned: { [name]: 'true', [SORT_MB]: '64' }, excluded: [] });
    expect(run().said('knowledge-pinned')).toBe(`The user has pinned ${SORT_MB}=64.`);
    for (const body of [{ pin: { [name]: 'true' } }, { exclude: [name] }, { release: [name] }]) {
      const { pinned, excluded } = (await call('POST', `recurring/${recurringId}/choices`, body)).json();
      expect([pinned, excluded]).toEqual([{ [SORT_MB]: '64' }, []]);
    }
  });

  it('forgets a job, even while it runs', async () => {
    const { run, submit, call } = recurringJobs();
    const { id } = run();
    const job = submit();
    job.step();
    await call('DELETE', `recurring/${id}`);
    job.run();
    expect((await call('GET', 'recurring')).json()).toMatchObject({ recurring: [] });
    expect(run().firstMap).toMatchObject(OWN);
  });

  it('has commands for it', async () => {
    const { run, core } = recurringJobs();
    const { id, recurringId } = run();
    const { mronline } = await serve(core);
    expect((await mronline('knowledge', 'list')).stdout).toMatch(new RegExp(`${recurringId} +etl +1 .*nightly sort`));
    await mronline('knowledge', 'pin', id, 'io.sort.mb=64');
    expect((await mronline('knowledge', 'show', id)).stdout).toMatch(/hold 30 MB.*Pinned: \S+sort.mb=64.*learned/s);
    expect((await mronline('knowledge', 'forget', 'nothing')).exitCode).toBe(2);
  });
});

it("remembers the needs of a large job's first tasks", async () => {
  const { run, show } = recurringJobs();
  const programHeapMb = ({ index }) => (index === 0 ? 200 : 30);
  // The first lasts long enough for its agent to sample it.
  const cpuMs = ({ index }) => (index === 0 ? 1500 : 500);
  const { recurringId } = run({ maps: 600, reduces: 0, cpuMs, programHeapMb });
  expect((await show(recurringId)).lessons.map!.programHeapMb).toBeGreaterThanOrEqual(200);
});

it('keeps a bounded number of runs and jobs, and pinned jobs however old', async () => {
  const { run, core, clock, call, show } = recurringJobs();
  const tiny = { maps: 1, reduces: 0, cpuMs: () => 1500 };
  const ids = Array.from({ length: 52 }, () => run(tiny).recurringId);
  expect(await show(ids[0])).toMatchObject({ runCount: 52, runs: { length: 50 } });
  const [, , newest] = ['x', 'y', 'z'].map((name) => run({ ...tiny, description: { name } }).recurringId);
  const names = () => core.knowledge.list({ limit: 10 }).map(({ name }) => name);
  core.knowledge.prune({ days: 1, jobs: 2 }, clock.nowMs);
  expect(names()).toEqual(['z', 'y']);
  await call('POST', `recurring/${newest}/choices`, { exclude: [SORT_MB] });
  run({ ...tiny, description: { name: 'later' } });
  core.knowledge.prune({ days: 1, jobs: 1 }, clock.nowMs);
  expect(names()).toEqual(['z']);
  run({ ...tiny, description: { name: 'last' } });
  core.knowledge.prune({ days: 1, jobs: 2 }, clock.nowMs + 2 * 24 * 3600_000);
  expect(names()).toEqual(['z']);
});
