import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { STOCK_LIMITS } from '../../../shared/constraints.js';
import { Sign, SignKind } from '../../../shared/generated/mronline/v1/evidence.js';
import { applicationOfJob, jobOfAttempt } from '../../../shared/hadoop-ids.js';
import { BYTES_PER_MB as MB } from '../../../shared/units.js';
import { buffersFor } from './buffers.js';
import { jobProfile } from './job-profile.js';
import { describeQuery, PlayedSession } from './session.fixture.js';

const SORT_MB = 'tez.runtime.io.sort.mb';
const FAIR = {
  'yarn.resourcemanager.scheduler.class': 'org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler',
};
const TRANSFORM = { signs: [Sign.create({ kind: SignKind.SIGN_KIND_HIVE_TRANSFORM })] };
const messagesOf = (session: PlayedSession) => session.detail.decisions.map(({ message }) => message).join('\n');

test("an attempt's id names its DAG, and a DAG's its application", () => {
  expect(jobOfAttempt('attempt_1800000000000_0007_12_03_000004_1')).toBe('dag_1800000000000_0007_12');
  expect(jobOfAttempt('attempt_1800000000000_0007_m_000004_1')).toBe('job_1800000000000_0007');
  expect(applicationOfJob('dag_1800000000000_0007_12')).toBe('job_1800000000000_0007');
});

test('a first run starts small, one task a core, with the heap that Tez would have given its own container', () => {
  const session = new PlayedSession().submit();
  // 560 MB and the sort buffer's 100 fill 92% of 718, and sizes go in steps of 128. Tez gives 80% of 4096.
  expect(session.configurationOf('map1')).toMatchObject({ containerMb: 768, properties: {}, resizable: true });
  expect(session.configurationOf('map1')?.jvmFlags).toContain('-Xmx3276m');
  expect(session.configurationOf('reducer2')?.jvmFlags).toEqual(session.configurationOf('map1')?.jvmFlags);
  expect(session.policy.stages.map(({ atOnce }) => atOnce)).toEqual([2, 2]);
  // Nothing has run yet, so nothing is claimed.
  expect(messagesOf(session)).not.toContain('768');
});

test('where Tez reuses no container, tasks are not held back for a warm JVM', () => {
  const session = new PlayedSession().submit({ withoutReuse: true });
  // As many as would fit untuned: 20,000 MB hold four of 4096.
  expect(session.policy.stages[0]?.atOnce).toBe(4);
  expect(messagesOf(session)).not.toContain('reuses');
});

test('prewarming is not held to one task a core, which would start too few containers', () => {
  const description = describeQuery({});
  const [stage] = description.stages;
  const stages = [{ ...stage!, vertex: { ...stage!.vertex!, name: 'prewarm' } }];
  const session = new PlayedSession().submit({}, { ...description, stages });
  expect(session.detail.name).toBe('Hive prewarming');
  expect(session.policy.stages[0]!.atOnce).toBeGreaterThan(2);
});

test('prewarming, which reads neither storage nor a vertex, is not counted as reduces', () => {
  const description = describeQuery({});
  const [stage] = description.stages;
  const stages = [{ ...stage!, vertex: { ...stage!.vertex!, name: 'prewarm', readsInput: false } }];
  expect(new PlayedSession().submit({}, { ...description, stages }).detail).toMatchObject({ maps: 4, reduces: 0 });
});

test('the heap follows the size that YARN grants, and a heap that the query names is left to it', () => {
  const flagsOf = (query: Parameters<PlayedSession['submit']>[0]) =>
    new PlayedSession()
      .submit(query)
      .configurationOf('map1')
      ?.jvmFlags.filter((flag) => flag.startsWith('-Xmx'));
  expect(flagsOf({ ownMb: 3000, properties: { 'yarn.scheduler.minimum-allocation-mb': '1024' } })).toEqual([
    '-Xmx2457m',
  ]);
  expect(flagsOf({ jvmOptions: ['-Xmx3000m'] })).toEqual([]);
  expect(flagsOf({ jvmOptions: ['-Xms500m'] })).toEqual([]);
});

test('a large sort buffer is taken as it fills until a task has shown what it needs', () => {
  const session = new PlayedSession().submit({ properties: { [SORT_MB]: '1600' } });
  const lazy = { 'tez.runtime.pipelined.sorter.lazy-allocate.memory': 'true' };
  expect(session.configurationOf('map1')).toMatchObject({ containerMb: 768, properties: lazy });
  session.succeed(session.start('map1', 0));
  // An eighth of its own, in steps of 16 MB.
  expect(session.configurationOf('map1')?.properties).toEqual({ [SORT_MB]: '208' });
});

test('a map join keeps its size until a task of it is measured', () => {
  const session = new PlayedSession().submit({ evidence: { joinsInMemory: true } });
  expect(session.configurationOf('map1')?.containerMb).toBe(4096);
  session.succeed(session.start('map1', 0), { rssMb: 900 });
  // Its sort buffer falls from 100 to 32, and 832 MB fill 92% of 905.
  expect(session.configurationOf('map1')).toMatchObject({ containerMb: 1024, properties: { [SORT_MB]: '32' } });
});

test("a reused container grows at once to its next task's size, and that task is charged only its own CPU time", () => {
  const session = new PlayedSession().submit({ evidence: { joinsInMemory: true } });
  const first = session.start('reducer2', 0);
  session.use(first, 300, 500, 450);
  session.succeed(first);
  const next = session.start('map1', 0, { inheritedMs: 3000, containerMb: 640 });
  expect(session.policy.resizes).toEqual([{ attemptId: next.running.attemptId, containerMb: 4096 }]);
  expect(messagesOf(session)).toContain('The first of them took over a container of 640 MB.');
  session.use(next, 460);
  expect(session.detail.attempts.map(({ vertex, cpuMs, peakRssMb }) => [vertex, cpuMs, peakRssMb])).toEqual([
    ['Reducer 2', 3000, 500],
    ['Map 1', 1000, 460],
  ]);
});

test('a map join shrinks only once its own code has run for a while, and then not below the guess', () => {
  const session = new PlayedSession().submit({
    properties: { 'yarn.nodemanager.pmem-check-enabled': 'false' },
    evidence: { joinsInMemory: true },
  });
  const task = session.start('map1', 0);
  session.use(task, 100, 101, 102, 103, 104, 105);
  session.tell(task, 105);
  session.use(task, 106, 107, 108);
  expect(session.policy.resizes).toEqual([]);
  session.use(task, 109);
  expect(session.policy.resizes.map(({ containerMb }) => containerMb)).toEqual([768]);
});

test("the next run's first tasks have what the last one taught, but not another account's", () => {
  const session = new PlayedSession().submit().runAll().submit();
  expect(session.configurationOf('map1')).toMatchObject({ containerMb: 512, properties: { [SORT_MB]: '32' } });
  expect(session.configurationOf('map1')?.jvmFlags).toContain('-XX:+UseSerialGC');
  expect(session.configurationOf('reducer2')?.jvmFlags).toEqual(session.configurationOf('map1')?.jvmFlags);
  session.runAll().submit({ endUser: 'analyst' });
  expect(session.configurationOf('map1')).toMatchObject({ containerMb: 768, properties: {} });
  expect(session.detail).toMatchObject({ user: 'analyst', runAs: 'hive', engine: 'tez', name: 'Hive query abcdef' });
});

describe('one task that needs far more than the others', () => {
  function afterPeak(query = {}, peak = { rssMb: 2000, inputMb: 50 }) {
    const session = new PlayedSession().submit(query);
    for (const index of [0, 1, 2]) session.succeed(session.start('map1', index), index === 1 ? peak : {});
    return session;
  }
  function nextRunOf(session, query = {}) {
    session.succeed(session.start('map1', 3));
    session.succeed(session.start('reducer2', 0));
    session.report({ finalState: 'SUCCEEDED' });
    return session.submit(query);
  }
  const sizeIn = (session) => session.configurationOf('map1')?.containerMb;

  test.each([50, 900])('sizes neither those after it nor the next run, when it read %d MB and they 50', (inputMb) => {
    const session = afterPeak({}, { rssMb: 2000, inputMb });
    expect(sizeIn(session)).toBe(512);
    expect(sizeIn(nextRunOf(session))).toBe(512);
    session.start('map1', 0);
    expect(messagesOf(session)).toMatch(/sized at 512 MB.* at most 2000 MB resident\. That is taken to be unusual/);
  });

  test('does size them once a second one is as large', () => {
    const session = afterPeak();
    session.succeed(session.start('map1', 3), { rssMb: 2000 });
    session.report({ finalState: 'SUCCEEDED' });
    expect(sizeIn(session.submit())).toBeGreaterThan(2000);
    session.start('map1', 0);
    expect(messagesOf(session)).not.toContain('unusual');
  });

  test('does size them where no container can grow', () => {
    const query = { properties: { ...FAIR, 'yarn.nodemanager.pmem-check-enabled': 'false' } };
    expect(sizeIn(nextRunOf(afterPeak(query), query))).toBeGreaterThan(2000);
  });
});

test('a query that writes ORC keeps the collector, which would change the heap that its writers see', () => {
  const query = { evidence: { writesByHeapSize: true } };
  const flags = new PlayedSession().submit(query).runAll().submit(query).configurationOf('reducer2')?.jvmFlags;
  expect(flags?.filter((flag) => /GC|Xmn/.test(flag))).toEqual([]);
});

test('where one vertex must not run twice and YARN kills for memory, no container of the DAG is made smaller', () => {
  const session = new PlayedSession().submit({ evidence: TRANSFORM });
  for (const stageId of ['map1', 'reducer2'])
    expect(session.configurationOf(stageId)).toMatchObject({ containerMb: 4096, resizable: false, forgivable: false });
  expect(session.policy.stages.map(({ rescues }) => rescues)).toEqual([false, false]);
  expect(messagesOf(session).match(/must not run twice: .*TRANSFORM \(in Map 1;/g)).toHaveLength(1);
});

test('where containers cannot be resized, all vertices have one size, and a smaller one only from an earlier run', () => {
  const session = new PlayedSession().submit({ properties: FAIR });
  const sizes = () => ['map1', 'reducer2'].map((id) => session.configurationOf(id)?.containerMb);
  session.succeed(session.start('map1', 0));
  expect(sizes()).toEqual([4096, 4096]);
  session.report({ finalState: 'KILLED' });
  session.submit({ properties: FAIR }).runAll().submit({ properties: FAIR });
  // A wrong size would kill, so it is no less than half of the query's own.
  expect(sizes()).toEqual([2048, 2048]);
});

test("a task that runs out of heap is given more, and so are the next run's from the start", () => {
  const session = new PlayedSession().submit({ ownMb: 1024 });
  expect(session.policy.stages[0]?.rescues).toBe(true);
  session.fail(session.start('map1', 0), 'java.lang.OutOfMemoryError: Java heap space');
  const retry = session.start('map1', 0, { attempt: 1, container: 3 });
  const heapFlag = retry.configuration?.jvmFlags.find((flag) => flag.startsWith('-Xmx'));
  expect(Number(heapFlag?.slice(4, -1))).toBeGreaterThan(819);
  session.succeed(retry, { rssMb: 1300, liveMb: 1000 });
  session.report({ finalState: 'SUCCEEDED' });
  expect(session.submit({ ownMb: 1024 }).configurationOf('map1')?.jvmFlags).toContain(heapFlag);
});

test('idle containers count in the cost, and are released only when no vertex to come could use them', () => {
  const session = new PlayedSession().submit();
  const maps = [0, 1, 2].map((index) => session.start('map1', index, { container: 2 + index }));
  for (const map of maps) session.succeed(map);
  expect(session.policy.idleReleaseMs).toBe(0);
  session.start('map1', 3);
  expect(session.policy.idleReleaseMs).toBeGreaterThan(0);
  session.report({ idle: { untunedMs: { '': 4000 }, heldMbMs: 4000 * 512, released: 1 } });
  expect(session.detail.idleGbSeconds).toBe(2);
  expect(session.detail.ownSizeGbSeconds).toBeCloseTo(16, 1);
  expect(messagesOf(session)).toContain('are released after');
});

test('a DAG on LLAP is only watched, and says so', () => {
  const session = new PlayedSession().submit({ watchOnlyReason: 'it runs on LLAP' });
  expect(session.policy.stages).toEqual([]);
  expect(session.detail.leftAloneBecause).toBe('it runs on LLAP');
});

test('buffers never take over a third of the heap, nor any of it from a map join', () => {
  const sizes = fc.record({
    ownMb: fc.integer({ min: 512, max: 16_384 }),
    dataMb: fc.nat(8000),
    liveMb: fc.nat(4000),
    joins: fc.boolean(),
  });
  fc.assert(
    fc.property(sizes, ({ ownMb, dataMb, liveMb, joins }) => {
      const job = jobProfile('dag_1_0001_1', describeQuery({ ownMb, evidence: { joinsInMemory: joins } }), {
        ...STOCK_LIMITS,
        maximumMb: 16_384,
      });
      const measured = { bufferBytes: dataMb * MB, inputBytes: dataMb * MB, programHeapMb: liveMb };
      const needs = {
        ...measured,
        tasks: 1,
        outsideHeapMb: 200,
        virtualOutsideHeapMb: 0,
        provenContainerMb: 0,
        combinedShare: 1,
      };
      for (const stage of job.stages) {
        const { own } = stage;
        const { sortMb = own.sortMb, retainedInputPercent = 0 } = buffersFor(stage, needs, 'balanced', true);
        const takenMb = sortMb - own.sortMb + retainedInputPercent * own.heapMb;
        expect(takenMb).toBeLessThanOrEqual(stage.hasUnknownNeed ? 0 : own.heapMb / 3);
        expect(sortMb).toBeGreaterThanOrEqual(Math.min(own.sortMb, 2 * dataMb));
      }
    }),
    { seed: 23 },
  );
});
